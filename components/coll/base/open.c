/* Declares the frameworks, and opens coll. The links mca_*.framework lead to these notes. */
#include "base/rules.h"

#include <mcaload/topo.h>

MCALOAD_FRAMEWORK(coll, MCALOAD_COLL_INTERFACE, MCALOAD_COLL_INTERFACE);
MCALOAD_UNSHARED(coll);
MCALOAD_PARAM_BOOL(
    coll, base, host_buffers, "false",
    "Every buffer is in host memory, so the MPI layer may serve a GPU-aware MPI library");
MCALOAD_PER_RANK(coll, base, host_buffers);
MCALOAD_PARAM_SIZE(
    coll, base, spare_comms, "4",
    "The MPI layer keeps the modules of this many freed communicators, for later ones");
MCALOAD_PER_RANK(coll, base, spare_comms);
MCALOAD_PARAM_STRING(coll, base, rules, "", "Components for some calls: " RULES_FORM);
MCALOAD_PATTERN(coll, base, rules, RULES_PATTERN,
                RULES_FORM "; the functions are " RULES_FUNCTIONS);

MCALOAD_FRAMEWORK(topo, MCALOAD_TOPO_INTERFACE, MCALOAD_TOPO_INTERFACE);

mcaload_status mcaload_coll_open(mcaload_context *context, mcaload_framework **framework,
                                 mcaload_error *error)
{
    mcaload_status status =
        mcaload_framework_open(context, &mcaload_options_coll, framework, error);
    if (status == MCALOAD_OK && (status = rules_check(*framework, error)) != MCALOAD_OK) {
        mcaload_framework_close(*framework);
        *framework = NULL;
    }
    return status;
}
