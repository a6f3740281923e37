#include "mpi/attendance.h"

#include <mpi.h>

#include "base/message.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    PATIENCE_SECONDS = 5,
    MOST_RANKS = 4096, /* rank 0 asks for each in turn, and launchers search a list */
    NAME_BYTES = 200,
    MICROSECONDS_PER_RANK = 200,
    LONGEST_PAUSE_MICROSECONDS = 200000
};

/* Each rank publishes its number, and rank 0 then the verdict. A rank that gives up publishes
 * `leaving` and then looks for `closing`; rank 0 does the reverse. So one always sees the other,
 * and nobody leaves a job that is then found complete. */
static const char verdict[] = "verdict", leaving[] = "leaving", closing[] = "closing";

/* Open MPI's jobs may share one name service. */
static void qualify(const char *word, char name[NAME_BYTES])
{
    const char *job = getenv("PMIX_NAMESPACE");
    (void)snprintf(name, NAME_BYTES, "mcaload-%.150s-%s", job ? job : "job", word);
}

static bool look_up(const char *word, bool *value)
{
    char name[NAME_BYTES], text[MPI_MAX_PORT_NAME] = "";
    qualify(word, name);
    const bool found = PMPI_Lookup_name(name, MPI_INFO_NULL, text) == MPI_SUCCESS;
    if (value)
        *value = !strcmp(text, "yes");
    return found;
}

/* Hydra refuses a name that is there already. */
static bool publish(const char *word, bool value)
{
    char name[NAME_BYTES];
    qualify(word, name);
    return PMPI_Publish_name(name, MPI_INFO_NULL, value ? "yes" : "no") == MPI_SUCCESS ||
           look_up(word, NULL);
}

/* Looks after each of ever longer pauses, the first of which is `pause` microseconds. */
static bool await(const char *word, long pause, double seconds, bool *value)
{
    const double deadline = PMPI_Wtime() + seconds;
    while (!look_up(word, value)) {
        if (PMPI_Wtime() > deadline)
            return false;
        pause = pause < LONGEST_PAUSE_MICROSECONDS ? pause : LONGEST_PAUSE_MICROSECONDS;
        nanosleep(&(const struct timespec){.tv_nsec = pause * 1000}, NULL);
        pause += pause / 2;
    }
    return true;
}

static void blame(int absent, mcaload_error *reason)
{
    compose(reason,
            "rank %d has no layer, or passed MPI_Init over %d seconds after another; preload "
            "libmcaload-mpi.so on every rank",
            absent, PATIENCE_SECONDS);
}

static bool call_the_roll(int ranks, mcaload_error *reason)
{
    int next = 1;
    for (; next < ranks; next++) {
        char number[16];
        (void)snprintf(number, sizeof number, "%d", next);
        if (!await(number, MICROSECONDS_PER_RANK, PATIENCE_SECONDS, NULL))
            break;
    }
    publish(closing, true);
    bool full = next == ranks && !look_up(leaving, NULL);
    publish(verdict, full);
    look_up(verdict, &full); /* a spawned job under Hydra gets its parent's */
    if (next < ranks)
        blame(next, reason);
    return full;
}

static bool await_verdict(int ranks, mcaload_error *reason)
{
    const long pause = (long)ranks * MICROSECONDS_PER_RANK;
    bool full = false;
    if (await(verdict, pause, PATIENCE_SECONDS + ranks * 1e-3, &full))
        return full;
    if (!look_up("0", NULL) && !look_up(leaving, NULL))
        blame(0, reason);
    publish(leaving, true);
    while (look_up(closing, NULL) && !await(verdict, pause, PATIENCE_SECONDS, &full))
        continue;
    return full;
}

/* A missing name is an error, which MPI 3 raises on MPI_COMM_WORLD and MPI 4 on MPI_COMM_SELF.
 * MPICH up to 5 uses the first until the second is given a handler, which cannot be undone. Other
 * launchers than the libraries' own may have no name service, and libraries then complain. */
#ifdef OPEN_MPI
static const bool may_raise_on_self = true;

static bool can_ask(void)
{
    return getenv("OMPI_COMM_WORLD_SIZE") != NULL;
}
#else
static const bool may_raise_on_self = false;

static bool can_ask(void)
{
    static const char start[] = "MPICH Version:";
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    PMPI_Get_library_version(version, &length);
    return getenv("MPI_LOCALNRANKS") && !strncmp(version, start, sizeof start - 1) &&
           strtol(version + sizeof start - 1, NULL, 10) <= 5;
}
#endif

static MPI_Errhandler let_errors_return(MPI_Comm comm)
{
    MPI_Errhandler before;
    PMPI_Comm_get_errhandler(comm, &before);
    PMPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    return before;
}

static void restore_handler(MPI_Comm comm, MPI_Errhandler before)
{
    PMPI_Comm_set_errhandler(comm, before);
    PMPI_Errhandler_free(&before);
}

bool attendance_is_full(mcaload_error *reason)
{
    int rank = 0, ranks = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    *reason->message = '\0';
    if (ranks == 1 || ranks > MOST_RANKS || !can_ask())
        return true;
    MPI_Errhandler of_world = let_errors_return(MPI_COMM_WORLD);
    MPI_Errhandler of_self =
        may_raise_on_self ? let_errors_return(MPI_COMM_SELF) : MPI_ERRHANDLER_NULL;
    char number[16];
    (void)snprintf(number, sizeof number, "%d", rank);
    const bool full = !publish(number, true) ||
                      (rank ? await_verdict(ranks, reason) : call_the_roll(ranks, reason));
    if (may_raise_on_self)
        restore_handler(MPI_COMM_SELF, of_self);
    restore_handler(MPI_COMM_WORLD, of_world);
    return full;
}
