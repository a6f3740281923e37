#include "job/trace/unseen.h"

#include "base/file.h"
#include "ldso/machine.h"
#include "model/known.h"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static void add_program(unseen_search *search, const char *path)
{
    if (*path && map_add_string(search->memory, &search->listed, path))
        VEC_PUSH(search->memory, &search->programs, text_copy(search->memory, path));
}

static const char *find_program(arena *memory, const char *word)
{
    const char *path = machine_find_command(memory, &(machine){0}, word);
    return path ? file_real_path(memory, path) : "";
}

unseen_search unseen_begin(arena *memory, const string_vec *command)
{
    unseen_search search = {.memory = memory, .command = command};
    add_program(&search, find_program(memory, command->items[0]));
    return search;
}

static bool is_of_launcher(const char *path)
{
    return known_lists(KNOWN_CONTAINER, path_name(path)) ||
           known_lists(KNOWN_CONTAINER_HELPER, path_name(path));
}

void unseen_sample(unseen_search *search, const procfs_numbers *processes)
{
    arena scratch = {0};
    const char *own_mounts = procfs_read_link(&scratch, procfs_self(), "ns/mnt");
    VEC_EACH(pid, processes) {
        const char *program = procfs_read_link(&scratch, *pid, "exe");
        /* A privileged process hides that link, but not its arguments. */
        const char *word = *program ? "" : procfs_read(&scratch, *pid, "cmdline").bytes;
        program = *word ? find_program(&scratch, word) : program;
        if (map_get_string(&search->listed, program) || is_of_launcher(program))
            continue;
        const char *mounts = procfs_read_link(&scratch, *pid, "ns/mnt");
        if (*mounts && !text_equal(mounts, own_mounts))
            map_add_string(search->memory, &search->contained, program);
        add_program(search, program);
    }
    arena_free(&scratch);
}

/* A recording also breaks off at _exit or a signal, and a process may rename itself, so neither
 * sign is enough alone. */
bool unseen_was_replaced(const unseen_search *search, const trace *traced)
{
    const char *name = search->last_name;
    if (!name || !*name || traced->exited || traced->gap || !traced->executed ||
        strncmp(path_name(traced->executed), name, UNSEEN_NAME_LENGTH) == 0)
        return false;
    VEC_EACH(word, search->command)
        if (word != search->command->items && strstr(*word, name))
            return true;
    return false;
}

static bool is_privileged(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 &&
           (((facts.st_mode & S_ISUID) && facts.st_uid != getuid()) ||
            ((facts.st_mode & S_ISGID) && facts.st_gid != getgid()) ||
            (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0));
}

/* Sets why the program was missed. Returns false for a script, whose interpreter is what runs, and
 * for ld.so run as a command. */
static bool find_reason(arena *memory, unseen_program *program)
{
    elf_source source;
    elf_image image;
    elf_defect defect = {0};
    const bool sound = elf_source_open(memory, program->path, &source, &defect) &&
                       elf_image_read(memory, &source, elf_arch_native(), &image, &defect);
    elf_source_close(&source);
    const char *name = path_name(program->path);
    if (defect.kind == ELF_NOT_ELF || defect.kind == ELF_MISSING ||
        ((text_starts(name, "ld-") || text_starts(name, "ld64")) && strstr(name, ".so")))
        return false;
    const bool is_static = sound && !elf_image_segment(&image, PT_INTERP);
    program->reason = is_privileged(program->path) ? UNSEEN_PRIVILEGED
                      : defect.kind == ELF_FOREIGN ? UNSEEN_FOREIGN
                      : is_static                  ? UNSEEN_STATIC
                                                   : UNSEEN_CUT_OFF;
    return true;
}

void unseen_count_containers(arena *memory, unseen_containers *launched, const trace *traced)
{
    if (traced->shed && !launched->shed_by)
        launched->shed_by = text_copy(memory, traced->program);
    if (known_lists(KNOWN_CONTAINER, path_name(traced->program)))
        VEC_PUSH(memory, &launched->awaited, text_copy(memory, traced->program));
    else if (traced->mounts && launched->awaited.count)
        launched->awaited.count--;
}

bool unseen_list(const unseen_search *search, const map *recorded,
                 const unseen_containers *launched, unseen_programs *list)
{
    const size_t before = list->count;
    bool names_contained = false;
    VEC_EACH(path, &search->programs) {
        unseen_program program = {.path = *path, .reason = UNSEEN_CONTAINED};
        /* This machine's file at a container's path says nothing. */
        const bool is_contained = map_get_string(&search->contained, *path);
        if (map_get_string(recorded, *path) ||
            (!is_contained && !find_reason(search->memory, &program)))
            continue;
        VEC_PUSH(search->memory, list, program);
        names_contained |= is_contained;
    }
    const char *launcher = launched->awaited.count ? launched->awaited.items[0] : launched->shed_by;
    if (launcher && !names_contained)
        VEC_PUSH(search->memory, list,
                 (unseen_program){.path = launcher, .reason = UNSEEN_LAUNCHED});
    return list->count > before;
}
