/* The component files that mcaload has in this process. Contexts that ask for one file in one way
 * share its record, and so its namespace. Any thread may call. */
#ifndef RUNTIME_RESIDENT_H
#define RUNTIME_RESIDENT_H

#include "runtime/namespace.h"

/* An object that a load added to the process. */
typedef struct brought_object {
    const char *path;
    const void *dynamic; /* tells it from any other while it is loaded */
    uintptr_t start, end;
} brought_object;

typedef enum resident_stage {
    STAGE_LOADING,
    STAGE_PUBLISHED,
    STAGE_STUCK /* its namespace was closed, but something stayed in it */
} resident_stage;

/* Nothing above `users` changes once it is published. */
typedef struct resident {
    arena memory;    /* holds the record itself too */
    const char *key; /* the file's identity, and all of the request that affects the result */
    const char *path;
    void *handle; /* in the main namespace; NULL if it has its own */
    component_namespace space;
    const mcaload_component *entry;
    mcaload_isolation isolation;
    const char *reason;
    string_vec warnings;         /* for the log of each user */
    VEC(brought_object) brought; /* the component first */

    size_t users;
    resident_stage stage;
    struct resident *next;
} resident;

/* A record of the caller's own, with one user. NULL if memory ran out. */
resident *resident_new(const char *key, const char *path);
void resident_free(resident *record);

/* A published record with that key, with one more user; or NULL. */
resident *resident_find(const char *key);

/* The same, but if another thread is about to publish one, waits a bounded time for it. If the
 * result is NULL, others now wait likewise for `record`. This keeps threads that start together
 * from taking a namespace each. */
resident *resident_find_or_claim(resident *record);

void resident_publish(resident *record);

/* Takes away a user. True if it was the last and `keep` is false: the record is then the caller's
 * own again, to unload and free. With `keep` it stays to be found. */
bool resident_release(resident *record, bool keep);

/* Takes over for good a record whose namespace is lost, so that the file loses no second one. */
void resident_mark_stuck(resident *record);
bool resident_was_stuck(const char *key);

/* Whether a published record brought the object with this dynamic section. */
bool residents_brought(const void *dynamic);

/* The file names of the records that have a namespace, and their number. */
size_t residents_in_namespaces(text *names);

#endif
