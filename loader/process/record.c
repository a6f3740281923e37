#include "process/record.h"

#include "base/map.h"
#include "process/events.h"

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
    MOST_SLICE_BYTES = 1 << 28,
    MOST_SLICES = 256 /* of a process and those that it was forked from */
};

static uint64_t allowed_size(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    return limit.rlim_cur < FULL_SIZE ? limit.rlim_cur : FULL_SIZE;
}

mcaload_status record_create(arena *memory, record *job, mcaload_error *error)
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
    char self[32] = "";
    if (readlink("/proc/self", self, sizeof self - 1) <= 0)
        return FAIL(error, MCALOAD_ERR_SYSTEM, "cannot record a job without /proc; mount it");
    job->address = text_format(memory, "/proc/%s/fd/%d:%s", self, job->descriptor, name);
    return MCALOAD_OK;
}

void record_close(record *job)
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
           slice->earlier < offset;
}

static record_entries list_slices(arena *memory, record *job)
{
    record_entries entries = {0};
    watch_job header;
    if (pread(job->descriptor, &header, sizeof header, 0) != sizeof header)
        return entries;
    job->overflowed = header.claimed > header.size;
    const uint64_t end = header.claimed < allowed_size() ? header.claimed : allowed_size();
    for (uint64_t offset = WATCH_UNIT; offset < end;) {
        watch_slice slice;
        const bool sound = read_slice(job, offset, &slice);
        if (sound)
            VEC_PUSH(memory, &entries, (record_entry){offset, slice.pid});
        offset += sound ? slice.size : WATCH_UNIT;
    }
    return entries;
}

record_entries record_list(arena *memory, record *job)
{
    record_entries slices = list_slices(memory, job), entries = {0};
    map first_of = {0}; /* from the offset of a slice to the first slice of its process */
    VEC_EACH(one, &slices) {
        watch_slice slice = {0};
        read_slice(job, one->offset, &slice);
        const uint64_t offset = one->offset;
        record_entry *first = map_get(&first_of, &slice.earlier, sizeof slice.earlier);
        if (first && first->pid == one->pid) {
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

static elf_span read_events(arena *memory, const record *job, uint64_t offset, uint64_t end)
{
    const size_t size = end > sizeof(watch_slice) ? end - sizeof(watch_slice) : 0;
    unsigned char *bytes = ARENA_ARRAY(memory, unsigned char, size);
    const ssize_t got =
        bytes ? pread(job->descriptor, bytes, size, (off_t)(offset + sizeof(watch_slice))) : 0;
    return (elf_span){bytes, got > 0 ? (uint64_t)got : 0};
}

trace *record_trace(arena *memory, const record *job, const record_entry *entry)
{
    elf_span parts[MOST_SLICES];
    size_t first = MOST_SLICES;
    bool incomplete = false;
    watch_slice slice;
    uint64_t fork_end = 0;
    long owner = entry->pid;
    for (uint64_t offset = entry->offset; offset && first && read_slice(job, offset, &slice);
         offset = slice.earlier) {
        const uint64_t end = slice.pid == owner ? slice.used : fork_end;
        incomplete |= slice.pid == entry->pid && slice.given_up;
        parts[--first] = read_events(memory, job, offset, end < slice.size ? end : slice.size);
        owner = slice.pid;
        fork_end = slice.earlier_end;
    }
    trace *seen = events_trace(memory, entry->pid, parts + first, MOST_SLICES - first);
    if (seen)
        seen->incomplete |= incomplete;
    return seen;
}
