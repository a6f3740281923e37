/* Checks a whole prefix: the plugins of each host as a target, and every program and every other
 * shared object as a tree. */
#ifndef CHECK_PREFIX_PREFIX_H
#define CHECK_PREFIX_PREFIX_H

#include "check/prefix/directories.h"

typedef struct prefix_check {
    survey files;
    target_request bare;       /* the request, without what it says of one host */
    check_target_list targets; /* the trees come last */
    size_t programs, libraries, plugins;
    string_vec hostless; /* shared objects in plugin directories whose host was not found */
} prefix_check;

/* Fills a zeroed check, which must not move. */
mcaload_status prefix_open(arena *memory, const target_request *request, const preset_list *presets,
                           const char *path, prefix_check *check, mcaload_error *error);

#endif
