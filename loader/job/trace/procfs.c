#include "job/trace/procfs.h"

#include "base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, counted from the end of the process's name. */
enum {
    STATE_FIELD = 1,
    PARENT_FIELD = 2,
    START_TIME_FIELD = 20
};

elf_span procfs_read_file(arena *memory, long pid, const char *name)
{
    const int descriptor =
        open(text_format(memory, "/proc/%ld/%s", pid, name), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return (elf_span){0};
    text whole = {.memory = memory};
    char part[1 << 14];
    for (ssize_t got; (got = read(descriptor, part, sizeof part)) > 0;)
        text_append(&whole, part, (size_t)got);
    close(descriptor);
    return (elf_span){(const unsigned char *)text_string(&whole), whole.length};
}

const char *procfs_read_link(arena *memory, long pid, const char *name)
{
    char target[PATH_MAX];
    const ssize_t length =
        readlink(text_format(memory, "/proc/%ld/%s", pid, name), target, sizeof target);
    return text_slice(memory, target, length > 0 ? (size_t)length : 0);
}

string_vec procfs_split_environment(arena *memory, elf_span block)
{
    string_vec settings = {0};
    for (uint64_t at = 0; at < block.size;) {
        const char *setting = (const char *)block.bytes + at;
        const size_t length = strnlen(setting, block.size - at);
        if (memchr(setting, '=', length))
            VEC_PUSH(memory, &settings, text_slice(memory, setting, length));
        at += length + 1;
    }
    return settings;
}

void procfs_add_children(arena *memory, long pid, long thread, procfs_pids *found)
{
    const char *at =
        procfs_read_text(memory, pid, text_format(memory, "task/%ld/children", thread));
    char *next;
    for (long child; (child = strtol(at, &next, 10)) > 0; at = next)
        VEC_PUSH(memory, found, child);
}

long procfs_self(void)
{
    char digits[32] = "";
    return readlink("/proc/self", digits, sizeof digits - 1) > 0 ? strtol(digits, NULL, 10) : 0;
}

const char *procfs_read_text(arena *memory, long pid, const char *name)
{
    const elf_span content = procfs_read_file(memory, pid, name);
    return content.size ? (const char *)content.bytes : "";
}

procfs_status procfs_read_status(long pid)
{
    arena scratch = {0};
    const char *name_end = strrchr(procfs_read_text(&scratch, pid, "stat"), ')');
    const string_vec fields = text_split(&scratch, name_end ? name_end : "", " ");
    procfs_status status = {0};
    if (fields.count > START_TIME_FIELD)
        status = (procfs_status){.state = fields.items[STATE_FIELD][0],
                                 .parent = strtol(fields.items[PARENT_FIELD], NULL, 10),
                                 .start_time = strtoull(fields.items[START_TIME_FIELD], NULL, 10)};
    arena_free(&scratch);
    return status;
}
