/* The machine of a request, and the request's paths on it. */
#ifndef CHECK_OPERANDS_H
#define CHECK_OPERANDS_H

#include "hosts/target.h"
#include "ldso/container.h"

/* Sets the machine of the request, respells its paths for it, and adds the preloads that the
 * container's variables name. */
mcaload_status prepare_machine(arena *memory, const container_request *container,
                               target_request *request, mcaload_error *error);

#endif
