/* The table of services that a component, or a framework, is given. */
#ifndef SELECT_SERVICES_H
#define SELECT_SERVICES_H

#include "config/param.h"
#include "select/library.h"

typedef struct services {
    mcaload_services table;
    const param_vec *params;
    const journal *log;
    const context_view *view;
    library_request opener; /* all but the name, for the libraries that are opened through it */
} services;

/* Copies nothing. */
services services_make(const param_vec *params, const journal *log, const context_view *view);

#endif
