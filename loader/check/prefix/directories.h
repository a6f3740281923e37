/* Finds the plugin directories of a prefix, and makes a target of each host's. */
#ifndef CHECK_PREFIX_DIRECTORIES_H
#define CHECK_PREFIX_DIRECTORIES_H

#include "check/parts.h"
#include "check/prefix/survey.h"

typedef VEC(check_target *) check_target_list;

/* Directories that may have one host: those that a preset takes, or the others of one package. */
typedef struct directory_group {
    target_parts parts;
    size_t files;
    check_target_list targets; /* set by directories_judge() */
    mcaload_error *failure;    /* of a setting; else NULL */
    mcaload_status status;
} directory_group;

typedef VEC(directory_group *) directory_groups;

/* Returns the groups, the largest first. */
directory_groups directories_find(arena *memory, const target_request *request,
                                  const preset_list *presets, const survey *files);

/* Makes a target for each host that is found and can start, and applies the rules unless the
 * request probes. `bare` is the request without its host, preset and flags, which are meant for the
 * directories that a preset takes. */
void directories_judge(arena *memory, const target_request *request, const target_request *bare,
                       directory_group *group);

#endif
