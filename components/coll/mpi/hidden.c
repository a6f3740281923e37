#include "mpi/hidden.h"

#include "mpi/guard.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#define BOTH_STRINGS(name) "MPI_" #name, "PMPI_" #name,
static const char *const names[HIDDEN_COUNT] = {TAKEN_COLLECTIVES(BOTH_STRINGS)
                                                    TAKEN_LIFECYCLE(BOTH_STRINGS)};

/* Each is looked up once, since the lookup waits for any thread that is inside dlopen. */
static any_function *_Atomic functions[HIDDEN_COUNT];
static atomic_bool served_at_once[HIDDEN_COUNT];

/* Nothing follows a layer that a host links after the MPI library. */
any_function *hidden_function(hidden_name name)
{
    if (!functions[name]) {
        any_function *next = files_function(RTLD_NEXT, names[name]);
        functions[name] = next ? next : guard_linked_function(names[name]);
    }
    return functions[name];
}

/* NULL if the hidden definition is the library's. */
static const char *profiler_of(hidden_name name)
{
    const char *path = files_path_of(hidden_function(name));
    return *path && strcmp(path, guard_library()) != 0 ? path : NULL;
}

/* A profiler that finds the next definition with dlsym gets the library's, not the layer's. Its
 * calls would not meet those that other ranks make from Fortran. */
const char *hidden_bypass(void)
{
    for (hidden_name name = 0; name < HIDDEN_MPI_Init; name += 2) {
        const char *path = profiler_of(name + 1);
        if (path)
            return path;
        path = profiler_of(name);
        if (path && (!files_mentions(path, names[name + 1]) || files_mentions(path, "dlsym") ||
                     files_mentions(path, "dlvsym")))
            return path;
    }
    return NULL;
}

void hidden_start(void)
{
    for (hidden_name name = 0; name < HIDDEN_COUNT; name++)
        served_at_once[name] = !profiler_of(name);
}

bool hidden_goes_first(hidden_name name)
{
    return !atomic_load_explicit(&served_at_once[name], memory_order_relaxed);
}
