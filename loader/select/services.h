/* The table of services that a component, or a framework, is given. */
#ifndef SELECT_SERVICES_H
#define SELECT_SERVICES_H

#include "config/param.h"
#include "select/lending.h"
#include "select/library.h"

typedef struct services {
    mcaload_services table;
    const param_vec *params;
    const logger *log;
    const context_view *view;
    module_set required; /* the component's references; none for a framework */
    library_request
        opener; /* for the libraries that are opened through the table; lacks the name */
} services;

/* The result points to its arguments, which must outlive it. */
services services_make(const param_vec *params, const logger *log, const context_view *view);

#endif
