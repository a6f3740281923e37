/* The table of services that a component, or a framework, is given. */
#ifndef RUNTIME_SERVICES_H
#define RUNTIME_SERVICES_H

#include "config/param.h"

typedef struct services {
    mcaload_services table;
    const char *framework, *name; /* `name` is "base" for the framework's own */
    const param_vec *params;
    const log_sink *log;
} services;

/* Copies nothing. */
services services_make(const char *framework, const char *name, const param_vec *params,
                       const log_sink *log);

#endif
