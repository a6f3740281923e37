#include "mpi/guard.h"

#include <mpi.h>

#include "base/message.h"

#include <dlfcn.h>
#include <string.h>

/* Every MPI library defines this, and no profiler or serial stub does. */
static const char landmark[] = "PMPI_Comm_remote_group";

typedef enum handle_kind {
    HANDLES_OF_MPICH,    /* integers */
    HANDLES_OF_OPEN_MPI, /* addresses of exported objects, whatever a derivative calls itself */
    HANDLES_OF_STANDARD_ABI
} handle_kind;

#if defined(MPI_ABI_VERSION) && MPI_ABI_VERSION > 0
static const handle_kind built_for = HANDLES_OF_STANDARD_ABI;
#elif defined(OPEN_MPI)
static const handle_kind built_for = HANDLES_OF_OPEN_MPI;
#else
static const handle_kind built_for = HANDLES_OF_MPICH;
#endif

/* Looks in the loaded file at `path`, and then in what that needs. */
static any_function *function_from(const char *path, const char *name)
{
    void *file = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!file)
        return NULL;
    any_function *found = files_function(file, name);
    dlclose(file);
    return found;
}

static const char *linked_library(void)
{
    const char *layer = files_path_of((any_function *)linked_library);
    return files_path_of(function_from(layer, landmark));
}

any_function *guard_linked_function(const char *name)
{
    return function_from(linked_library(), name);
}

const char *guard_library(void)
{
    return files_path_of(files_function(RTLD_DEFAULT, landmark));
}

/* MPI 5 fixes the name of a library with the standard ABI. Any other answers -1 to the query. */
static bool has_standard_abi(const char *library)
{
    static const char name[] = "libmpi_abi.";
    int (*query)(int *, int *) =
        (int (*)(int *, int *))function_from(library, "PMPI_Abi_get_version");
    int major = -1, minor = -1;
    if (query)
        query(&major, &minor);
    return major > 0 || !strncmp(files_base_name(library), name, sizeof name - 1);
}

static handle_kind handles_of(const char *library)
{
    if (has_standard_abi(library))
        return HANDLES_OF_STANDARD_ABI;
    return function_from(library, "ompi_mpi_comm_world") ? HANDLES_OF_OPEN_MPI : HANDLES_OF_MPICH;
}

/* A preloaded layer brings its library into the global scope after those that the program itself
 * needs, but before one that the program reaches through another library or dlopen. */
static const char *displaced_library(const char *linked)
{
    if (files_mentions("", files_base_name(linked)))
        return NULL;
    const char *path;
    for (size_t i = 0; (path = files_nth_mentioning(landmark, i)); i++)
        if (*path && strcmp(path, linked) != 0 &&
            !strcmp(path, files_path_of(function_from(path, landmark))))
            return path;
    return NULL;
}

bool guard_passes(void)
{
    const char *first = guard_library(), *linked = linked_library(), *other = NULL;
    if (!function_from(first, landmark))
        return true; /* it cannot be examined */
    if (handles_of(first) != built_for)
        other = first;
    else if (!strcmp(first, linked))
        other = displaced_library(linked);
    if (!other)
        return true;
    mcaload_error line;
    compose(&line,
            "libmcaload-mpi.so was built for another MPI library than this program's (%s); "
            "rebuild it with -DMPI_C_COMPILER set to the program's mpicc",
            other);
    mcaload_log_to_stderr(NULL, MCALOAD_LOG_ERROR, line.message);
    return false;
}
