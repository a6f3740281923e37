/* Times collectives through the preloaded layer and in the library itself, in alternating batches
 * of one run. Each argument is a trial, as WORK:BYTES, and gets a line with the argument, the two
 * median times of a call in microseconds, and the two mean numbers of its bytes on the link `wire`.
 */
#include <mpi.h>

#include "../../coll/mpi_library.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define FUNCTIONS(X)                                                                               \
    X(Barrier)                                                                                     \
    X(Allreduce) X(Reduce) X(Bcast) X(Allgather) X(Alltoall) X(Gather) X(Scatter) X(Comm_free)
#define MEMBER(name) __typeof__(MPI_##name) *(name);
#define OF_LAYER(name) MPI_##name,
#define OF_LIBRARY(name) LIBRARY(name),

enum {
    BATCHES = 15,
    LEAST_CALLS = 8,
    BATCH_MICROSECONDS = 3000
};

typedef struct side {
    FUNCTIONS(MEMBER)
} side;

static side layer = {FUNCTIONS(OF_LAYER)}, library;
static char *input, *output;
static int rank, ranks;

/* Writes the input anew, as a program would, so that no reader still has it in its cache. */
static char *fresh(int blocks, int bytes)
{
    static unsigned turn;
    return memset(input, (int)(1 + turn++ % 63), (size_t)blocks * (size_t)bytes);
}

static void barrier(const side *mpi, int bytes)
{
    (void)bytes;
    mpi->Barrier(WORLD);
}

static void allreduce(const side *mpi, int bytes)
{
    mpi->Allreduce(fresh(1, bytes), output, bytes / 8, MPI_DOUBLE, MPI_SUM, WORLD);
}

static void reduce(const side *mpi, int bytes)
{
    mpi->Reduce(fresh(1, bytes), output, bytes / 8, MPI_DOUBLE, MPI_SUM, 0, WORLD);
}

static void bcast(const side *mpi, int bytes)
{
    mpi->Bcast(fresh(!rank, bytes), bytes, MPI_BYTE, 0, WORLD);
}

static void allgather(const side *mpi, int bytes)
{
    mpi->Allgather(fresh(1, bytes), bytes, MPI_BYTE, output, bytes, MPI_BYTE, WORLD);
}

static void alltoall(const side *mpi, int bytes)
{
    mpi->Alltoall(fresh(ranks, bytes), bytes, MPI_BYTE, output, bytes, MPI_BYTE, WORLD);
}

static void gather(const side *mpi, int bytes)
{
    mpi->Gather(fresh(1, bytes), bytes, MPI_BYTE, output, bytes, MPI_BYTE, 0, WORLD);
}

static void scatter(const side *mpi, int bytes)
{
    mpi->Scatter(fresh(rank ? 0 : ranks, bytes), bytes, MPI_BYTE, output, bytes, MPI_BYTE, 0,
                 WORLD);
}

static void duplicate(const side *mpi, int bytes)
{
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    mpi->Allreduce(fresh(1, bytes), output, bytes / 8, MPI_DOUBLE, MPI_SUM, copy);
    mpi->Comm_free(&copy);
}

typedef void work_fn(const side *mpi, int bytes);
static const struct {
    const char *name;
    work_fn *run;
} works[] = {{"barrier:", barrier}, {"allreduce:", allreduce}, {"reduce:", reduce},
             {"bcast:", bcast},     {"allgather:", allgather}, {"alltoall:", alltoall},
             {"gather:", gather},   {"scatter:", scatter},     {"duplicate:", duplicate}};

/* Both directions, with headers and acknowledgements. 0 where there is no such link. */
static double bytes_on_wire(void)
{
    enum {
        SENT_COLUMN = 8
    };
    double bytes = 0;
    FILE *links = rank ? NULL : fopen("/proc/self/net/dev", "re");
    for (char line[512]; links && fgets(line, sizeof line, links);) {
        char *rest = strstr(line, " wire:");
        for (int column = 0; rest && column <= SENT_COLUMN; column++) {
            const double number = strtod(column ? rest : strchr(rest, ':') + 1, &rest);
            bytes += column % SENT_COLUMN ? 0 : number;
        }
    }
    if (links)
        fclose(links);
    return bytes;
}

/* Gives the microseconds of one call on the slowest rank, and adds its bytes to `wire`. */
static double time_batch(work_fn *work, const side *mpi, int bytes, int calls, double *wire)
{
    work(mpi, bytes);
    library.Barrier(WORLD);
    const double before = bytes_on_wire();
    library.Barrier(WORLD);
    const double start = MPI_Wtime();
    for (int call = 0; call < calls; call++)
        work(mpi, bytes);
    double each = (MPI_Wtime() - start) * 1e6 / calls;
    library.Allreduce(MPI_IN_PLACE, &each, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    *wire += (bytes_on_wire() - before) / calls;
    return each;
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void measure(const char *trial, work_fn *work, int bytes)
{
    double times[2][BATCHES], wire[2] = {0}, unused = 0;
    input = calloc((size_t)ranks, (size_t)bytes + 1);
    output = calloc((size_t)ranks, (size_t)bytes + 1);
    if (!input || !output)
        abort();
    int calls = LEAST_CALLS;
    while (calls * time_batch(work, &library, bytes, calls, &unused) < BATCH_MICROSECONDS)
        calls *= 2;
    for (int batch = 0; batch < BATCHES; batch++)
        for (int i = 0; i < 2; i++)
            times[i][batch] = time_batch(work, i ? &library : &layer, bytes, calls, &wire[i]);
    for (int i = 0; i < 2; i++)
        qsort(times[i], BATCHES, sizeof(double), ascending);
    if (!rank)
        printf("%s %.3f %.3f %.0f %.0f\n", trial, times[0][BATCHES / 2], times[1][BATCHES / 2],
               wire[0] / BATCHES, wire[1] / BATCHES);
    free(input);
    free(output);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    library = (side){FUNCTIONS(OF_LIBRARY)};
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    for (char **trial = argv + 1; *trial; trial++) {
        size_t row = 0;
        while (strncmp(*trial, works[row].name, strlen(works[row].name)) != 0) {
            if (++row == sizeof works / sizeof *works) {
                fprintf(stderr, "%s is not a trial; write one as allreduce:1024\n", *trial);
                MPI_Abort(WORLD, 2);
                return 2;
            }
        }
        measure(*trial, works[row].run, (int)strtol(strchr(*trial, ':') + 1, NULL, 10));
    }
    return MPI_Finalize();
}
