#include "job/watcher.h"

enum {
    FIRST_PAUSE_MS = 4,
    FIRST_STALL_PAUSE_MS = 30, /* which spares the memory of a job that ends within 0.1 s */
    STUCK_PAUSE_MS = 100,      /* so that little time passes unseen, should it go on */
    LONGEST_PAUSE_MS = 2000
};

mcaload_status watcher_begin(arena *memory, const string_vec *command, watcher *watch,
                             mcaload_error *error)
{
    *watch = (watcher){.search = unseen_begin(memory, command), .pause_ms = FIRST_PAUSE_MS};
    return recording_create(memory, &watch->recorded, error);
}

void watcher_sample(watcher *watch, long pid)
{
    arena scratch = {0};
    const procfs_numbers processes = procfs_family(&scratch, pid);
    unseen_sample(&watch->search, &processes);
    if (watch->pause_ms >= FIRST_STALL_PAUSE_MS && stalls_sample(&watch->stuck, &processes))
        watch->pause_ms = STUCK_PAUSE_MS;
    else if (watch->pause_ms < LONGEST_PAUSE_MS)
        watch->pause_ms += watch->pause_ms / 4;
    arena_free(&scratch);
}

void watcher_collect(watcher *watch, job *result)
{
    job_add_recording(result, &watch->recorded, &watch->search, &watch->stuck);
}

void watcher_end(watcher *watch)
{
    recording_close(&watch->recorded);
    stalls_free(&watch->stuck);
}
