#include "base/parallel.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

enum {
    MOST_THREADS = 32 /* each has an arena of huge pages, and more would only wait for the disk */
};

typedef struct job_queue {
    parallel_work work;
    atomic_size_t next, done;
} job_queue;

typedef struct worker {
    job_queue *queue;
    arena *memory;
    pthread_t thread;
} worker;

static void *take_jobs(void *argument)
{
    const worker *self = argument;
    job_queue *queue = self->queue;
    const parallel_work *work = &queue->work;
    for (size_t number; !self->memory->failed && (number = queue->next++) < work->count;) {
        work->job(work->context, number, self->memory);
        const size_t done = ++queue->done;
        if (work->progress && done < work->count)
            work->progress(work->title, done, work->count);
    }
    return NULL;
}

static size_t count_threads(size_t jobs)
{
    cpu_set_t allowed;
    /* The call fails on a machine with more cores than the set can hold. */
    size_t count =
        sched_getaffinity(0, sizeof allowed, &allowed) ? MOST_THREADS : (size_t)CPU_COUNT(&allowed);
    count = count < MOST_THREADS ? count : MOST_THREADS;
    return count < jobs ? count : jobs;
}

void parallel_run(arena *memory, parallel_work work)
{
    job_queue queue = {.work = work};
    worker workers[MOST_THREADS];
    const size_t wanted = work.one_at_a_time ? 1 : count_threads(work.count);
    size_t count = 0;
    /* The threads must take none of the caller's signals. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (; count < wanted; count++) {
        worker *next = &workers[count];
        *next = (worker){.queue = &queue, .memory = arena_child(memory, count)};
        if (!next->memory || (count && pthread_create(&next->thread, NULL, take_jobs, next)))
            break;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (count)
        take_jobs(workers);
    for (size_t i = 1; i < count; i++)
        pthread_join(workers[i].thread, NULL);
    if (work.progress)
        work.progress(work.title, work.count, work.count);
    arena_gather_failures(memory);
}

void *shared_map_get(shared_map *shared, const void *key, size_t length)
{
    pthread_mutex_lock(&shared->lock);
    void *value = map_get(&shared->table, key, length);
    pthread_mutex_unlock(&shared->lock);
    return value;
}

void shared_map_put(arena *memory, shared_map *shared, const void *key, size_t length, void *value)
{
    pthread_mutex_lock(&shared->lock);
    map_put(memory, &shared->table, key, length, value);
    pthread_mutex_unlock(&shared->lock);
}
