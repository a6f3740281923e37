#include "job/trace/unseen.h"

#include "base/file.h"
#include "job/trace/procfs.h"
#include "ldso/world.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    MOST_PROCESSES = 1 << 14,
    MOST_WORDS = 256
};

static void add_candidate(unseen_search *search, const char *path, bool ran)
{
    if (!*path || map_get_string(&search->known, path))
        return;
    /* One that was only named is added again when it is seen to run. */
    if (ran)
        map_put_string(search->memory, &search->known, path, search);
    VEC_PUSH(search->memory, &search->candidates,
             (unseen_program){.path = text_copy(search->memory, path), .ran = ran});
}

static bool is_program(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && access(path, X_OK) == 0;
}

/* What a shell would run for the word, or "". */
static const char *find_program(arena *memory, const char *word)
{
    if (strchr(word, '/'))
        return is_program(word) ? file_real_path(memory, word) : "";
    const char *list = getenv("PATH");
    const string_vec directories = text_split(memory, list && *word ? list : "", ":");
    VEC_EACH(directory, &directories) {
        const char *path = path_join(memory, **directory ? *directory : ".", word);
        if (is_program(path))
            return file_real_path(memory, path);
    }
    return "";
}

void unseen_read_command(unseen_search *search, const string_vec *command)
{
    size_t count = 0;
    add_candidate(search, find_program(search->memory, command->items[0]), true);
    for (size_t i = 1; i < command->count; i++) {
        const string_vec words = text_split(search->memory, command->items[i], " \t\n;&|()");
        VEC_EACH(word, &words) {
            const char *path =
                **word && ++count <= MOST_WORDS ? find_program(search->memory, *word) : "";
            if (*path)
                VEC_PUSH(search->memory, &search->words, *word);
            add_candidate(search, path, false);
        }
    }
}

static void add_children(arena *scratch, long pid, procfs_pids *found)
{
    DIR *threads = opendir(text_format(scratch, "/proc/%ld/task", pid));
    for (const struct dirent *thread; threads && (thread = readdir(threads));) {
        if (thread->d_name[0] != '.')
            procfs_add_children(scratch, pid, strtol(thread->d_name, NULL, 10), found);
    }
    if (threads)
        closedir(threads);
}

void unseen_sample(unseen_search *search, long pid)
{
    arena scratch = {0};
    procfs_pids found = {0};
    VEC_PUSH(&scratch, &found, pid);
    for (size_t i = 0; i < found.count && i < MOST_PROCESSES; i++) {
        const char *program = procfs_read_link(&scratch, found.items[i], "exe");
        /* A privileged process hides that link, but not its arguments. */
        const elf_span words =
            *program ? (elf_span){0} : procfs_read_file(&scratch, found.items[i], "cmdline");
        add_candidate(
            search, words.size ? find_program(&scratch, (const char *)words.bytes) : program, true);
        add_children(&scratch, found.items[i], &found);
    }
    arena_free(&scratch);
}

void unseen_note_end(unseen_search *search, long pid, const char *name)
{
    search->ended_pid = pid;
    search->ended_name = text_copy(search->memory, name);
}

static bool gives_name(const char *path, const char *name)
{
    return strncmp(path_name(path), name, UNSEEN_NAME_LENGTH) == 0;
}

/* A record also breaks off at _exit or a signal, and a process may rename itself, so neither sign
 * is enough alone. But env does nothing else than exit or execute. */
void unseen_follow(unseen_search *search, const trace *last)
{
    if (last->exited || last->gap || !last->executed || !last->objects.count)
        return;
    if (last->pid == search->ended_pid && !gives_name(last->executed, search->ended_name))
        VEC_EACH(word, &search->words)
            if (gives_name(*word, search->ended_name)) {
                add_candidate(search, find_program(search->memory, *word), true);
                break;
            }
    if (search->ended_pid &&
        (text_ends(last->program, "/bin/env") || text_ends(last->executed, "/bin/env")))
        search->starter = text_copy(search->memory, last->program);
}

static bool is_privileged(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 &&
           (((facts.st_mode & S_ISUID) && facts.st_uid != getuid()) ||
            ((facts.st_mode & S_ISGID) && facts.st_gid != getgid()) ||
            (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0));
}

/* False for a script, whose interpreter is what runs, and for ld.so run as a command. */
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
    return program->ran || (program->reason != UNSEEN_CUT_OFF && !strstr(name, ".so"));
}

unseen_programs unseen_list(const unseen_search *search, const map *recorded)
{
    unseen_programs list = {0};
    map named = {0};
    VEC_EACH(candidate, &search->candidates) {
        unseen_program one = *candidate;
        const bool repeated =
            !one.ran && (map_get_string(&search->known, one.path) ||
                         !map_add(search->memory, &named, one.path, strlen(one.path)));
        if (!repeated && !map_get_string(recorded, one.path) && find_reason(search->memory, &one))
            VEC_PUSH(search->memory, &list, one);
    }
    bool explained = false;
    VEC_EACH(one, &list)
        explained |= one->ran;
    if (search->starter && !explained)
        VEC_PUSH(search->memory, &list,
                 (unseen_program){.path = search->starter, .ran = true, .reason = UNSEEN_BEHIND});
    return list;
}
