#include "mpi/library.h"

#include <mpi.h>

#include "base/message.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static any_function *find_function(void *scope, const char *name)
{
    const union {
        void *address;
        any_function *function;
    } found = {dlsym(scope, name)};
    return found.function;
}

any_function *library_next(const char *name, any_function *_Atomic *known)
{
    if (!*known)
        *known = find_function(RTLD_NEXT, name);
    return *known;
}

/* Handles are the addresses of exported objects in Open MPI and its derivatives, whatever they call
 * themselves, and integers in MPICH and its. Gives `otherwise` if the library cannot be examined.
 */
static bool has_open_mpi_handles(bool otherwise)
{
    Dl_info file;
    void *function = dlsym(RTLD_NEXT, "PMPI_Comm_remote_group");
    void *library = function && dladdr(function, &file)
                        ? dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
    if (!library)
        return otherwise;
    const bool found = dlsym(library, "ompi_mpi_comm_world") != NULL;
    dlclose(library);
    return found;
}

bool library_matches(void)
{
#ifdef OPEN_MPI
    const bool built_for_open_mpi = true;
#else
    const bool built_for_open_mpi = false;
#endif
    if (has_open_mpi_handles(built_for_open_mpi) == built_for_open_mpi)
        return true;
    static char version[16384]; /* enough for either */
    int length;
    PMPI_Get_library_version(version, &length);
    mcaload_error line;
    compose(&line,
            "libmcaload-mpi.so was built for another MPI library than this program's (%.*s); "
            "rebuild it with -DMPI_C_COMPILER set to the program's mpicc",
            (int)strcspn(version, ",\n"), version);
    mcaload_log_to_stderr(NULL, MCALOAD_LOG_ERROR, line.message);
    return false;
}

/* MPICH's general query, whose kinds are CUDA, Level Zero and HIP. */
static bool supports_some_gpu(const char *name)
{
    int (*query)(int, int *) = (int (*)(int, int *))find_function(RTLD_DEFAULT, name);
    int supported = 0;
    for (int kind = 0; query && kind < 3 && !supported; kind++)
        query(kind, &supported);
    return supported;
}

static bool answers_yes(const char *name)
{
    int (*query)(void) = (int (*)(void))find_function(RTLD_DEFAULT, name);
    return query && query();
}

static bool is_switched_on(const char *name)
{
    const char *value = getenv(name);
    return value && *value && strcmp(value, "0") != 0;
}

const char *library_gpu_evidence(void)
{
    static const struct {
        const char *name;
        bool (*holds)(const char *name);
    } signs[] = {
        {"MPIX_Query_cuda_support", answers_yes},
        {"MPIX_Query_rocm_support", answers_yes},
        {"MPIX_Query_hip_support", answers_yes},
        {"MPIX_Query_ze_support", answers_yes},
        {"MPIX_GPU_query_support", supports_some_gpu},
        {"MPICH_GPU_SUPPORT_ENABLED", is_switched_on}, /* Cray MPICH */
        {"I_MPI_OFFLOAD", is_switched_on},             /* Intel MPI */
        {"MV2_USE_CUDA", is_switched_on},              /* MVAPICH2 */
        {"MV2_USE_ROCM", is_switched_on},
        {"MVP_ENABLE_GPU", is_switched_on}, /* MVAPICH-Plus */
    };
    for (size_t i = 0; i < COUNT(signs); i++)
        if (signs[i].holds(signs[i].name))
            return signs[i].name;
    return NULL;
}
