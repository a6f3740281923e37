/* The MPI functions that begin and end what the layer keeps. Each passes the call on to the next
 * definition of its own name, so that a profiler still sees it. */
#include "mpi/guard.h"
#include "mpi/hidden.h"
#include "mpi/registry.h"

#include <stdlib.h>

/* Open MPI 5 has sessions, though it claims only MPI 3.1. A layer that was built without them still
 * takes MPI_Session_init, with which a program of another library may begin. */
#ifndef MPI_SESSION_NULL
typedef struct unknown_session *MPI_Session;
MCALOAD_API_ int MPI_Session_init(MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session);
MCALOAD_API_ int PMPI_Session_init(MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session);
#endif

static void require_matching_library(void)
{
    if (!guard_passes())
        exit(EXIT_FAILURE);
}

static int start_after(int code)
{
    if (code == MPI_SUCCESS)
        registry_start();
    return code;
}

static int close_after(int code)
{
    if (code == MPI_SUCCESS)
        registry_close();
    return code;
}

#define LIFECYCLE(prefix)                                                                          \
    MCALOAD_API_ int prefix##_Init(int *argc, char ***argv)                                        \
    {                                                                                              \
        require_matching_library();                                                                \
        return start_after(HIDDEN(prefix##_Init)(argc, argv));                                     \
    }                                                                                              \
                                                                                                   \
    MCALOAD_API_ int prefix##_Init_thread(int *argc, char ***argv, int required, int *provided)    \
    {                                                                                              \
        require_matching_library();                                                                \
        return start_after(HIDDEN(prefix##_Init_thread)(argc, argv, required, provided));          \
    }                                                                                              \
                                                                                                   \
    MCALOAD_API_ int prefix##_Session_init(MPI_Info info, MPI_Errhandler errhandler,               \
                                           MPI_Session *session)                                   \
    {                                                                                              \
        require_matching_library();                                                                \
        if (!HIDDEN(prefix##_Session_init))                                                        \
            return MPI_ERR_UNSUPPORTED_OPERATION;                                                  \
        bindings_note_session();                                                                   \
        return HIDDEN(prefix##_Session_init)(info, errhandler, session);                           \
    }                                                                                              \
                                                                                                   \
    MCALOAD_API_ int prefix##_Comm_free(MPI_Comm *comm)                                            \
    {                                                                                              \
        return registry_free_comm(comm, HIDDEN(prefix##_Comm_free));                               \
    }                                                                                              \
                                                                                                   \
    MCALOAD_API_ int prefix##_Comm_disconnect(MPI_Comm *comm)                                      \
    {                                                                                              \
        return registry_free_comm(comm, HIDDEN(prefix##_Comm_disconnect));                         \
    }                                                                                              \
                                                                                                   \
    MCALOAD_API_ int prefix##_Finalize(void)                                                       \
    {                                                                                              \
        return close_after(HIDDEN(prefix##_Finalize)());                                           \
    }

LIFECYCLE(MPI)
LIFECYCLE(PMPI)

#ifdef MPI_SESSION_NULL
#define CREATE_FROM_GROUP(prefix)                                                                  \
    MCALOAD_API_ int prefix##_Comm_create_from_group(MPI_Group group, const char *stringtag,       \
                                                     MPI_Info info, MPI_Errhandler errhandler,     \
                                                     MPI_Comm *newcomm)                            \
    {                                                                                              \
        const int code =                                                                           \
            HIDDEN(prefix##_Comm_create_from_group)(group, stringtag, info, errhandler, newcomm);  \
        if (code == MPI_SUCCESS)                                                                   \
            registry_note_session_comm(*newcomm);                                                  \
        return code;                                                                               \
    }

CREATE_FROM_GROUP(MPI)
CREATE_FROM_GROUP(PMPI)
#endif
