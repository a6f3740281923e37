/* Makes a target from one part of a request. */
#ifndef CHECK_PREPARE_H
#define CHECK_PREPARE_H

#include "hosts/target.h"

/* Finds the plugins and their host, applies the lists and models each load. The request and the
 * part must outlive the target, and the target must not move. */
mcaload_status prepare_target(arena *memory, const target_request *request, const target_part *part,
                              check_target *target, mcaload_error *error);

/* Returns the hosts that the part's files show, and keeps nothing else. */
target_hosts prepare_find_hosts(arena *memory, const target_request *request,
                                const target_part *part);

/* Sets up a target with an empty model. */
void prepare_begin(arena *memory, const target_request *request, const target_part *part,
                   check_target *target);

/* Sets up only the preset, the mode and the named hosts, which is enough to predict bindings. The
 * paths are taken for files. */
mcaload_status prepare_host(arena *memory, const target_request *request, check_target *target,
                            mcaload_error *error);

#endif
