/* How sm starts up, and what it leaves behind, with ranks that are processes. */
#include "job.h"
#include "reference.h"
#include "support.h"

#include <glob.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RANKS = 8,
    MARK_BYTES = 4096
};

static const char segment_name[] = "/memfd:mcaload-coll-sm";
static int sockets[RANKS][RANKS];

/* Each child's own. */
static mcaload_coll_transport wire;
static mcaload_framework *framework;
static uint64_t dice;
static void (*before_exchange)(void);

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "rank %d: %s\n", wire.rank, what);
    _exit(1);
}

/* Messages fit in a socket's buffer, so sending first cannot block. Each starts with a spare byte,
 * since an empty one would look like the end of the stream. */
static bool exchange(void *data, int to, const void *out, size_t out_bytes, int from, void *in,
                     size_t in_bytes)
{
    (void)data;
    if (before_exchange)
        before_exchange();
    char spare = 0;
    struct iovec sent[] = {{&spare, 1}, {(void *)out, out_bytes}};
    struct iovec received[] = {{&spare, 1}, {in, in_bytes}};
    return (to < 0 || writev(sockets[wire.rank][to], sent, 2) == (ssize_t)out_bytes + 1) &&
           (from < 0 || readv(sockets[wire.rank][from], received, 2) == (ssize_t)in_bytes + 1);
}

static void become_rank(int rank, int ranks, const char *settings, void (*body)(void))
{
    mcaload_error error;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL); /* cmocka's handlers would run the next test in this child */
    alarm(600);
    wire = (mcaload_coll_transport){
        .size = sizeof wire, .rank = rank, .ranks = ranks, .exchange = exchange};
    dice = (uint64_t)getpid();
    require(open_coll(settings, NULL, &framework, &error) == MCALOAD_OK, error.message);
    body();
    mcaload_framework_close(framework);
    _exit(0);
}

/* Gives the wait status of the first rank to end badly, after killing the rest; or 0. */
static int run_processes(int ranks, const char *settings, void (*body)(void))
{
    for (int a = 0; a < ranks; a++) {
        for (int b = 0; b < a; b++) {
            int pair[2];
            assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair), 0);
            sockets[a][b] = pair[0];
            sockets[b][a] = pair[1];
        }
    }
    pid_t children[RANKS];
    for (int rank = 0; rank < ranks; rank++) {
        children[rank] = fork();
        assert_true(children[rank] >= 0);
        if (!children[rank])
            become_rank(rank, ranks, settings, body);
    }
    int first_bad = 0, status;
    for (pid_t ended; (ended = wait(&status)) > 0;) {
        first_bad = first_bad ? first_bad : status;
        for (int rank = 0; rank < ranks; rank++) {
            children[rank] = children[rank] == ended ? 0 : children[rank];
            if (first_bad && children[rank])
                kill(children[rank], SIGKILL);
        }
    }
    for (int link = 0; link < ranks * ranks; link++)
        if (link / ranks != link % ranks)
            close(sockets[link / ranks][link % ranks]);
    return first_bad;
}

static mcaload_coll_comm *join_on(const char *component)
{
    mcaload_coll_comm *comm;
    mcaload_error error;
    require(mcaload_coll_comm_new(framework, &wire, &comm, &error) == MCALOAD_OK, error.message);
    require(!strcmp(mcaload_coll_comm_component(comm, MCALOAD_COLL_ALLREDUCE), component),
            "another component was chosen");
    return comm;
}

static void check_sum(mcaload_coll_comm *comm, uint64_t seed)
{
    const sample data = {MCALOAD_COLL_INT64, MCALOAD_COLL_SUM, 100, seed};
    int64_t values[100];
    fill_input(values, &data, wire.rank);
    mcaload_coll_allreduce(comm, values, values, data.count, data.type, data.op, NULL);
    require(holds_reduction(values, &data, wire.ranks), "the sum is wrong");
}

/* Counts this process's descriptors of the segment, each of which must be private and nameless. */
static int open_segments(void)
{
    glob_t found;
    int count = 0;
    require(!glob("/proc/self/fd/*", 0, NULL, &found), "cannot list descriptors");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char target[128] = "";
        struct stat facts = {0};
        if (readlink(found.gl_pathv[i], target, sizeof target - 1) < 0 ||
            !strstr(target, segment_name))
            continue;
        require(!stat(found.gl_pathv[i], &facts) && (facts.st_mode & 0777) == 0600, "not private");
        require(facts.st_nlink == 0, "the segment has a name");
        count++;
    }
    globfree(&found);
    return count;
}

static bool segment_is_mapped(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    bool mapped = false;
    for (char line[512]; !mapped && fgets(line, sizeof line, maps);)
        mapped = strstr(line, segment_name);
    fclose(maps);
    return mapped;
}

static void dawdle(void)
{
    dice = scramble(dice);
    if (dice % 8 == 0)
        usleep((useconds_t)(dice / 8 % 400));
}

static void start_again_and_again(void)
{
    const char *wanted = getenv("SM_STARTUPS");
    const uint64_t rounds = wanted ? strtoull(wanted, NULL, 10) : 30;
    before_exchange = dawdle;
    for (uint64_t round = 0; round < rounds; round++) {
        mcaload_coll_comm *comm = join_on("sm");
        dawdle();
        check_sum(comm, round);
        require(segment_is_mapped(), "no segment is mapped");
        dawdle();
        mcaload_coll_comm_free(comm);
    }
    require(!open_segments() && !segment_is_mapped(), "a segment outlived its communicator");
}

TEST(eight_ranks_start_up_under_random_delays)
{
    assert_int_equal(run_processes(RANKS, "coll=sm", start_again_and_again), 0);
}

static void die_holding_the_segment(void)
{
    if (!wire.rank && open_segments())
        raise(SIGKILL);
}

static void be_killed_in_start_up(void)
{
    before_exchange = die_holding_the_segment;
    join_on("sm");
}

/* The kernel frees a file with no name when its last user dies. */
TEST(the_segment_is_private_and_nameless_even_during_start_up)
{
    assert_int_equal(run_processes(3, "coll=sm", be_killed_in_start_up), SIGKILL);
}

static void fall_back_for_want_of_descriptors(void)
{
    mcaload_coll_comm_free(join_on("sm"));
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 0;
    if (wire.rank == 2)
        setrlimit(RLIMIT_NOFILE, &limit);
    check_sum(join_on("tuned"), 1);
}

static void fall_back_under_a_file_size_limit(void)
{
    if (!wire.rank)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){65536, 65536});
    check_sum(join_on("tuned"), 1);
    require(!segment_is_mapped(), "the segment stayed");
}

TEST(all_ranks_go_on_without_sm_if_one_cannot_have_the_segment)
{
    /* The limit on messages has tuned loaded while descriptors are still to be had. */
    assert_int_equal(run_processes(4, "coll_sm_max_bytes=1m", fall_back_for_want_of_descriptors),
                     0);
    assert_int_equal(run_processes(4, "", fall_back_under_a_file_size_limit), 0);
}

static void hold_many_communicators(void)
{
    enum {
        FULL = 2,
        SHORT = 3,
        LONG_COUNT = 5000
    };
    mcaload_coll_comm *comms[FULL + SHORT + 1];
    static int64_t values[LONG_COUNT];
    const sample data = {MCALOAD_COLL_INT64, MCALOAD_COLL_SUM, LONG_COUNT, 1};
    for (int i = 0; i <= FULL + SHORT; i++) {
        comms[i] = join_on(i < FULL + SHORT ? "sm" : "tuned");
        fill_input(values, &data, wire.rank);
        mcaload_coll_allreduce(comms[i], values, values, data.count, data.type, data.op, NULL);
        require(holds_reduction(values, &data, wire.ranks), "the sum is wrong");
    }
    /* The ranks now differ in what they hold, and must still agree on the next one's fragments. */
    for (int i = 0; i < (wire.rank ? FULL : FULL + SHORT); i++)
        mcaload_coll_comm_free(comms[i]);
    check_sum(join_on("sm"), 2);
}

/* On 3 ranks a full segment has 3,863k, and one with short fragments 143k. */
TEST(later_communicators_get_short_fragments_and_then_no_segment)
{
    assert_int_equal(run_processes(3, "coll_sm_full_segments=2 coll_sm_total_bytes=8050k",
                                   hold_many_communicators),
                     0);
}

static void take_turns_on_one_core(void)
{
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    for (int core = CPU_SETSIZE - 1; CPU_COUNT(&cores) > 1; core--)
        CPU_CLR(core, &cores);
    sched_setaffinity(0, sizeof cores, &cores);
    mcaload_coll_comm *comm = join_on("sm");
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    for (int round = 0; round < 4; round++) {
        if (round % wire.ranks == wire.rank)
            usleep(100000);
        mcaload_coll_barrier(comm, NULL);
    }
    getrusage(RUSAGE_SELF, &after);
    require(after.ru_nvcsw > before.ru_nvcsw + 2, "it never gave up the core while it waited");
}

TEST(ranks_that_outnumber_the_cores_do_not_spin)
{
    /* Its own two sleeps account for two switches. Spinning, it would make no more. */
    assert_int_equal(run_processes(2, "coll=sm coll_sm_spins=1000g", take_turns_on_one_core), 0);
}

static void make_mark(unsigned char *mark)
{
    for (size_t i = 0; i < MARK_BYTES; i++)
        mark[i] = (unsigned char)scramble(i);
}

/* Rank 1 sees the mark only in the segment: its own copy is wiped before it crashes. */
static void crash_after_a_bcast(void)
{
    static unsigned char mark[MARK_BYTES];
    mcaload_coll_comm *comm = join_on("sm");
    if (!wire.rank)
        make_mark(mark);
    mcaload_coll_bcast(comm, mark, sizeof mark, 0, NULL);
    explicit_bzero(mark, sizeof mark);
    if (wire.rank && !setrlimit(RLIMIT_CORE, &(struct rlimit){1 << 28, 1 << 28}))
        abort();
}

TEST(the_segment_is_in_a_core_file)
{
    const char *pattern = must("cat /proc/sys/kernel/core_pattern");
    if (*SANITIZE)
        skip_without("a build with no sanitizer, which turns core files off");
    if (strpbrk(pattern, "|/@") || !WCOREDUMP(run_processes(2, "coll=sm", crash_after_a_bcast)))
        skip_without("a kernel that writes cores to the working directory");
    glob_t found;
    struct stat facts;
    assert_int_equal(glob("*", 0, NULL, &found), 0);
    assert_int_equal(stat(found.gl_pathv[0], &facts), 0);
    unsigned char mark[MARK_BYTES];
    make_mark(mark);
    assert_non_null(memmem(read_file(found.gl_pathv[0]), (size_t)facts.st_size, mark, sizeof mark));
    globfree(&found);
}
