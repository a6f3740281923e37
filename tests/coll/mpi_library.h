/* The MPI library's own functions. A plain call of a PMPI_ name would reach the layer. */
#ifndef TESTS_COLL_MPI_LIBRARY_H
#define TESTS_COLL_MPI_LIBRARY_H

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/* For `LIBRARY(Barrier)(comm)`. Each use looks the name up. */
#define LIBRARY(name) ((__typeof__(PMPI_##name) *)library_function("PMPI_" #name))

/* The library is the file that defines a function which the layer does not take. */
static inline void *library_function(const char *name)
{
    Dl_info library, found;
    void *function = NULL, *file = NULL;
    if (dladdr(dlsym(RTLD_DEFAULT, "PMPI_Comm_remote_group"), &library))
        file = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (file) {
        function = dlsym(file, name);
        dlclose(file);
    }
    if (!function || !dladdr(function, &found) || found.dli_fbase != library.dli_fbase) {
        fprintf(stderr, "cannot find the MPI library's own %s\n", name);
        exit(2);
    }
    return function;
}

#endif
