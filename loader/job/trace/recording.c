#include "job/trace/recording.h"

#include "audit/filters.h"
#include "base/procfs.h"
#include "job/trace/events.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The size of a recording. Only the pages that are written take memory. */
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

mcaload_status recording_create(arena *memory, recording *recorded, mcaload_error *error)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    const char *name = text_format(memory, "mcaload-%lx%08lx", now.tv_sec, now.tv_nsec);
    struct stat space = {0}, root = {0};
    stat(WATCH_MOUNT_SPACE, &space);
    stat("/", &root);
    const watch_job header = {
        WATCH_FORMAT, allowed_size(), WATCH_UNIT, {space.st_ino, root.st_dev, root.st_ino}};
    *recorded = (recording){.descriptor = -1, .name = name};
    if (header.size < 16 * (uint64_t)WATCH_UNIT)
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "files may hold only %" PRIu64 " bytes, too few to record a job; raise the "
                    "limit (ulimit -f)",
                    header.size);
    recorded->descriptor = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (recorded->descriptor < 0 || ftruncate(recorded->descriptor, (off_t)header.size) != 0 ||
        fcntl(recorded->descriptor, F_ADD_SEALS, F_SEAL_SHRINK) != 0 ||
        pwrite(recorded->descriptor, &header, sizeof header, 0) != sizeof header)
        return FAIL(error, MCALOAD_ERR_SYSTEM, "cannot make room to record the job: %s",
                    strerror(errno));
    const long self = procfs_self();
    if (!self)
        return FAIL(error, MCALOAD_ERR_SYSTEM, "cannot record a job without /proc; mount it");
    recorded->address = text_format(memory, "/proc/%ld/fd/%d:%s:%lu", self, recorded->descriptor,
                                    name, (unsigned long)filters_count());
    return MCALOAD_OK;
}

void recording_close(const recording *recorded)
{
    if (recorded->descriptor >= 0)
        close(recorded->descriptor);
}

static bool read_slice(const recording *recorded, uint64_t offset, watch_slice *slice)
{
    return offset < FULL_SIZE &&
           pread(recorded->descriptor, slice, sizeof *slice, (off_t)offset) == sizeof *slice &&
           slice->size && slice->size % WATCH_UNIT == 0 && slice->size <= MOST_SLICE_BYTES &&
           slice->offset == offset && slice->earlier < offset && slice->events_end <= slice->size &&
           slice->events_end % 8 == 0;
}

recording_entries recording_list(arena *memory, recording *recorded)
{
    recording_entries entries = {0};
    watch_job header;
    if (pread(recorded->descriptor, &header, sizeof header, 0) != sizeof header)
        return entries;
    recorded->overflowed = header.claimed > header.size;
    const uint64_t end = header.claimed < allowed_size() ? header.claimed : allowed_size();
    map entry_of = {0}; /* from the offset of a slice to the index of its entry */
    for (uint64_t offset = WATCH_UNIT; offset < end; offset += WATCH_UNIT) {
        watch_slice slice;
        if (!read_slice(recorded, offset, &slice))
            continue;
        const size_t *earlier = map_get(&entry_of, &slice.earlier, sizeof slice.earlier);
        size_t *index = map_obtain(memory, &entry_of, &offset, sizeof offset, sizeof *index, NULL);
        if (!index)
            break;
        *index = earlier && !slice.fork_place ? *earlier : entries.count;
        if (*index < entries.count)
            entries.items[*index].offset = offset;
        else if (!VEC_PUSH(memory, &entries, (recording_entry){offset, slice.outer_pid}))
            break;
        offset += slice.size - WATCH_UNIT;
    }
    return entries;
}

uint64_t recording_progress(recording *recorded)
{
    arena scratch = {0};
    const recording_entries entries = recording_list(&scratch, recorded);
    uint64_t sum = 0;
    watch_slice slice;
    VEC_EACH(entry, &entries)
        sum += read_slice(recorded, entry->offset, &slice) ? slice.offset + slice.used : 0;
    arena_free(&scratch);
    return sum;
}

static elf_span read_range(arena *memory, const recording *recorded, uint64_t start, uint64_t end)
{
    const size_t size = end > start ? end - start : 0;
    unsigned char *bytes = ARENA_ARRAY(memory, unsigned char, size);
    const ssize_t got = bytes ? pread(recorded->descriptor, bytes, size, (off_t)start) : 0;
    return (elf_span){bytes, got > 0 ? (uint64_t)got : 0};
}

static int compare_places(const void *a, const void *b)
{
    const watch_fork_call *left = a, *right = b;
    return (left->place > right->place) - (left->place < right->place);
}

/* Appends the slice's events to `runs`. A fork that has loaded nothing has its parent's objects, so
 * its calls join the parent's events at the place of the fork. */
static void add_runs(arena *memory, const recording *recorded, const slice_part *part,
                     event_runs *runs)
{
    const watch_slice *slice = &part->slice;
    const elf_span events =
        read_range(memory, recorded, slice->offset + sizeof *slice, slice->offset + part->end);
    VEC(watch_fork_call) calls = {0};
    arena scratch = {0};
    const elf_span table = read_range(&scratch, recorded, slice->offset + slice->events_end,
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

static watch_gap valid_gap(uint32_t gap)
{
    return gap <= WATCH_OLD_DLMOPEN ? (watch_gap)gap : WATCH_NO_ROOM;
}

trace *recording_trace(arena *memory, const recording *recorded, const recording_entry *entry)
{
    VEC(slice_part) parts = {0}; /* the last first */
    bool own = true, exited = false, shed = false;
    uint32_t gap = WATCH_NO_GAP, forks_gap = WATCH_NO_GAP;
    watch_slice slice = {.earlier = entry->offset};
    for (uint64_t fork_place = 0; slice.earlier && read_slice(recorded, slice.earlier, &slice);
         fork_place = slice.fork_place) {
        const uint64_t end = fork_place ? fork_place : slice.used;
        VEC_PUSH(memory, &parts,
                 (slice_part){slice, end < slice.events_end ? end : slice.events_end});
        own &= !fork_place;
        exited |= own && slice.exited;
        shed |= own && slice.shed;
        gap = own && !gap ? slice.gap : gap;
        forks_gap = own && !forks_gap ? slice.forks_gap : forks_gap;
    }
    event_runs runs = {0};
    for (size_t i = parts.count; i-- > 0;)
        add_runs(memory, recorded, &parts.items[i], &runs);
    trace *traced = events_trace(memory, entry->pid, runs.items, runs.count, valid_gap(gap));
    if (traced) {
        traced->exited = exited;
        traced->shed = shed;
        traced->forks_gap = valid_gap(forks_gap);
    }
    return traced;
}
