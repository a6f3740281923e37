#include "job/watcher.h"

#include <sys/param.h>
#include <time.h>

enum {
    FIRST_PAUSE_MS = 4,
    FIRST_STALL_PAUSE_MS = 30, /* which spares the memory of a job that ends within 0.1 s */
    STUCK_PAUSE_MS = 100,      /* so that little time passes unseen, should it go on */
    LONGEST_PAUSE_MS = 2000,
    REST_FACTOR = 5 /* times the cost of a sample, which grows with processes and libraries */
};

mcaload_status watcher_begin(arena *memory, const string_vec *command, watcher *watch,
                             mcaload_error *error)
{
    *watch = (watcher){.search = unseen_begin(memory, command),
                       .book = ledger_begin(memory),
                       .pause_ms = FIRST_PAUSE_MS};
    const mcaload_status status = recording_create(memory, &watch->recorded, error);
    watch->entrance = door_open(watch->recorded.name, watch->recorded.descriptor);
    return status;
}

void watcher_sample(watcher *watch, long pid)
{
    arena scratch = {0};
    const clock_t start = clock();
    const procfs_numbers processes = procfs_family(&scratch, pid);
    unseen_sample(&watch->search, &processes);
    watch->is_stuck =
        watch->pause_ms >= FIRST_STALL_PAUSE_MS && stalls_sample(&watch->stuck, &processes);
    const long rest_ms = REST_FACTOR * (clock() - start) / (CLOCKS_PER_SEC / 1000);
    if (watch->is_stuck)
        watch->pause_ms = STUCK_PAUSE_MS;
    else if (watch->pause_ms < LONGEST_PAUSE_MS)
        watch->pause_ms =
            MAX(watch->pause_ms + watch->pause_ms / 4, MIN(rest_ms, LONGEST_PAUSE_MS));
    arena_free(&scratch);
}

long watcher_fold(watcher *watch)
{
    return ledger_fold(&watch->book, &watch->recorded, &watch->stuck, watch->search.pid);
}

/* If the job has no ranks but the one that it inherits, mcaload knows best which that is. */
static void correct_rank(job *the_job, const origin *own)
{
    if (!own || the_job->ranks.count != 1 || the_job->ranks.items[0] != own->apparent_rank)
        return;
    the_job->ranks.items[0] = own->rank;
    VEC_EACH(group, &the_job->groups)
        VEC_EACH(rank, &(*group)->ranks)
            *rank = own->rank;
}

void watcher_collect(watcher *watch, job *result)
{
    job_add_recording(result, &watch->recorded, &watch->book, &watch->search, &watch->stuck);
    correct_rank(result, watch->own);
}

void watcher_end(watcher *watch)
{
    door_close(&watch->entrance);
    recording_close(&watch->recorded);
    stalls_free(&watch->stuck);
}
