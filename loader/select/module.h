/* What a component offers in answer to a query. */
#ifndef SELECT_MODULE_H
#define SELECT_MODULE_H

#include "select/framework.h"
#include "select/instance.h"

typedef struct offer {
    mcaload_module *module;  /* NULL if there is none */
    mcaload_outcome outcome; /* without a module: declined, failed or refused */
    mcaload_error reason;
} offer;

/* Loads the component if need be, with the modules that it requires, and queries it. Returns false
 * if memory ran out. */
bool module_ask(mcaload_framework *framework, member *component, const module_set *required,
                const void *request, offer *answer);

#endif
