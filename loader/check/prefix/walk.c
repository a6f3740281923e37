#include "check/prefix/walk.h"

#include "base/words.h"
#include "check/content.h"
#include "model/known.h"

enum {
    MOST_DEPTH = 64,
    MOST_FOLDERS = 1000000
};

/* One level of the tree, whose folders are read side by side. */
typedef struct level {
    const machine *on;
    const preset_list *presets;
    const char *prefix;
    walk_folder **folders;
} level;

static bool has(const folder_listing *folder, const char *name)
{
    VEC_EACH(path, &folder->paths)
        if (text_equal(path_name(*path), name))
            return true;
    return false;
}

/* Returns why the walk does not enter a subdirectory, or OMITTED_KINDS if it does. */
static prefix_omission omission_of(const folder_listing *parent, const char *name)
{
    if (known_lists(KNOWN_STUBS, name) && text_starts(path_name(parent->path), "lib"))
        return OMITTED_STUBS;
    if (!parent->depth && words_have("proc sys dev run tmp var home root mnt media boot", name) &&
        has(parent, "usr"))
        return OMITTED_NO_SOFTWARE;
    if (text_equal(name, "debug") && text_ends(parent->path, "/usr/lib"))
        return OMITTED_NO_SOFTWARE;
    /* A compiler keeps another machine's libraries in its sysroot. The packages in conda's cache
     * are not yet relocated, and its environments are prefixes of their own. */
    if (text_equal(name, "sysroot") ||
        ((text_equal(name, "pkgs") || text_equal(name, "envs")) && has(parent, "conda-meta")))
        return OMITTED_INSTALLATION;
    return OMITTED_KINDS;
}

const char *walk_inner_path(const char *prefix, const char *path)
{
    const char *below = path_below(prefix, path), *inner = below ? below : path;
    return inner + (text_starts(inner, "/usr/") ? strlen("/usr") : 0);
}

/* Whether the directory is one in which a prefix is meant to have software. */
static bool is_for_software(const char *prefix, const char *path)
{
    const char *inner = walk_inner_path(prefix, path);
    return text_starts(inner, "/lib") || text_starts(inner, "/bin") || text_starts(inner, "/sbin");
}

static void omit(arena *memory, walk_folder *folder, prefix_omission why, const char *path)
{
    VEC_PUSH(memory, &folder->omissions, (walk_omission){why, path});
}

static bool is_named_as_object(const level *at, const char *name)
{
    VEC_EACH(preset, at->presets)
        if ((*preset)->recursive && preset_matches(*preset, name))
            return true;
    return preset_matches(&preset_none, name);
}

/* Takes a hidden directory, or a link to one. A link may lead to anywhere, so only the prefix's own
 * bin and lib are followed out of it. */
static void meet_directory(arena *memory, const level *at, const char *path, walk_folder *folder)
{
    const char *real = machine_real_path(memory, at->on, path);
    const char *place =
        path_join(memory, machine_real_path(memory, at->on, folder->listing.path), path_name(path));
    if (text_equal(real, place)) {
        if (!words_have(".git .hg .svn .cache .snapshot .snapshots .zfs lost+found",
                        path_name(path)))
            VEC_PUSH(memory, &folder->entered, path);
    } else if (text_starts(path_join(memory, real, ""), path_join(memory, at->prefix, ""))) {
        return;
    } else if (!folder->listing.depth && is_for_software(at->prefix, path)) {
        VEC_PUSH(memory, &folder->entered, path);
    } else {
        omit(memory, folder, OMITTED_LINK, path);
    }
}

static void meet_unopened(arena *memory, const level *at, const char *path, walk_folder *folder,
                          const elf_defect *defect)
{
    const char *name = path_name(path);
    const bool is_object = is_named_as_object(at, name);
    if (defect->kind == ELF_NO_RESOURCES)
        folder->gap = text_format(memory, "%s %s; %s", path, defect->cause, defect->cure);
    else if (defect->kind == ELF_DENIED || defect->kind == ELF_CORRUPT)
        omit(memory, folder, OMITTED_UNREADABLE, path);
    else if (machine_has_directory(at->on, path))
        meet_directory(memory, at, path, folder);
    /* A link that is named like a library may be only for the link editor. */
    else if (is_object && !text_starts(name, "lib") && !text_starts(name, "ld-"))
        VEC_PUSH(memory, &folder->names, (walk_name){.path = path, .identity[1] = (uintptr_t)path});
    else if (defect->open_error && (is_object || text_ends(folder->listing.path, "bin")))
        omit(memory, folder, OMITTED_DANGLING, path);
}

/* Whether the bytes start a file of Windows or macOS. */
static bool is_of_another_system(const unsigned char *start)
{
    return memcmp(start, "MZ", 2) == 0 || memcmp(start + 1, "\xfa\xed\xfe", 3) == 0 ||
           memcmp(start, "\xca\xfe\xba\xbe", 4) == 0;
}

static void sniff(arena *memory, const level *at, const char *path, walk_folder *folder)
{
    elf_source source;
    elf_defect defect = {0};
    Elf64_Ehdr header = {0};
    if (!machine_open(memory, at->on, path, &source, &defect)) {
        meet_unopened(memory, at, path, folder, &defect);
        return;
    }
    elf_source_copy(&source, 0, source.size < sizeof header ? source.size : sizeof header,
                    (unsigned char *)&header);
    elf_source_close(&source);
    const unsigned char *start = header.e_ident;
    const bool is_elf = memcmp(start, ELFMAG, SELFMAG) == 0;
    if (is_elf ? header.e_type == ET_REL || header.e_type == ET_CORE
               : !is_named_as_object(at, path_name(path)) ||
                     content_is_linker_script(memory, at->on, path))
        return;
    /* A full disk or a crash leaves a file empty or of zeroes. Text may be a test's sample. */
    const bool is_usual = is_elf && start[EI_CLASS] == ELFCLASS64 && start[EI_DATA] == ELFDATA2LSB;
    if (is_elf || (!*start && is_for_software(at->prefix, path)))
        VEC_PUSH(memory, &folder->names,
                 (walk_name){path, {source.device, source.inode}, is_usual ? header.e_machine : 0});
    else
        omit(memory, folder, is_of_another_system(start) ? OMITTED_FOREIGN : OMITTED_NOT_ELF, path);
}

static void read_folder(void *context, size_t number, arena *memory)
{
    const level *at = context;
    walk_folder *folder = at->folders[number];
    folder_listing *listing = &folder->listing;
    const folder_listing asked = *listing;
    mcaload_error gap;
    if (folder_read(memory, at->on, asked.path, listing, &gap)) {
        if (is_for_software(at->prefix, asked.path))
            folder->gap = text_copy(memory, gap.message);
        else
            omit(memory, folder, OMITTED_UNREADABLE, asked.path);
    }
    listing->depth = asked.depth;
    /* Both lists are sorted. */
    size_t next = 0;
    VEC_EACH(path, &listing->paths)
        if (next < listing->subdirectories.count && *path == listing->subdirectories.items[next])
            next++;
        else if (!content_is_never_elf(path_name(*path)))
            sniff(memory, at, *path, folder);
}

static void add_folder(arena *memory, walk_folders *folders, const char *path, unsigned depth)
{
    walk_folder *folder = ARENA_NEW(memory, walk_folder);
    if (folder && VEC_PUSH(memory, folders, folder))
        folder->listing = (folder_listing){.path = path, .depth = depth};
}

static void add_below(arena *memory, walk_folders *folders, const folder_listing *parent,
                      const string_vec *paths, prefix_omissions *omitted)
{
    VEC_EACH(path, paths) {
        const prefix_omission why = omission_of(parent, path_name(*path));
        if (why != OMITTED_KINDS)
            VEC_PUSH(memory, &omitted->paths[why], *path);
        else if (parent->depth < MOST_DEPTH && folders->count < MOST_FOLDERS)
            add_folder(memory, folders, *path, parent->depth + 1);
        else if (!omitted->gaps.count)
            VEC_PUSH(memory, &omitted->gaps,
                     text_format(memory,
                                 "%s is past mcaload's limit of %d directories, %d deep; check "
                                 "the prefix in parts",
                                 *path, MOST_FOLDERS, MOST_DEPTH));
    }
}

walk_folders walk_prefix(arena *memory, const target_request *request, const preset_list *presets,
                         const char *path, prefix_omissions *omitted)
{
    walk_folders folders = {0};
    add_folder(memory, &folders, path, 0);
    for (size_t first = 0, end; (end = folders.count) > first && !memory->failed; first = end) {
        parallel_run(memory, (parallel_work){
                                 read_folder,
                                 &(level){&request->machine, presets, path, folders.items + first},
                                 end - first, request->progress, "listing directories", false});
        for (size_t i = first; i < end; i++) {
            const walk_folder *folder = folders.items[i];
            VEC_EACH(each, &folder->omissions)
                VEC_PUSH(memory, &omitted->paths[each->why], each->path);
            if (folder->gap)
                VEC_PUSH(memory, &omitted->gaps, folder->gap);
            add_below(memory, &folders, &folder->listing, &folder->listing.subdirectories, omitted);
            add_below(memory, &folders, &folder->listing, &folder->entered, omitted);
        }
    }
    return folders;
}
