/* From one part of a request to a target. */
#ifndef CHECK_PREPARE_H
#define CHECK_PREPARE_H

#include "hosts/target.h"

/* Sets the machine of the request, and respells its paths for it. `sysroot` may be NULL. */
mcaload_status check_choose_machine(arena *memory, const char *sysroot, check_request *request,
                                    mcaload_error *error);

/* Finds the plugins and their host, applies the lists and models each load. The request and the
 * part must outlive the target, and the target must not move. */
mcaload_status check_open(arena *memory, const check_request *request, const check_part *part,
                          check_target *target, mcaload_error *error);

/* Only the preset, the mode and the host, taking the paths for files and deducing nothing: enough
 * to predict bindings. */
mcaload_status check_open_host(arena *memory, const check_request *request, check_target *target,
                               mcaload_error *error);

/* MCALOAD_OK unless memory or descriptors ran out, or a file changed while it was read. */
mcaload_status check_status(const check_target *target, mcaload_error *error);

#endif
