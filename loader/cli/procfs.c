#include "cli/procfs.h"

#include "base/text.h"
#include "process/inspect.h"

#include <stdlib.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, counted from the end of the process's name. */
enum {
    STATE_FIELD = 1,
    PARENT_FIELD = 2,
    START_TIME_FIELD = 20
};

long procfs_self(void)
{
    char digits[32] = "";
    return readlink("/proc/self", digits, sizeof digits - 1) > 0 ? strtol(digits, NULL, 10) : 0;
}

const char *procfs_read_text(arena *memory, long pid, const char *name)
{
    const elf_span content = inspect_proc_file(memory, pid, name);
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
