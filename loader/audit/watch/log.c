#include "audit/watch/log.h"

#include "audit/client.h"
#include "audit/kernel.h"
#include "audit/start.h"
#include "audit/watch/knock.h"

#include <sys/mman.h>

#define MEMFD_PREFIX "/memfd:"

enum {
    MOST_ADDRESS = 128,
    MOST_BYTES = 1 << 28, /* for one process, which may open and close libraries for ever */
    TABLE_SHARE = 4,      /* the forks' table is one part in so many of a slice */
    MOST_PROBES = 256
};

log_process *this_process;
watch_home log_home;

static char path[MOST_ADDRESS], target[MOST_ADDRESS + sizeof MEMFD_PREFIX];
static _Atomic(watch_slice *) current;
static uint64_t reserved_end, claimed_bytes;
static watch_gap shortage; /* why the last slice that was wanted could not be had */

/* Where this process's own events end in the recording. A fork keeps the value that it inherits. */
static _Atomic uint64_t reached;

static void reach(uint64_t offset)
{
    for (uint64_t old = reached; old < offset;)
        atomic_compare_exchange_weak(&reached, &old, offset);
}

static uint64_t place_in(const watch_slice *slice)
{
    const uint64_t offset = reached;
    return offset > slice->offset ? offset - slice->offset : sizeof *slice;
}

/* Checks the link first: on another machine, or once mcaload has gone, it may lead anywhere. */
static long open_recording(uint32_t *outer_pid)
{
    char link_text[sizeof target];
    const long length = KERNEL(readlinkat, AT_FDCWD, path, link_text, sizeof link_text - 1);
    link_text[length > 0 ? length : 0] = '\0';
    return string_after(link_text, target)
               ? KERNEL(openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC)
               : knock_for_recording(string_after(target, MEMFD_PREFIX), outer_pid);
}

static uintptr_t map_part(long recording, uint64_t offset, uint64_t size)
{
    const long start = KERNEL(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, recording, offset);
    return start < 0 ? 0 : (uintptr_t)start;
}

/* Claims `size` bytes of the recording, and returns their offset or 0. */
static uint64_t claim(long recording, uint64_t size)
{
    watch_job *job = (watch_job *)map_part(recording, 0, WATCH_UNIT);
    if (!job)
        return 0;
    const uint64_t offset = job->format == WATCH_FORMAT ? atomic_fetch_add(&job->claimed, size) : 0;
    const bool fits = offset + size <= job->size;
    log_home = job->home;
    KERNEL(munmap, job, WATCH_UNIT);
    return fits ? offset : 0;
}

/* Moves on to a new slice. The earlier one stays mapped, as other threads may be writing to it. */
static watch_gap take_slice(uint64_t bytes)
{
    const uint64_t size = (bytes / (TABLE_SHARE - 1) * TABLE_SHARE / WATCH_UNIT + 1) * WATCH_UNIT;
    if (claimed_bytes + size > MOST_BYTES)
        return WATCH_NO_ROOM;
    const uint32_t pid = (uint32_t)KERNEL(getpid, 0);
    uint32_t outer_pid = pid;
    const long recording = open_recording(&outer_pid);
    if (recording < 0)
        return WATCH_CUT_OFF;
    const uint64_t offset = claim(recording, size);
    watch_slice *slice = offset ? (watch_slice *)map_part(recording, offset, size) : NULL;
    const watch_slice *earlier = current;
    const bool is_first = !earlier || !this_process->owns_slice;
    const struct flock first_byte = {.l_type = F_RDLCK, .l_start = (off_t)offset, .l_len = 1};
    const bool is_locked =
        slice && is_first && KERNEL(fcntl, recording, F_OFD_SETLK, &first_byte) == 0;
    KERNEL(close, recording);
    if (!slice)
        return WATCH_NO_ROOM;
    KERNEL(madvise, slice, size, MADV_DONTDUMP);
    *slice = (watch_slice){.offset = offset,
                           .size = size,
                           .events_end = size - size / TABLE_SHARE,
                           .used = sizeof *slice,
                           .earlier = earlier ? earlier->offset : 0,
                           .fork_place = earlier && is_first ? place_in(earlier) : 0,
                           .pid = pid,
                           .outer_pid = outer_pid,
                           .fate = is_locked ? WATCH_LOCKED : WATCH_KEPT};
    current = slice;
    this_process->owns_slice = true;
    claimed_bytes += size;
    return WATCH_NO_GAP;
}

bool log_open(const char *address)
{
    string_write(path, string_length(address) < MOST_ADDRESS ? address : "");
    char *name = string_cut(path, ':');
    const char *filters = name ? string_cut(name, ':') : NULL;
    char own_filters[STRING_MOST_DIGITS + 1];
    string_write_number(own_filters, (size_t)audit_first_filters());
    if (!string_equal(filters, own_filters) || !(this_process = kernel_map(at_start->page_size)))
        return false;
    string_write(string_write(target, MEMFD_PREFIX), name);
    KERNEL(madvise, this_process, at_start->page_size, MADV_WIPEONFORK);
    return take_slice(WATCH_UNIT) == WATCH_NO_GAP;
}

void log_give_up(watch_gap cause)
{
    watch_slice *slice = atomic_exchange(&current, NULL);
    if (slice)
        *(this_process->owns_slice ? &slice->gap : &slice->forks_gap) = cause;
}

bool log_reserve(size_t bytes)
{
    watch_slice *slice = current;
    if (!slice)
        return false;
    const bool is_free = audit_confinement_now() == AUDIT_FREE;
    /* Before Linux 4.14, and under some emulators, fork wipes nothing. */
    if (is_free && slice->pid != (uint32_t)KERNEL(getpid, 0))
        this_process->owns_slice = false;
    const bool forked = !this_process->owns_slice;
    const uint64_t used = place_in(slice),
                   unwritten = (reserved_end > used ? reserved_end - used : 0) + bytes;
    reserved_end = used + unwritten;
    if (!forked && reserved_end + WATCH_UNIT / 2 <= slice->events_end)
        return false;
    shortage = is_free ? take_slice(unwritten + unwritten / 2 + claimed_bytes / 2 + WATCH_UNIT)
                       : WATCH_CONFINED;
    if (!shortage)
        reserved_end = unwritten;
    /* The owner goes on while its room lasts, since most lazy calls are never made. */
    else if (forked)
        log_give_up(shortage);
    return forked && !shortage;
}

watch_event *log_begin(uint64_t object, size_t size)
{
    watch_slice *slice = current;
    size = (size + 7) & ~(size_t)7;
    if (!slice || !this_process->owns_slice)
        return NULL;
    const uint64_t place = atomic_fetch_add(&slice->used, size);
    if (place + size > slice->events_end) {
        log_give_up(shortage ? shortage : WATCH_NO_ROOM);
        return NULL;
    }
    watch_event *event = (watch_event *)((char *)slice + place);
    event->size = (uint32_t)size;
    event->object = object;
    reach(slice->offset + place + size);
    return event;
}

void log_finish(watch_event *event, watch_kind kind)
{
    if (event)
        atomic_store_explicit(&event->kind, kind, memory_order_release);
}

watch_event *log_begin_text(uint64_t object, size_t size, const char *first, const char *second)
{
    watch_event *event = log_begin(object, size + string_length(first) + string_length(second) + 2);
    if (event)
        string_write(string_write((char *)event + size, first) + 1, second);
    return event;
}

void log_close(uint64_t object, watch_kind kind)
{
    watch_slice *slice = current;
    watch_event *event = log_begin(object, sizeof *event);
    if (slice && event)
        slice->closes++;
    log_finish(event, kind);
}

/* Takes an entry of the forks' table; NULL if another fork has noted the call, or none is free. */
static watch_event *begin_fork_call(watch_slice *slice, uint64_t referrer, uint64_t key)
{
    watch_fork_call *table = (watch_fork_call *)((char *)slice + slice->events_end);
    const uint64_t capacity = (slice->size - slice->events_end) / sizeof *table;
    for (uint64_t probe = 0; probe < MOST_PROBES; probe++) {
        watch_fork_call *entry = &table[((key >> 32) + probe) % capacity];
        uint64_t held = 0;
        if (atomic_compare_exchange_strong(&entry->key, &held, key)) {
            slice->fork_calls++;
            entry->place = place_in(slice);
            entry->call.event.size = sizeof entry->call;
            entry->call.event.object = referrer;
            return &entry->call.event;
        }
        if (held == key)
            return NULL;
    }
    slice->forks_gap = WATCH_NO_ROOM;
    return NULL;
}

void log_call(uint64_t referrer, uint64_t definer, uint64_t symbol, uint64_t value)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    const uint64_t key = (((referrer * odd + definer) * odd + value) * odd + symbol) * odd | 1;
    watch_slice *slice = current;
    watch_call *call =
        (watch_call *)(!slice || this_process->owns_slice ? log_begin(referrer, sizeof *call)
                                                          : begin_fork_call(slice, referrer, key));
    if (!call)
        return;
    call->definer = definer;
    call->symbol = symbol;
    call->value = value;
    log_finish(&call->event, WATCH_CALL);
}

void log_exit(void)
{
    watch_slice *slice = current;
    if (slice && this_process->owns_slice)
        slice->exited = true;
}

void log_shed(void)
{
    watch_slice *slice = current;
    if (slice)
        slice->shed = true;
}
