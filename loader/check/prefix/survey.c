#include "check/prefix/survey.h"

#include "check/prefix/owners.h"
#include "model/runtime.h"

typedef struct parsing {
    const machine *on;
    const elf_arch *arch;
    survey_file **files;
} parsing;

/* Returns this machine's processor, or in an image the one that most files are for. */
static const elf_arch *choose_arch(const machine *on, const walk_folders *folders)
{
    const elf_arch *leader = NULL;
    size_t lead = 0;
    for (size_t i = 0; on->root && i < folders->count; i++)
        VEC_EACH(name, &folders->items[i]->names) {
            const elf_arch *arch = elf_arch_find(name->processor);
            leader = lead || !arch ? leader : arch;
            lead = !arch ? lead : arch == leader ? lead + 1 : lead - 1;
        }
    return leader ? leader : elf_arch_native();
}

static bool in_one_directory(const char *a, const char *b)
{
    const size_t length = (size_t)(path_name(a) - a);
    return length == (size_t)(path_name(b) - b) && strncmp(a, b, length) == 0;
}

/* Returns each file once, in the directory that holds it and not in one that has a link to it. */
static survey_files list_files(arena *memory, const machine *on, const walk_folders *folders)
{
    survey_files files = {0};
    map by_inode = {0};
    VEC_EACH(folder, folders)
        VEC_EACH(name, &(*folder)->names) {
            bool fresh;
            survey_file *entry = map_obtain(memory, &by_inode, name->identity,
                                            sizeof name->identity, sizeof *entry, &fresh);
            if (!entry || !VEC_PUSH(memory, &entry->names, name->path))
                return files;
            if (fresh ? VEC_PUSH(memory, &files, entry)
                      : !in_one_directory(entry->path, name->path) &&
                            text_equal(machine_real_path(memory, on, name->path), name->path))
                entry->path = name->path;
        }
    return files;
}

static void parse(void *context, size_t number, arena *memory)
{
    const parsing *work = context;
    survey_file *entry = work->files[number];
    ldso_file *file = entry->file = ARENA_NEW(memory, ldso_file);
    /* A read that fails here gives the file a defect, and later reads are by its copies. */
    const elf_defect **late_defect = ARENA_NEW(memory, const elf_defect *);
    if (!file || !late_defect ||
        !machine_open(memory, work->on, entry->path, &file->source, &file->defect))
        return;
    elf_source open = file->source;
    ldso_file_parse(memory, work->arch, late_defect, file);
    elf_source_close(&open);
    VEC_EACH(path, &entry->names)
        if (!file->defect.kind && text_equal(path_name(*path), file->elf.soname) &&
            in_one_directory(*path, entry->path))
            entry->path = *path;
    file->path = entry->path;
}

/* Returns why ld.so has no part in the file, or OMITTED_KINDS if it has. */
static prefix_omission omission_of(const ldso_file *file)
{
    const elf_object *elf = &file->elf;
    if (file->defect.kind == ELF_FOREIGN || runtime_is_for_other_libc(elf))
        return OMITTED_FOREIGN;
    const bool is_static =
        file->defect.kind ? file->defect.is_static : elf->program && !elf->interpreter;
    return is_static ? OMITTED_STATIC : OMITTED_KINDS;
}

/* Whether it is one of the prefix's own lib directories, and not one inside a package. */
static bool is_public(const survey *found, const char *directory)
{
    const char *inner = walk_inner_path(found->shared.path, directory);
    if (!*inner) /* a directory of libraries that is checked by itself */
        return true;
    inner += text_starts(inner, "/local/") ? strlen("/local") : 0;
    return text_equal(inner, "/lib") || text_equal(inner, "/lib64") ||
           (text_starts(inner, "/lib/") &&
            text_equal(inner + strlen("/lib/"), found->shared.arch->triplet));
}

static void add_name(arena *memory, survey *found, const char *path, survey_file *entry,
                     const map *linked)
{
    ldso_shelve(memory, &found->shared.shelf, path, entry->file);
    if (survey_is_program(entry))
        return;
    const char *name = path_name(path), *directory = path_directory(memory, path);
    const bool public = is_public(found, directory);
    entry->is_linked |= map_get_string(linked, name) != NULL;
    prefix_library *library =
        map_obtain(memory, &found->shared.libraries, name, strlen(name), sizeof *library, NULL);
    if (!library)
        return;
    if (!library->path || (public && !library->is_public))
        *library = (prefix_library){.path = path, .is_public = public, .copies = library->copies};
    library->copies++;
}

static void shelve_all(arena *memory, survey *found)
{
    map linked = {0};
    VEC_EACH(entry, &found->files)
        for (size_t i = 0;
             !(*entry)->file->defect.kind && i < (*entry)->file->elf.dependencies.count; i++)
            map_add_string(memory, &linked,
                           path_name((*entry)->file->elf.dependencies.items[i].name));
    VEC_EACH(entry, &found->files)
        if (!(*entry)->file->defect.kind && VEC_PUSH(memory, &found->shared.files, (*entry)->file))
            VEC_EACH(path, &(*entry)->names)
                add_name(memory, found, *path, *entry, &linked);
}

static void list_folders(arena *memory, survey *found, const walk_folders *folders)
{
    map by_path = {0};
    VEC_EACH(entry, &found->files)
        map_put_string(memory, &by_path, (*entry)->path, *entry);
    VEC_EACH(walked, folders) {
        const folder_listing *listing = &(*walked)->listing;
        map_put_string(memory, &found->shared.listings, listing->path, &(*walked)->listing);
        survey_folder folder = {.listing = listing}, *kept;
        VEC_EACH(name, &(*walked)->names) {
            survey_file *entry = map_get_string(&by_path, name->path);
            if (entry)
                VEC_PUSH(memory, &folder.files, entry);
        }
        folder.is_public = is_public(found, listing->path);
        if (folder.files.count && (kept = ARENA_NEW(memory, survey_folder)) &&
            VEC_PUSH(memory, &found->folders, kept))
            *kept = folder;
    }
}

mcaload_status survey_take(arena *memory, const target_request *request, const preset_list *presets,
                           const char *path, survey *found, mcaload_error *error)
{
    const machine *on = &request->machine;
    found->twins = (shared_map){.lock = PTHREAD_MUTEX_INITIALIZER};
    found->shared.twins = &found->twins;
    found->shared.path = machine_real_path(memory, on, path);
    const walk_folders folders =
        walk_prefix(memory, request, presets, found->shared.path, &found->omitted);
    found->shared.arch = choose_arch(on, &folders);
    const survey_files all = list_files(memory, on, &folders);
    if (!memory->failed)
        parallel_run(memory, (parallel_work){parse, &(parsing){on, found->shared.arch, all.items},
                                             all.count, request->progress, "reading files", false});
    for (size_t i = 0; !memory->failed && i < all.count; i++) {
        const elf_defect *defect = &all.items[i]->file->defect;
        if (defect->kind == ELF_NO_RESOURCES)
            return FAIL(error, MCALOAD_ERR_SYSTEM, "%s %s; %s", all.items[i]->path, defect->cause,
                        defect->cure);
        const prefix_omission why = omission_of(all.items[i]->file);
        if (why == OMITTED_KINDS)
            VEC_PUSH(memory, &found->files, all.items[i]);
        else
            VEC_PUSH(memory, &found->omitted.paths[why], all.items[i]->path);
    }
    shelve_all(memory, found);
    owners_list_removed(memory, on, &found->shared);
    list_folders(memory, found, &folders);
    return memory->failed ? FAIL_MEMORY(error) : MCALOAD_OK;
}
