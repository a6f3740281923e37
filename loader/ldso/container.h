/* Makes a machine from what --sysroot, --bind and --env say. */
#ifndef LDSO_CONTAINER_H
#define LDSO_CONTAINER_H

#include "ldso/machine.h"

typedef struct container_request {
    const char *root; /* NULL for this machine's */
    string_vec binds; /* each a comma list of SOURCE[:TARGET[:ro|rw]], as Apptainer takes them */
    string_vec variables; /* NAME=VALUE */
} container_request;

mcaload_status container_make(arena *memory, const container_request *request, machine *result,
                              mcaload_error *error);

/* Returns the bind as SOURCE:TARGET, in the form that container_make() reads. */
const char *container_spell_bind(arena *memory, mount_bind bind);

#endif
