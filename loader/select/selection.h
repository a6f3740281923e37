/* Selecting on behalf of a component that requires other frameworks. */
#ifndef SELECT_SELECTION_H
#define SELECT_SELECTION_H

#include "select/module.h"

/* Gives a module of each framework that the component requires, which the caller drops; after a
 * failure, none. Fails with MCALOAD_ERR_NONE if one of them has no module to offer. `within` is the
 * selection that has reached the component, or NULL. With its `agree` the call is collective. */
mcaload_status selection_meet_requirements(mcaload_framework *framework, const member *component,
                                           const mcaload_selection *within, module_set *required,
                                           mcaload_error *error);

#endif
