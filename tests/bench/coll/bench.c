/* Times collectives through the preloaded layer and in the library itself, in
 * alternating batches of one run. Exits with 1 if a ratio of medians misses its target. */
#include <mpi.h>

#include "../../coll/mpi_library.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BATCHES = 41,
    MIB = 1 << 20
};

static double input[MIB / sizeof(double)], output[MIB / sizeof(double)];
static int rank, ranks;

static struct {
    __typeof__(MPI_Barrier) *barrier;
    __typeof__(MPI_Allreduce) *allreduce;
    __typeof__(MPI_Bcast) *bcast;
    __typeof__(MPI_Alltoall) *alltoall;
} own;

static void barrier(bool layer, int bytes, int turn)
{
    (void)bytes, (void)turn;
    (layer ? MPI_Barrier : own.barrier)(MPI_COMM_WORLD);
}

static void allreduce(bool layer, int bytes, int turn)
{
    (void)turn;
    (layer ? MPI_Allreduce : own.allreduce)(input, output, bytes / (int)sizeof(double), MPI_DOUBLE,
                                            MPI_SUM, MPI_COMM_WORLD);
}

/* The same unchanged buffer each time, so a receiver that copies straight from it hits its cache.
 */
static void bcast(bool layer, int bytes, int turn)
{
    (void)turn;
    (layer ? MPI_Bcast : own.bcast)(output, bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
}

/* Each root sends what it has just received, so the data is new to the receivers. */
static void relay(bool layer, int bytes, int turn)
{
    (layer ? MPI_Bcast : own.bcast)(output, bytes, MPI_BYTE, turn % ranks, MPI_COMM_WORLD);
}

static void alltoall(bool layer, int bytes, int turn)
{
    (void)turn;
    (layer ? MPI_Alltoall : own.alltoall)(input, bytes / ranks, MPI_BYTE, output, bytes / ranks,
                                          MPI_BYTE, MPI_COMM_WORLD);
}

typedef struct trial {
    const char *name;
    void (*call)(bool layer, int bytes, int turn);
    int bytes, calls;
    double target; /* 0 if there is none */
} trial;

static const trial trials[] = {
    {"barrier", barrier, 0, 4000, 1.0},
    {"allreduce 8 B", allreduce, 8, 4000, 1.0},
    {"allreduce 16 KiB", allreduce, 16384, 400, 0},
    {"allreduce 1 MiB", allreduce, MIB, 20, 1.25},
    {"bcast 16 KiB", bcast, 16384, 400, 0},
    {"bcast 1 MiB, one root", bcast, MIB, 40, 1.25},
    {"bcast 1 MiB, roots in turn", relay, MIB, 40, 1.25},
    {"alltoall 256 B in all", alltoall, 256, 4000, 0},
    {"alltoall 1 MiB in all", alltoall, MIB, 20, 0},
};

/* Microseconds for one call, on the slowest rank. */
static double time_batch(const trial *what, bool layer)
{
    what->call(layer, what->bytes, ranks - 1);
    own.barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    for (int turn = 0; turn < what->calls; turn++)
        what->call(layer, what->bytes, turn);
    double each = (MPI_Wtime() - start) * 1e6 / what->calls;
    own.allreduce(MPI_IN_PLACE, &each, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return each;
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static bool meets_target(const trial *what)
{
    double ours[BATCHES], theirs[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++) {
        ours[batch] = time_batch(what, true);
        theirs[batch] = time_batch(what, false);
    }
    qsort(ours, BATCHES, sizeof *ours, ascending);
    qsort(theirs, BATCHES, sizeof *theirs, ascending);
    const double ratio = ours[BATCHES / 2] / theirs[BATCHES / 2];
    const bool met = what->target == 0 || ratio <= what->target;
    if (rank)
        return met;
    printf("%-28s %10.3f %10.3f %6.2f", what->name, ours[BATCHES / 2], theirs[BATCHES / 2], ratio);
    if (what->target > 0)
        printf(" %6.2f %s", what->target, met ? "met" : "MISSED");
    putchar('\n');
    return met;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    own.barrier = LIBRARY(Barrier);
    own.allreduce = LIBRARY(Allreduce);
    own.bcast = LIBRARY(Bcast);
    own.alltoall = LIBRARY(Alltoall);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (size_t i = 0; i < sizeof input / sizeof *input; i++)
        input[i] = output[i] = (double)i + rank;
    MPI_Barrier(MPI_COMM_WORLD);
    if (!rank)
        printf("%-28s %10s %10s %6s %6s\n", "", "layer, us", "own, us", "ratio", "target");
    bool all_met = true;
    for (size_t i = 0; i < sizeof trials / sizeof *trials; i++)
        all_met &= meets_target(&trials[i]);
    MPI_Finalize();
    return !all_met;
}
