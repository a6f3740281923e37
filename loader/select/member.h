/* One wanted component of a framework. */
#ifndef SELECT_MEMBER_H
#define SELECT_MEMBER_H

#include "catalog/catalog.h"
#include "isolate/policy.h"
#include "select/services.h"

#include <pthread.h>

typedef struct member {
    const catalog_entry *listed;
    const char *framework;
    journal log;
    services host;
    isolate_policy policy;
    struct instance *opened; /* NULL until it is first needed */
} member;

/* The components that a framework has opened. */
typedef struct instance_list {
    pthread_mutex_t lock; /* also guards each member's `opened` */
    struct instance *newest;
} instance_list;

#endif
