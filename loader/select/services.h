/* The table of services that a component, or a framework, is given. */
#ifndef SELECT_SERVICES_H
#define SELECT_SERVICES_H

#include "config/param.h"
#include "isolate/journal.h"

typedef struct services {
    mcaload_services table;
    const param_vec *params;
    const journal *log;
} services;

/* Copies nothing. */
services services_make(const param_vec *params, const journal *log);

#endif
