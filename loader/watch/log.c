#include "watch/log.h"

#include "pin/bytes.h"
#include "watch/kernel.h"

#include <fcntl.h>
#include <sys/mman.h>

enum {
    MOST_ADDRESS = 128,
    MOST_BYTES = 1 << 28 /* for one process, which may open and close libraries for ever */
};

static char path[MOST_ADDRESS], target[MOST_ADDRESS + sizeof "/memfd:"];
static _Atomic(watch_slice *) current;
static uint64_t current_offset, promised, taken;

/* On another machine, or once mcaload has gone, the path may lead to an unrelated file. */
static long open_record(void)
{
    char seen[sizeof target];
    const long length = KERNEL(readlinkat, AT_FDCWD, path, seen, sizeof seen - 1);
    seen[length > 0 ? length : 0] = '\0';
    return pin_string_after(seen, target) ? KERNEL(openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -1;
}

static uintptr_t map_part(long record, uint64_t offset, uint64_t size)
{
    const long start = KERNEL(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, record, offset);
    return start < 0 ? 0 : (uintptr_t)start;
}

/* The offset of the room, or 0. */
static uint64_t claim(long record, uint64_t size)
{
    watch_job *job = (watch_job *)map_part(record, 0, WATCH_UNIT);
    if (!job)
        return 0;
    const uint64_t offset = job->format == WATCH_FORMAT ? atomic_fetch_add(&job->claimed, size) : 0;
    const bool fits = offset + size <= job->size;
    KERNEL(munmap, job, WATCH_UNIT);
    return fits ? offset : 0;
}

/* The earlier slice stays mapped, since other threads may be writing to it. */
static bool take_slice(uint64_t bytes)
{
    const uint64_t size = (bytes / WATCH_UNIT + 1) * WATCH_UNIT;
    const long record = taken + size <= MOST_BYTES ? open_record() : -1;
    if (record < 0)
        return false;
    const uint64_t offset = claim(record, size);
    watch_slice *slice = offset ? (watch_slice *)map_part(record, offset, size) : NULL;
    KERNEL(close, record);
    if (!slice)
        return false;
    KERNEL(madvise, slice, size, MADV_DONTDUMP);
    slice->size = size;
    slice->used = sizeof *slice;
    slice->pid = (uint32_t)KERNEL(getpid, 0);
    slice->earlier = current_offset;
    slice->earlier_end = current ? current->used : 0;
    current = slice;
    current_offset = offset;
    taken += size;
    return true;
}

bool log_open(const char *address)
{
    size_t split = 0;
    while (address[split] && address[split] != ':')
        split++;
    if (!address[split] || pin_string_length(address) >= MOST_ADDRESS)
        return false;
    pin_string_write(path, address);
    path[split] = '\0';
    pin_string_write(pin_string_write(target, "/memfd"), address + split);
    return take_slice(WATCH_UNIT);
}

void log_reserve(size_t bytes)
{
    watch_slice *slice = current;
    if (!slice)
        return;
    const uint64_t used = slice->used, owed = promised > used ? promised - used : 0;
    const bool ours = slice->pid == (uint32_t)KERNEL(getpid, 0);
    promised = used + owed + bytes;
    if (ours && promised + WATCH_UNIT / 2 <= slice->size)
        return;
    promised = owed + bytes;
    if (take_slice(promised + promised / 2 + taken / 2 + WATCH_UNIT))
        return;
    slice->given_up = 1;
    current = NULL;
}

watch_event *log_begin(uint64_t object, size_t size)
{
    watch_slice *slice = current;
    size = (size + 7) & ~(size_t)7;
    if (!slice || size > MOST_BYTES)
        return NULL;
    const uint64_t offset = atomic_fetch_add(&slice->used, size);
    if (offset + size > slice->size)
        return NULL;
    watch_event *event = (watch_event *)((char *)slice + offset);
    event->size = (uint32_t)size;
    event->object = object;
    return event;
}

void log_finish(watch_event *event, watch_kind kind)
{
    if (event)
        atomic_store_explicit(&event->kind, kind, memory_order_release);
}

watch_event *log_begin_text(uint64_t object, size_t size, const char *first, const char *second)
{
    watch_event *event =
        log_begin(object, size + pin_string_length(first) + pin_string_length(second) + 2);
    if (event)
        pin_string_write(pin_string_write((char *)event + size, first) + 1, second);
    return event;
}
