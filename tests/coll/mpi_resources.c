/* Scenarios about what communicators cost. */
#include "mpi_program.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct usage {
    long mapped_kib, resident_kib, descriptors, threads;
} usage;

static long count_files(const char *pattern)
{
    glob_t found;
    CHECK(!glob(pattern, 0, NULL, &found));
    const long count = (long)found.gl_pathc;
    globfree(&found);
    return count;
}

static usage measure(void)
{
    char text[128] = "", *rest;
    FILE *pages = fopen("/proc/self/statm", "re");
    CHECK(pages && fgets(text, sizeof text, pages));
    fclose(pages);
    const long page_kib = sysconf(_SC_PAGESIZE) / 1024, mapped = strtol(text, &rest, 10);
    return (usage){.mapped_kib = mapped * page_kib,
                   .resident_kib = strtol(rest, NULL, 10) * page_kib,
                   .descriptors = count_files("/proc/self/fd/*"),
                   .threads = count_files("/proc/self/task/*")};
}

static usage growth_since(const usage *before)
{
    const usage now = measure();
    const usage growth = {now.mapped_kib - before->mapped_kib,
                          now.resident_kib - before->resident_kib,
                          now.descriptors - before->descriptors, now.threads - before->threads};
    printf("rank %d grew by %ld KiB mapped, %ld KiB resident, %ld descriptors and %ld threads\n",
           rank, growth.mapped_kib, growth.resident_kib, growth.descriptors, growth.threads);
    return growth;
}

/* Its ranks are the world's, or those reversed. */
static MPI_Comm make_and_use(int turn)
{
    static int values[1000];
    MPI_Comm comm;
    MPI_Comm_split(WORLD, 0, turn % 2 ? -rank : rank, &comm);
    for (size_t i = 0; i < COUNT(values); i++)
        values[i] = turn;
    MPI_Allreduce(MPI_IN_PLACE, values, COUNT(values), MPI_INT, MPI_SUM, comm);
    CHECK(values[COUNT(values) - 1] == turn * ranks);
    return comm;
}

static void make_and_free(int count)
{
    for (int turn = 0; turn < count; turn++) {
        MPI_Comm comm = make_and_use(turn);
        MPI_Comm_free(&comm);
    }
}

/* The first few hundred fill the libraries' pools. */
static void churn(void)
{
    make_and_free(300);
    const usage before = measure();
    make_and_free(1000);
    const usage growth = growth_since(&before);
    CHECK(growth.mapped_kib < 256 && growth.resident_kib < 256);
    CHECK(!growth.descriptors && !growth.threads);
}

/* So many that MPICH has no room for a private copy of each. */
static void crowd(void)
{
    enum {
        LIVE = 1500,
        MOST_KIB_EACH = 110
    };
    make_and_free(2);
    const usage before = measure();
    for (int turn = 0; turn < LIVE; turn++)
        make_and_use(turn);
    const usage growth = growth_since(&before);
    CHECK(growth.mapped_kib / LIVE < MOST_KIB_EACH && !growth.descriptors && !growth.threads);
}

/* Ten communicators in turn, with two orders of ranks. */
static void succession(void)
{
    make_and_free(10);
}

/* Ranks free six alike in opposite orders, and then make six more. */
static void opposite_orders(void)
{
    MPI_Comm comms[6];
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT(comms); i++)
            comms[i] = make_and_use(0);
        for (size_t i = 0; i < COUNT(comms); i++)
            MPI_Comm_free(&comms[rank ? i : COUNT(comms) - 1 - i]);
    }
}

/* The root's first bcast is never received, and the next communicator must not get its data. */
static void left_over(void)
{
    for (int turn = 0; turn < 2; turn++) {
        MPI_Comm comm = make_and_use(0);
        int value = rank ? -1 : turn;
        if (turn || !rank)
            MPI_Bcast(&value, 1, MPI_INT, 0, comm);
        CHECK(!turn || value == turn);
        MPI_Comm_free(&comm);
    }
}

static void count_unmap(int event, void *details, void *count)
{
    (void)event, (void)details;
    ++*(int *)count;
}

/* The MPI library's UCX must hear of every unmap, or it would go on using registered memory that
 * is gone. This asks the copy that the library's own plugin is linked with. */
static void unmaps(void)
{
    enum {
        UNMAPPED_EVENT = 1 << 17,
        ROUNDS = 5,
        BYTES = 1 << 20
    };
    static int heard;
    void *ucm = dlopen("libucm.so.0", RTLD_LAZY | RTLD_NOLOAD);
    CHECK(ucm != NULL);
    int (*listen)(int, int, void (*)(int, void *, void *), void *) =
        dlsym(ucm, "ucm_set_event_handler");
    CHECK(listen && !listen(UNMAPPED_EVENT, 0, count_unmap, &heard));
    for (int round = 0; round < ROUNDS; round++) {
        check_size(WORLD);
        void *pages = mmap(NULL, BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        const int before = heard;
        CHECK(!munmap(pages, BYTES) && heard > before);
    }
}

const scenario resource_scenarios[] = {{"churn", churn},
                                       {"crowd", crowd},
                                       {"succession", succession},
                                       {"opposite_orders", opposite_orders},
                                       {"left_over", left_over},
                                       {"unmaps", unmaps},
                                       {NULL, NULL}};
