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
    const char *prefix;
    walk_folder **folders;
} level;

static void sniff(arena *memory, const machine *on, const char *path, walk_folder *folder)
{
    elf_source source;
    elf_defect defect = {0};
    Elf64_Ehdr header;
    if (!machine_open(memory, on, path, &source, &defect)) {
        if (defect.kind == ELF_DENIED)
            VEC_PUSH(memory, &folder->unreadable, path);
        else if (defect.kind == ELF_NO_RESOURCES)
            folder->gap = text_format(memory, "%s %s; %s", path, defect.cause, defect.cure);
        return;
    }
    const bool is_elf =
        elf_source_copy(&source, 0, offsetof(Elf64_Ehdr, e_version), (unsigned char *)&header) &&
        memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    elf_source_close(&source);
    if (!is_elf || header.e_type == ET_REL || header.e_type == ET_CORE)
        return;
    const bool is_usual =
        header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB;
    VEC_PUSH(memory, &folder->names,
             (walk_name){path, {source.device, source.inode}, is_usual ? header.e_machine : 0});
}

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
    const char *inner = path + strlen(prefix) - text_ends(prefix, "/");
    return inner + (text_starts(inner, "/usr/") ? strlen("/usr") : 0);
}

/* Whether the directory is one in which a prefix is meant to have software. */
static bool is_for_software(const char *prefix, const char *path)
{
    const char *inner = walk_inner_path(prefix, path);
    return text_starts(inner, "/lib") || text_starts(inner, "/bin") || text_starts(inner, "/sbin");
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
            VEC_PUSH(memory, &folder->unreadable, asked.path);
    }
    listing->depth = asked.depth;
    /* Both lists are sorted. */
    size_t next = 0;
    VEC_EACH(path, &listing->paths)
        if (next < listing->subdirectories.count && *path == listing->subdirectories.items[next])
            next++;
        else if (!content_is_never_elf(path_name(*path)))
            sniff(memory, at->on, *path, folder);
}

static void add_folder(arena *memory, walk_folders *folders, const char *path, unsigned depth)
{
    walk_folder *folder = ARENA_NEW(memory, walk_folder);
    if (folder && VEC_PUSH(memory, folders, folder))
        folder->listing = (folder_listing){.path = path, .depth = depth};
}

static void add_below(arena *memory, walk_folders *folders, const folder_listing *parent,
                      prefix_omissions *omitted)
{
    VEC_EACH(path, &parent->subdirectories) {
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

walk_folders walk_prefix(arena *memory, const target_request *request, const char *path,
                         prefix_omissions *omitted)
{
    walk_folders folders = {0};
    add_folder(memory, &folders, path, 0);
    for (size_t first = 0, end; (end = folders.count) > first && !memory->failed; first = end) {
        parallel_run(memory,
                     (parallel_work){read_folder,
                                     &(level){&request->machine, path, folders.items + first},
                                     end - first, request->progress, "listing directories", false});
        for (size_t i = first; i < end; i++) {
            const walk_folder *folder = folders.items[i];
            VEC_EACH(unreadable, &folder->unreadable)
                VEC_PUSH(memory, &omitted->paths[OMITTED_UNREADABLE], *unreadable);
            if (folder->gap)
                VEC_PUSH(memory, &omitted->gaps, folder->gap);
            add_below(memory, &folders, &folder->listing, omitted);
        }
    }
    return folders;
}
