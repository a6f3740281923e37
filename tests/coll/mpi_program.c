#include "mpi_program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int rank, ranks;
char *program_path;

void check(bool holds, const char *what, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "rank %d, %s:%d: not so: %s\n", rank, file, line, what);
    MPI_Abort(WORLD, 3);
    abort();
}

void check_size(MPI_Comm comm)
{
    int size, sum = 1;
    MPI_Comm_size(comm, &size);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK(sum == size);
}

static void run_scenario(const char *name)
{
    const scenario *const lists[] = {result_scenarios, lifetime_scenarios, resource_scenarios,
                                     error_scenarios, session_scenarios};
    for (size_t i = 0; i < COUNT(lists); i++) {
        for (const scenario *each = lists[i]; each->name; each++) {
            if (!strcmp(each->name, name)) {
                each->run();
                return;
            }
        }
    }
    CHECK(!"there is such a scenario");
}

/* Scenarios that start threads must come first, and those of sessions, which finalize, last. With
 * AS_FORTRAN set, it begins and ends through the names that a Fortran main program would call. */
int main(int argc, char **argv)
{
    const bool as_fortran = getenv("AS_FORTRAN");
    const int needed = argc > 1 && strstr(argv[1], "threads") ? MPI_THREAD_MULTIPLE : 0;
    int provided;
    program_path = argv[0];
    if (argc > 1 && !strcmp(argv[1], "session_before_init"))
        before_init();
    (as_fortran ? PMPI_Init_thread : MPI_Init_thread)(&argc, &argv, needed, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    CHECK(provided >= needed && ranks <= 6);
    for (int i = 1; i < argc; i++)
        run_scenario(argv[i]);
    if (strncmp(argv[argc - 1], "session", strlen("session")) != 0)
        (as_fortran ? PMPI_Finalize : MPI_Finalize)();
    printf("rank %d is done\n", rank);
    return 0;
}
