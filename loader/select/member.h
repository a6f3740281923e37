/* One wanted component of a framework. */
#ifndef SELECT_MEMBER_H
#define SELECT_MEMBER_H

#include "catalog/catalog.h"
#include "isolate/logger.h"
#include "select/context.h"

#include <pthread.h>

typedef struct member {
    const catalog_entry *listed;
    const char *framework;
    const context_view *view;
    const char *const *shared_libraries;
    logger log;
    struct instance *opened; /* NULL until it is first needed */
} member;

/* The components that a framework has opened. */
typedef struct instance_list {
    pthread_mutex_t lock; /* also guards each member's `opened` */
    struct instance *newest;
} instance_list;

#endif
