/* An ordinary MPI program, which knows nothing of mcaload. Its arguments name the scenarios to run,
 * each of which aborts the job if something is wrong. */
#ifndef TESTS_COLL_MPI_PROGRAM_H
#define TESTS_COLL_MPI_PROGRAM_H

#include <mpi.h>

#include <stdbool.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define WORLD MPI_COMM_WORLD
#define CHECK(holds) check(holds, #holds, __FILE__, __LINE__)

typedef struct scenario {
    const char *name; /* NULL ends a list */
    void (*run)(void);
} scenario;

extern const scenario result_scenarios[], lifetime_scenarios[], resource_scenarios[],
    error_scenarios[], session_scenarios[];
extern int rank, ranks;
extern char *program_path;

void check(bool holds, const char *what, const char *file, int line);

/* The part of the scenario "session_before_init" that comes before MPI_Init. */
void before_init(void);

/* Counts the ranks with an allreduce. */
void check_size(MPI_Comm comm);

#endif
