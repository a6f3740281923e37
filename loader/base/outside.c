#include "base/outside.h"

#include "base/fork_gate.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Where a package has its copies, from the directory of the command or of the library. */
#ifndef BUNDLE_DIR
#define BUNDLE_DIR ""
#endif

/* Finds the directory of the file that this code runs from. dlopen() would expand $ORIGIN too, but
 * to the directory of any wrapper around it, such as UCX's or a sanitizer's. */
static bool find_own_directory(char directory[PATH_MAX])
{
    static const char anchor = 0;
    Dl_info info;
    struct link_map *self = NULL;
    if (!dladdr1(&anchor, &info, (void **)&self, RTLD_DL_LINKMAP))
        return false;
    if (self->l_name[0])
        return dlinfo(self, RTLD_DI_ORIGIN, directory) == 0;
    /* A hard link would let any user choose the directory of a privileged program. */
    if (getauxval(AT_SECURE) || !realpath("/proc/self/exe", directory))
        return false;
    *strrchr(directory, '/') = '\0';
    return true;
}

void *outside_open(const char *name)
{
    char directory[PATH_MAX], path[PATH_MAX];
    fork_gate_enter();
    const bool bundled =
        *BUNDLE_DIR && find_own_directory(directory) &&
        snprintf(path, sizeof path, "%s/%s/%s", directory, BUNDLE_DIR, name) < PATH_MAX &&
        access(path, F_OK) == 0;
    fork_gate_leave();
    return gated_dlopen(bundled ? path : name, RTLD_LAZY | RTLD_LOCAL);
}
