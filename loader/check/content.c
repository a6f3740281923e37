#include "check/content.h"

#include "base/words.h"
#include "hosts/preset.h"
#include "hosts/preview.h"

enum {
    MOST_SAMPLED = 64
};

bool content_is_never_elf(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && words_have("py pyc pyi h hpp hxx c cc cpp gz bz2 xz mo pm pl pod rb js ts map m "
                             "json html css txt md rst xml png svg jpg pdf csv cmake pc a o java "
                             "jar go rs tcl el elc vim conf debug",
                             dot + 1);
}

/* Skips the blanks and comments of a linker script. */
static const char *next_command(const char *at)
{
    while (text_starts(at += strspn(at, " \t\r\n"), "/*") && strstr(at + 2, "*/"))
        at = strstr(at + 2, "*/") + 2;
    return at;
}

bool content_is_linker_script(arena *memory, const machine *on, const char *path)
{
    static const char *const commands[] = {"GROUP",       "INPUT",      "OUTPUT_FORMAT",
                                           "OUTPUT_ARCH", "SEARCH_DIR", "EXTERN"};
    const char *first = next_command(machine_read(memory, on, path, 4096).bytes);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (text_starts(first, commands[i]) && *next_command(first + strlen(commands[i])) == '(')
            return true;
    return false;
}

bool content_is_renamed_plugin(arena *memory, const machine *on, const char *path)
{
    const char *name = path_name(path);
    /* A link to a framework's declaration leads to its host. */
    if (*name == '.' || strstr(name, ".so") || text_ends(name, ".framework") ||
        content_is_never_elf(name))
        return false;
    preview file;
    const bool is_plugin =
        preview_begin(&(ldso_world){.machine = *on}, path, &file) && !process_is_program(&file.elf);
    preview_end(memory, &file);
    return is_plugin;
}

bool content_has_folder(arena *memory, const machine *on, const char *path, const char *names)
{
    const string_vec list = words_split(memory, names, " ");
    VEC_EACH(name, &list)
        if (machine_has_directory(on, path_join(memory, path, *name)))
            return true;
    return false;
}

bool content_is_easybuilds(arena *memory, const machine *on, const char *path)
{
    return content_has_folder(memory, on, path, "easybuild") &&
           content_has_folder(memory, on, path, "bin sbin lib lib64");
}

bool content_is_of_libraries(arena *memory, const machine *on, const folder_listing *folder)
{
    string_vec paths = {0}, sonames = {0};
    size_t others = 0;
    VEC_EACH(path, &folder->paths)
        if (preset_matches(&preset_none, path_name(*path)) && VEC_PUSH(memory, &paths, *path))
            others += !text_starts(path_name(*path), "lib");
    if (others * 2 >= paths.count)
        return false;
    map needed = {0}, seen = {0};
    size_t objects = 0, linked = 0, libraries = 0;
    for (size_t i = 0; i < paths.count; i += paths.count / MOST_SAMPLED + 1) {
        preview file;
        if (preview_begin(&(ldso_world){.machine = *on}, paths.items[i], &file) &&
            map_add(memory, &seen, &file.source.inode, sizeof file.source.inode)) {
            objects++;
            if (file.elf.soname && text_starts(file.elf.soname, "lib"))
                VEC_PUSH(memory, &sonames, text_copy(memory, file.elf.soname));
            VEC_EACH(dependency, &file.elf.dependencies)
                map_add_string(memory, &needed, dependency->name);
        }
        preview_end(memory, &file);
    }
    VEC_EACH(soname, &sonames) {
        const bool is_linked = map_get_string(&needed, *soname) != NULL;
        linked += is_linked;
        libraries += is_linked || strstr(*soname, ".so.");
    }
    /* Some hosts' plugins have versions too, but they do not link each other. */
    const char *name = path_name(machine_real_path(memory, on, folder->path));
    return libraries * 2 > objects && (linked * 3 >= objects || words_have("lib lib64", name) ||
                                       text_ends(name, ".libs") || text_ends(name, "-linux-gnu"));
}
