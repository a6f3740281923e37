/* The files that mcaload has in this process. Contexts that ask for one file in one way
 * share its record, and so its namespace. Any thread may call. */
#ifndef ISOLATE_RECORD_H
#define ISOLATE_RECORD_H

#include "isolate/namespace.h"

/* An object that a load added to the process. */
typedef struct brought_object {
    const char *path;
    const void *dynamic; /* tells it from any other while it is loaded */
    uintptr_t start, end;
} brought_object;

typedef enum record_stage {
    STAGE_LOADING,
    STAGE_PUBLISHED,
    STAGE_STUCK /* its namespace was closed, but something stayed in it */
} record_stage;

/* Nothing above `users` changes once it is published. */
typedef struct load_record {
    arena memory;    /* holds the record itself too */
    const char *key; /* the file's identity, and all of the request that affects the result */
    const char *path;
    void *handle; /* in the main namespace; NULL if it has its own */
    component_namespace space;
    elf_image image;
    mcaload_isolation isolation;
    const char *reason;
    string_vec warnings;         /* for the log of each user */
    VEC(brought_object) brought; /* the component first */

    size_t users;
    record_stage stage;
    struct load_record *next;
} load_record;

/* A record of the caller's own, with one user. NULL if memory ran out. */
load_record *record_new(const char *key, const char *path);
void record_free(load_record *record);

/* A published record with that key, with one more user; or NULL. */
load_record *record_find(const char *key);

/* The same, but if another thread is about to publish one, waits a bounded time for it. If the
 * result is NULL, others now wait likewise for `record`. This keeps threads that start together
 * from taking a namespace each. */
load_record *record_find_or_claim(load_record *record);

void record_publish(load_record *record);

/* Takes away a user. True if it was the last and `keep` is false: the record is then the caller's
 * own again, to unload and free. With `keep` it stays to be found. */
bool record_release(load_record *record, bool keep);

/* Takes over for good a record whose namespace is lost, so that the file loses no second one. */
void record_mark_stuck(load_record *record);
bool record_was_stuck(const char *key);

/* Whether a published record brought the object with this dynamic section. */
bool records_brought(const void *dynamic);

/* The file names of the records that have a namespace, and their number. */
size_t records_in_namespaces(text *names);

#endif
