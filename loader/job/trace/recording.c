#include "job/trace/recording.h"

#include "audit/filters.h"
#include "base/procfs.h"
#include "job/trace/events.h"
#include "job/trace/repeats.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The size of a recording. Only the pages that are written, and not freed since, take memory. */
#define FULL_SIZE (UINT64_C(1) << 48)

enum {
    MOST_SLICE_BYTES = 1 << 28,
    FEW_CLOSES = 8 /* a slice with no more is not searched for repeats */
};

typedef VEC(elf_span) event_runs;
typedef VEC(watch_fork_call) fork_calls;

/* A slice, and how much of it belongs to the process at hand. */
typedef struct slice_part {
    watch_slice slice;
    uint64_t end;
} slice_part;

typedef struct listed_slice {
    uint64_t offset, size;
    struct listed_slice *earlier;
    struct listed_slice *first; /* of its process, which may be itself */
    size_t entry;   /* of a first slice: its place in the listing, from 1; 0 if it is left out */
    bool is_needed; /* by a later slice that stays */
} listed_slice;

static uint64_t allowed_size(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    return limit.rlim_cur < FULL_SIZE ? limit.rlim_cur : FULL_SIZE;
}

/* This kind of query sees the locks of every open file, even of the one that it is made with. */
static bool is_locked(const recording *recorded, uint64_t offset)
{
    struct flock query = {.l_type = F_WRLCK, .l_start = (off_t)offset, .l_len = 1};
    return fcntl(recorded->descriptor, F_GETLK, &query) != 0 || query.l_type != F_UNLCK;
}

/* Tries what the recorder does, since freeing a slice that is in use would harm its process. */
static bool locks_last(const recording *recorded, const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    void *mapping = mmap(NULL, 1, PROT_READ, MAP_SHARED, file, 0);
    fcntl(file, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK, .l_len = 1});
    close(file);
    const bool lasts = is_locked(recorded, 0);
    return mapping != MAP_FAILED && munmap(mapping, 1) == 0 && lasts;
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
    const char *path = text_format(memory, "/proc/%ld/fd/%d", self, recorded->descriptor);
    recorded->address =
        text_format(memory, "%s:%s:%lu", path, name, (unsigned long)filters_count());
    recorded->has_locks = locks_last(recorded, path);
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

uint64_t recording_claimed(recording *recorded)
{
    watch_job header;
    if (pread(recorded->descriptor, &header, sizeof header, 0) != sizeof header)
        return 0;
    recorded->overflowed = header.claimed > header.size;
    return MIN(header.claimed, allowed_size());
}

/* The state of listing a recording. */
typedef struct lister {
    arena *memory;
    recording *recorded;
    bool only_ended;
    recording_listing made;
    map by_offset;
    uint64_t next; /* the offset from which to go on */
} lister;

static void add_slice(lister *state, const watch_slice *slice, bool may_have_ended)
{
    recording_listing *made = &state->made;
    listed_slice *earlier = map_get(&state->by_offset, &slice->earlier, sizeof slice->earlier);
    listed_slice *item = map_obtain(state->memory, &state->by_offset, &slice->offset,
                                    sizeof slice->offset, sizeof *item, NULL);
    if (!item || !VEC_PUSH(state->memory, &made->slices, item))
        return;
    *item = (listed_slice){.offset = slice->offset,
                           .size = slice->size,
                           .earlier = earlier,
                           .first = earlier && !slice->fork_place ? earlier->first : item};
    if (item->first != item) {
        if (item->first->entry)
            made->entries.items[item->first->entry - 1].last = slice->offset;
        return;
    }
    const bool is_wanted = state->only_ended ? may_have_ended && slice->fate == WATCH_LOCKED &&
                                                   !is_locked(state->recorded, slice->offset)
                                             : slice->fate != WATCH_FOLDED;
    if (is_wanted && VEC_PUSH(state->memory, &made->entries,
                              (recording_entry){slice->offset, slice->offset, slice->outer_pid}))
        item->entry = made->entries.count;
}

/* Lists the slices that have been claimed by now. What is freed or not yet written is a hole. */
static void add_slices(lister *state, bool may_have_ended)
{
    const uint64_t end = recording_claimed(state->recorded);
    for (watch_slice slice; state->next < end;) {
        if (read_slice(state->recorded, state->next, &slice)) {
            add_slice(state, &slice, may_have_ended);
            state->next += slice.size;
            continue;
        }
        const uint64_t after = state->next + WATCH_UNIT;
        const off_t data = lseek(state->recorded->descriptor, (off_t)after, SEEK_DATA);
        state->next = data >= 0        ? MIN((uint64_t)data / WATCH_UNIT * WATCH_UNIT, end)
                      : errno == ENXIO ? end
                                       : after;
    }
}

recording_listing recording_list(arena *memory, recording *recorded)
{
    lister state = {.memory = memory, .recorded = recorded, .next = WATCH_UNIT};
    add_slices(&state, false);
    return state.made;
}

/* Whatever continues a slice lies after it, and was written before its lock went. So the second
 * round finds any that a process claimed just before the first found it ended. */
recording_listing recording_list_ended(arena *memory, recording *recorded)
{
    lister state = {.memory = memory, .recorded = recorded, .only_ended = true, .next = WATCH_UNIT};
    if (recorded->has_locks) {
        add_slices(&state, true);
        add_slices(&state, false);
    }
    return state.made;
}

bool recording_settle(const recording *recorded, uint64_t first, watch_fate fate)
{
    const uint32_t value = fate;
    return pwrite(recorded->descriptor, &value, sizeof value,
                  (off_t)(first + offsetof(watch_slice, fate))) == sizeof value;
}

/* Goes backwards, so that a slice is needed or not by the time that its turn comes. */
void recording_free_folded(const recording *recorded, const recording_listing *listing)
{
    for (size_t i = listing->slices.count; i-- > 0;) {
        const listed_slice *item = listing->slices.items[i];
        watch_slice first;
        if (!item->is_needed && read_slice(recorded, item->first->offset, &first) &&
            first.fate == WATCH_FOLDED)
            fallocate(recorded->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                      (off_t)item->offset, (off_t)item->size);
        else if (item->earlier)
            item->earlier->is_needed = true;
    }
}

uint64_t recording_progress(recording *recorded)
{
    arena scratch = {0};
    const recording_listing listing = recording_list(&scratch, recorded);
    uint64_t sum = recording_claimed(recorded);
    watch_slice slice;
    VEC_EACH(entry, &listing.entries)
        sum += read_slice(recorded, entry->last, &slice) ? slice.offset + slice.used : 0;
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

/* Returns the calls that forks made from the part of the slice, in the order of the forks. */
static fork_calls read_fork_calls(arena *memory, const recording *recorded, const slice_part *part)
{
    const watch_slice *slice = &part->slice;
    fork_calls calls = {0};
    arena scratch = {0};
    const elf_span table = read_range(&scratch, recorded, slice->offset + slice->events_end,
                                      slice->fork_calls ? slice->offset + slice->size : 0);
    for (size_t i = 0; i < table.size / sizeof(watch_fork_call); i++) {
        const watch_fork_call *entry = (const watch_fork_call *)table.bytes + i;
        if (entry->key && entry->place % 8 == 0 && entry->place >= sizeof *slice &&
            entry->place <= part->end)
            VEC_PUSH(memory, &calls, *entry);
    }
    memory->failed |= scratch.failed;
    arena_free(&scratch);
    VEC_SORT(&calls, compare_places);
    return calls;
}

static void add_run(arena *memory, const recording *recorded, uint64_t start, uint64_t end,
                    event_runs *runs)
{
    if (start < end)
        VEC_PUSH(memory, runs, read_range(memory, recorded, start, end));
}

/* Appends the slice's events to `runs`, without repeats. A fork that has loaded nothing has its
 * parent's objects, so its calls join the parent's events at the place of the fork. */
static void add_runs(arena *memory, const recording *recorded, const slice_part *part,
                     event_runs *runs)
{
    const uint64_t offset = part->slice.offset, end = offset + part->end;
    const fork_calls calls = read_fork_calls(memory, recorded, part);
    uint64_t done = offset + sizeof part->slice;
    arena scratch = {.is_brief = true};
    const repeats skipped = part->slice.closes > FEW_CLOSES
                                ? repeats_find(&scratch, recorded->descriptor, done, end)
                                : (repeats){0};
    for (size_t i = 0, next = 0; i <= calls.count; i++) {
        const uint64_t place = i < calls.count ? offset + calls.items[i].place : end;
        /* A repeat stays if a fork made a call from within it. */
        for (; next < skipped.count && skipped.items[next].end <= place; next++)
            if (skipped.items[next].start >= done) {
                add_run(memory, recorded, done, skipped.items[next].start, runs);
                done = skipped.items[next].end;
            }
        add_run(memory, recorded, done, place, runs);
        done = place;
        if (i < calls.count)
            VEC_PUSH(memory, runs,
                     (elf_span){(const unsigned char *)&calls.items[i].call, sizeof(watch_call)});
    }
    memory->failed |= scratch.failed;
    arena_free(&scratch);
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
    watch_slice slice = {.earlier = entry->last};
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
