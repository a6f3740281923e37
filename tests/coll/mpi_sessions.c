/* Scenarios with sessions. Each calls MPI_Finalize itself. */
#include "mpi_program.h"

#include <stddef.h>

#ifdef MPI_SESSION_NULL
static MPI_Session own;
static MPI_Comm comm;

static void open_session(void)
{
    MPI_Group group;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &own);
    MPI_Group_from_session_pset(own, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Comm_rank(comm, &rank);
}

static void close_session(void)
{
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&own);
}
#else
static MPI_Comm comm;

static void open_session(void)
{
    CHECK(!"the library has sessions");
}

static void close_session(void)
{
}
#endif

/* A session's communicator is used on both sides of MPI_Finalize. */
static void session(void)
{
    MPI_Comm copy;
    open_session();
    check_size(comm);
    check_size(WORLD);
    MPI_Finalize();
    check_size(comm);
    MPI_Comm_dup(comm, &copy);
    check_size(copy);
    MPI_Comm_free(&copy);
    close_session();
}

/* The first collectives come before MPI_Finalize on rank 0, and after it on the others. */
static void session_across_finalize(void)
{
    MPI_Comm copy;
    open_session();
    MPI_Comm_dup(comm, &copy);
    if (rank)
        MPI_Finalize();
    check_size(comm);
    check_size(copy);
    if (!rank)
        MPI_Finalize();
    MPI_Comm_free(&copy);
    close_session();
}

/* A collective comes before MPI_Init on rank 0, and after it on the others. */
void before_init(void)
{
    open_session();
    if (!rank)
        check_size(comm);
}

static void session_before_init(void)
{
    if (rank)
        check_size(comm);
    check_size(WORLD);
    MPI_Finalize();
    close_session();
}

const scenario session_scenarios[] = {{"session", session},
                                      {"session_across_finalize", session_across_finalize},
                                      {"session_before_init", session_before_init},
                                      {NULL, NULL}};
