#include "job/trace/recording.h"

#include "audit/filters.h"
#include "base/map.h"
#include "job/trace/events.h"
#include "job/trace/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

/* Only the pages that are written take memory. */
#define FULL_SIZE (UINT64_C(1) << 36)

enum {
    MOST_SLICE_BYTES = 1 << 28
};

typedef VEC(elf_span) event_runs;

/* A slice, and how much of it belongs to the process at hand. */
typedef struct slice_part {
    watch_slice slice;
    uint64_t end;
} slice_part;

static uint64_t allowed_size(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    return limit.rlim_cur < FULL_SIZE ? limit.rlim_cur : FULL_SIZE;
}

mcaload_status recording_create(arena *memory, record *job, mcaload_error *error)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    const char *name = text_format(memory, "mcaload-%lx%08lx", now.tv_sec, now.tv_nsec);
    const watch_job header = {WATCH_FORMAT, allowed_size(), WATCH_UNIT};
    *job = (record){.descriptor = -1};
    if (header.size < 16 * (uint64_t)WATCH_UNIT)
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "files may hold only %" PRIu64 " bytes, too few to record a job; raise the "
                    "limit (ulimit -f)",
                    header.size);
    job->descriptor = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (job->descriptor < 0 || ftruncate(job->descriptor, (off_t)header.size) != 0 ||
        fcntl(job->descriptor, F_ADD_SEALS, F_SEAL_SHRINK) != 0 ||
        pwrite(job->descriptor, &header, sizeof header, 0) != sizeof header)
        return FAIL(error, MCALOAD_ERR_SYSTEM, "cannot make room to record the job: %s",
                    strerror(errno));
    const long self = procfs_self();
    if (!self)
        return FAIL(error, MCALOAD_ERR_SYSTEM, "cannot record a job without /proc; mount it");
    job->address = text_format(memory, "/proc/%ld/fd/%d:%s:%lu", self, job->descriptor, name,
                               (unsigned long)filters_count());
    return MCALOAD_OK;
}

void recording_close(record *job)
{
    if (job->descriptor >= 0)
        close(job->descriptor);
    job->descriptor = -1;
}

static bool read_slice(const record *job, uint64_t offset, watch_slice *slice)
{
    return offset < FULL_SIZE &&
           pread(job->descriptor, slice, sizeof *slice, (off_t)offset) == sizeof *slice &&
           slice->size && slice->size % WATCH_UNIT == 0 && slice->size <= MOST_SLICE_BYTES &&
           slice->offset == offset && slice->earlier < offset && slice->events_end <= slice->size &&
           slice->events_end % 8 == 0;
}

static recording_entries list_slices(arena *memory, record *job)
{
    recording_entries entries = {0};
    watch_job header;
    if (pread(job->descriptor, &header, sizeof header, 0) != sizeof header)
        return entries;
    job->overflowed = header.claimed > header.size;
    const uint64_t end = header.claimed < allowed_size() ? header.claimed : allowed_size();
    for (uint64_t offset = WATCH_UNIT; offset < end;) {
        watch_slice slice;
        const bool sound = read_slice(job, offset, &slice);
        if (sound)
            VEC_PUSH(memory, &entries, (recording_entry){offset, slice.pid});
        offset += sound ? slice.size : WATCH_UNIT;
    }
    return entries;
}

recording_entries recording_list(arena *memory, record *job)
{
    recording_entries slices = list_slices(memory, job), entries = {0};
    map first_of = {0}; /* from the offset of a slice to the first slice of its process */
    VEC_EACH(one, &slices) {
        watch_slice slice = {0};
        read_slice(job, one->offset, &slice);
        const uint64_t offset = one->offset;
        recording_entry *first = map_get(&first_of, &slice.earlier, sizeof slice.earlier);
        if (first && !slice.fork_place) {
            first->offset = offset;
            one->offset = 0;
        } else {
            first = one;
        }
        map_put(memory, &first_of, &offset, sizeof offset, first);
    }
    VEC_EACH(one, &slices)
        if (one->offset)
            VEC_PUSH(memory, &entries, *one);
    return entries;
}

static elf_span read_range(arena *memory, const record *job, uint64_t start, uint64_t end)
{
    const size_t size = end > start ? end - start : 0;
    unsigned char *bytes = ARENA_ARRAY(memory, unsigned char, size);
    const ssize_t got = bytes ? pread(job->descriptor, bytes, size, (off_t)start) : 0;
    return (elf_span){bytes, got > 0 ? (uint64_t)got : 0};
}

static int compare_places(const void *a, const void *b)
{
    const watch_fork_call *left = a, *right = b;
    return (left->place > right->place) - (left->place < right->place);
}

/* A fork that has loaded nothing has its parent's objects, so its calls join the parent's events at
 * the place of the fork. */
static void add_runs(arena *memory, const record *job, const slice_part *part, event_runs *runs)
{
    const watch_slice *slice = &part->slice;
    const elf_span events =
        read_range(memory, job, slice->offset + sizeof *slice, slice->offset + part->end);
    VEC(watch_fork_call) calls = {0};
    arena scratch = {0};
    const elf_span table = read_range(&scratch, job, slice->offset + slice->events_end,
                                      slice->fork_calls ? slice->offset + slice->size : 0);
    for (size_t i = 0; i < table.size / sizeof(watch_fork_call); i++) {
        const watch_fork_call *entry = (const watch_fork_call *)table.bytes + i;
        if (entry->key && entry->place % 8 == 0 && entry->place - sizeof *slice <= events.size)
            VEC_PUSH(memory, &calls, *entry);
    }
    memory->failed |= scratch.failed;
    arena_free(&scratch);
    VEC_SORT(&calls, compare_places);
    uint64_t done = 0;
    VEC_EACH(entry, &calls) {
        const uint64_t place = entry->place - sizeof *slice;
        VEC_PUSH(memory, runs, (elf_span){events.bytes + done, place - done});
        VEC_PUSH(memory, runs, (elf_span){(const unsigned char *)&entry->call, sizeof entry->call});
        done = place;
    }
    if (events.size)
        VEC_PUSH(memory, runs, (elf_span){events.bytes + done, events.size - done});
}

static watch_gap known_gap(uint32_t gap)
{
    return gap <= WATCH_OLD_DLMOPEN ? (watch_gap)gap : WATCH_NO_ROOM;
}

trace *recording_trace(arena *memory, const record *job, const recording_entry *entry)
{
    VEC(slice_part) parts = {0}; /* the last first */
    bool own = true, exited = false;
    uint32_t gap = WATCH_NO_GAP, forks_gap = WATCH_NO_GAP;
    watch_slice slice = {.earlier = entry->offset};
    for (uint64_t fork_place = 0; slice.earlier && read_slice(job, slice.earlier, &slice);
         fork_place = slice.fork_place) {
        const uint64_t end = fork_place ? fork_place : slice.used;
        VEC_PUSH(memory, &parts,
                 (slice_part){slice, end < slice.events_end ? end : slice.events_end});
        own &= !fork_place;
        exited |= own && slice.exited;
        gap = own && !gap ? slice.gap : gap;
        forks_gap = own && !forks_gap ? slice.forks_gap : forks_gap;
    }
    event_runs runs = {0};
    for (size_t i = parts.count; i-- > 0;)
        add_runs(memory, job, &parts.items[i], &runs);
    trace *seen = events_trace(memory, entry->pid, runs.items, runs.count, known_gap(gap));
    if (seen) {
        seen->exited = exited;
        seen->forks_gap = known_gap(forks_gap);
    }
    return seen;
}
