/* The MPI functions that begin and end what the layer keeps. Each passes the call on to the next
 * definition of its own name, so that a profiler still sees it.
 *
 * Fortran bindings call the PMPI_ names. Those are taken too wherever all ranks must act together,
 * since one job may have main programs in both languages. */
#include "mpi/library.h"
#include "mpi/registry.h"

#include <stdlib.h>

/* Declares `next`, the definition that this one hides. */
#define FIND_NEXT(name)                                                                            \
    static any_function *_Atomic known;                                                            \
    __typeof__(name) *const next = (__typeof__(name) *)library_next(#name, &known)

static void require_matching_library(void)
{
    if (!library_matches())
        exit(EXIT_FAILURE);
}

static int start_after(int code)
{
    if (code == MPI_SUCCESS)
        registry_start();
    return code;
}

#define LIFECYCLE(prefix)                                                                          \
    MCALOAD_API_ int prefix##_Init(int *argc, char ***argv)                                        \
    {                                                                                              \
        FIND_NEXT(prefix##_Init);                                                                  \
        require_matching_library();                                                                \
        return start_after(next(argc, argv));                                                      \
    }                                                                                              \
                                                                                                   \
    MCALOAD_API_ int prefix##_Init_thread(int *argc, char ***argv, int required, int *provided)    \
    {                                                                                              \
        FIND_NEXT(prefix##_Init_thread);                                                           \
        require_matching_library();                                                                \
        return start_after(next(argc, argv, required, provided));                                  \
    }                                                                                              \
                                                                                                   \
    MCALOAD_API_ int prefix##_Comm_free(MPI_Comm *comm)                                            \
    {                                                                                              \
        FIND_NEXT(prefix##_Comm_free);                                                             \
        return registry_free_comm(comm, next);                                                     \
    }                                                                                              \
                                                                                                   \
    MCALOAD_API_ int prefix##_Comm_disconnect(MPI_Comm *comm)                                      \
    {                                                                                              \
        FIND_NEXT(prefix##_Comm_disconnect);                                                       \
        return registry_free_comm(comm, next);                                                     \
    }

LIFECYCLE(MPI)
LIFECYCLE(PMPI)

/* Open MPI 5 has sessions, though it claims only MPI 3.1. */
#ifdef MPI_SESSION_NULL
MCALOAD_API_ int MPI_Session_init(MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session)
{
    FIND_NEXT(MPI_Session_init);
    require_matching_library();
    bindings_note_session();
    return next(info, errhandler, session);
}
#endif

MCALOAD_API_ int MPI_Finalize(void)
{
    FIND_NEXT(MPI_Finalize);
    const int code = next();
    if (code == MPI_SUCCESS)
        registry_close();
    return code;
}
