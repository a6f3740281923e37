#include "sm/segment.h"

#include "common/trees.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    HEADER_BYTES = 4096,
    CORE_WORDS = CPU_SETSIZE / 64
};

typedef struct segment_header {
    uint64_t stamp;
    atomic_int borrowers;
    _Atomic uint64_t cores[CORE_WORDS];
} segment_header;

/* What rank 0 tells the others once the segment is complete. */
typedef struct invitation {
    int64_t process, descriptor; /* the descriptor is negative if there is no segment */
    uint64_t device, inode, stamp;
    segment_header *address;
} invitation;

static atomic_size_t mapped_count, mapped_total;

segment_usage segment_usage_now(void)
{
    return (segment_usage){atomic_load(&mapped_count), atomic_load(&mapped_total)};
}

static mcaload_result fail_with_errno(mcaload_reason *reason, const char *action)
{
    char buffer[96];
    return mcaload_fail(reason, "cannot %s the shared segment: %s", action,
                        strerror_r(errno, buffer, sizeof buffer));
}

static mcaload_result map(segment *shared, int descriptor, mcaload_reason *reason)
{
    void *start =
        mmap(NULL, shared->mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (start == MAP_FAILED)
        return fail_with_errno(reason, "map");
    shared->header = start;
    atomic_fetch_add(&mapped_count, 1);
    atomic_fetch_add(&mapped_total, shared->mapped_bytes);
    return MCALOAD_ACCEPT;
}

static void borrow(segment *shared, segment_header *header)
{
    shared->header = header;
    shared->borrowed = true;
    atomic_fetch_add(&header->borrowers, 1);
}

static mcaload_result fill(segment *shared, int descriptor, invitation *card,
                           mcaload_reason *reason)
{
    struct stat facts;
    if (fchmod(descriptor, S_IRUSR | S_IWUSR) ||
        ftruncate(descriptor, (off_t)shared->mapped_bytes) ||
        fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) ||
        fstat(descriptor, &facts))
        return fail_with_errno(reason, "size");
    if (map(shared, descriptor, reason) != MCALOAD_ACCEPT)
        return MCALOAD_FAIL;
    borrow(shared, shared->header);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    shared->header->stamp = (uint64_t)now.tv_sec << 30 | (uint64_t)now.tv_nsec;
    *card = (invitation){
        getpid(), descriptor, facts.st_dev, facts.st_ino, shared->header->stamp, shared->header};
    return MCALOAD_ACCEPT;
}

static mcaload_result create(segment *shared, invitation *card, mcaload_reason *reason)
{
    /* Going over this limit is a fatal signal, not an error. */
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < shared->mapped_bytes)
        return mcaload_fail(reason, "the shared segment needs %zu bytes; raise `ulimit -f`",
                            shared->mapped_bytes);
    const int descriptor = memfd_create("mcaload-coll-sm", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (descriptor < 0)
        return fail_with_errno(reason, "create");
    const mcaload_result result = fill(shared, descriptor, card, reason);
    if (result != MCALOAD_ACCEPT)
        close(descriptor);
    return result;
}

static bool is_invited_file(const struct stat *facts, const invitation *card)
{
    return facts->st_dev == card->device && facts->st_ino == card->inode;
}

/* Ranks in containers of their own share a node but not /proc, where the path may then name some
 * other file. So it is examined before it is opened. */
static mcaload_result attach(segment *shared, const invitation *card, mcaload_reason *reason)
{
    char path[64];
    struct stat facts;
    (void)snprintf(path, sizeof path, "/proc/%" PRId64 "/fd/%" PRId64, card->process,
                   card->descriptor);
    if (stat(path, &facts) || !is_invited_file(&facts, card) ||
        (size_t)facts.st_size != shared->mapped_bytes)
        return mcaload_decline(reason,
                               "cannot see rank 0's segment at %s; ranks must have one user and "
                               "one PID namespace, and be dumpable",
                               path);
    const int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return fail_with_errno(reason, "open");
    const mcaload_result result = map(shared, descriptor, reason);
    close(descriptor);
    if (result == MCALOAD_ACCEPT && shared->header->stamp != card->stamp)
        return mcaload_decline(reason, "%s is not rank 0's segment; is rank 0 on this node?", path);
    return result;
}

/* Threads use rank 0's own mapping: it is dumped once, and race detectors can follow it. */
static mcaload_result follow(segment *shared, const invitation *card, mcaload_reason *reason)
{
    struct stat facts;
    if (card->descriptor < 0)
        return mcaload_decline(reason, "rank 0 has no shared segment");
    if (card->process != getpid() || fstat((int)card->descriptor, &facts) ||
        !is_invited_file(&facts, card))
        return attach(shared, card, reason);
    borrow(shared, card->address);
    return MCALOAD_ACCEPT;
}

/* Launchers bind each rank to a core of its own, so only the union says how many there are. */
static void add_own_cores(segment_header *header)
{
    cpu_set_t allowed;
    const bool known = !sched_getaffinity(0, sizeof allowed, &allowed);
    for (size_t word = 0; word < CORE_WORDS; word++) {
        uint64_t bits = known ? 0 : UINT64_MAX;
        for (size_t bit = 0; known && bit < 64; bit++)
            bits |= (uint64_t)(CPU_ISSET(word * 64 + bit, &allowed) != 0) << bit;
        if (bits)
            atomic_fetch_or(&header->cores[word], bits);
    }
}

mcaload_result segment_join(segment *shared, const team *all, size_t bytes)
{
    *shared = (segment){.mapped_bytes = HEADER_BYTES + bytes};
    invitation card = {.descriptor = -1};
    mcaload_result result = all->self ? MCALOAD_ACCEPT : create(shared, &card, all->reason);
    bool connected = binomial_bcast(all, &card, sizeof card, 0);
    if (connected && all->self)
        result = follow(shared, &card, all->reason);
    if (connected && result == MCALOAD_ACCEPT)
        add_own_cores(shared->header);

    /* Rank 0's descriptor is the only way in, so it stays open until all have tried it. */
    connected = connected && dissemination_barrier(all);
    if (!all->self && card.descriptor >= 0)
        close((int)card.descriptor);
    if (!connected || result != MCALOAD_ACCEPT)
        return connected ? result : MCALOAD_FAIL;
    for (size_t word = 0; word < CORE_WORDS; word++)
        shared->cores += __builtin_popcountll(atomic_load(&shared->header->cores[word]));
    shared->memory = (char *)shared->header + HEADER_BYTES;
    return MCALOAD_ACCEPT;
}

void segment_leave(segment *shared)
{
    if (!shared->header ||
        (shared->borrowed && atomic_fetch_sub(&shared->header->borrowers, 1) > 1))
        return;
    munmap(shared->header, shared->mapped_bytes);
    atomic_fetch_sub(&mapped_count, 1);
    atomic_fetch_sub(&mapped_total, shared->mapped_bytes);
}
