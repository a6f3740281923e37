#include "mpi/gpu.h"

#include "mpi/files.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* MPICH's general query, whose kinds are CUDA, Level Zero and HIP. */
static bool supports_some_gpu(const char *name)
{
    int (*query)(int, int *) = (int (*)(int, int *))files_function(RTLD_DEFAULT, name);
    int supported = 0;
    for (int kind = 0; query && kind < 3 && !supported; kind++)
        query(kind, &supported);
    return supported;
}

static bool answers_yes(const char *name)
{
    int (*query)(void) = (int (*)(void))files_function(RTLD_DEFAULT, name);
    return query && query();
}

static bool is_switched_on(const char *name)
{
    const char *value = getenv(name);
    return value && *value && strcmp(value, "0") != 0;
}

/* Open MPI 4.1 has no query for ROCm, and gives any address to its transports. */
static bool is_loaded_without_rocm_query(const char *name)
{
    return !files_function(RTLD_DEFAULT, "MPIX_Query_rocm_support") &&
           !files_function(RTLD_DEFAULT, "MPIX_GPU_query_support") && files_have_one_called(name);
}

const char *gpu_evidence(void)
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
        /* UCX can load these only where the GPU's runtime is installed. */
        {"libuct_rocm.so", files_have_one_called},
        {"libuct_cuda.so", files_have_one_called},
        {"libuct_ze.so", files_have_one_called},
        {"libuct_gaudi.so", files_have_one_called},
        {"libhsa-runtime64.so", is_loaded_without_rocm_query},
        {"libamdhip64.so", is_loaded_without_rocm_query},
    };
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (signs[i].holds(signs[i].name))
            return signs[i].name;
    return NULL;
}
