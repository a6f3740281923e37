#include "base/procfs.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, counted from the end of the process's name. */
enum {
    STATE_FIELD = 1,
    PARENT_FIELD = 2,
    START_TIME_FIELD = 20
};

file_content procfs_read(arena *memory, long pid, const char *name)
{
    return file_read(memory, text_format(memory, "/proc/%ld/%s", pid, name), SIZE_MAX);
}

bool procfs_list(arena *memory, long pid, const char *name, procfs_numbers *found)
{
    DIR *directory = opendir(text_format(memory, "/proc/%ld/%s", pid, name));
    if (!directory)
        return false;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (entry->d_name[0] != '.')
            VEC_PUSH(memory, found, strtol(entry->d_name, NULL, 10));
    closedir(directory);
    return !memory->failed;
}

const char *procfs_read_link(arena *memory, long pid, const char *name)
{
    char target[PATH_MAX];
    const ssize_t length =
        readlink(text_format(memory, "/proc/%ld/%s", pid, name), target, sizeof target);
    return text_slice(memory, target, length > 0 ? (size_t)length : 0);
}

procfs_numbers procfs_family(arena *memory, long pid)
{
    enum {
        MOST_PROCESSES = 1 << 14
    };
    procfs_numbers found = {0};
    VEC_PUSH(memory, &found, pid);
    for (size_t i = 0; i < found.count && i < MOST_PROCESSES; i++) {
        procfs_numbers threads = {0};
        procfs_list(memory, found.items[i], "task", &threads);
        VEC_EACH(thread, &threads)
            procfs_add_children(memory, found.items[i], *thread, &found);
    }
    return found;
}

string_vec procfs_split_environment(arena *memory, file_content block)
{
    string_vec settings = {0};
    for (uint64_t at = 0; at < block.size;) {
        const char *setting = block.bytes + at;
        const size_t length = strnlen(setting, block.size - at);
        if (memchr(setting, '=', length))
            VEC_PUSH(memory, &settings, text_slice(memory, setting, length));
        at += length + 1;
    }
    return settings;
}

void procfs_add_children(arena *memory, long pid, long thread, procfs_numbers *found)
{
    const char *at =
        procfs_read(memory, pid, text_format(memory, "task/%ld/children", thread)).bytes;
    char *next;
    for (long child; (child = strtol(at, &next, 10)) > 0; at = next)
        VEC_PUSH(memory, found, child);
}

long procfs_self(void)
{
    char digits[32] = "";
    return readlink("/proc/self", digits, sizeof digits - 1) > 0 ? strtol(digits, NULL, 10) : 0;
}

procfs_status procfs_read_status(long pid)
{
    arena scratch = {0};
    const char *name_end = strrchr(procfs_read(&scratch, pid, "stat").bytes, ')');
    const string_vec fields = text_split(&scratch, name_end ? name_end : "", " ");
    procfs_status status = {0};
    if (fields.count > START_TIME_FIELD)
        status = (procfs_status){.state = fields.items[STATE_FIELD][0],
                                 .parent = strtol(fields.items[PARENT_FIELD], NULL, 10),
                                 .start_time = strtoull(fields.items[START_TIME_FIELD], NULL, 10)};
    arena_free(&scratch);
    return status;
}
