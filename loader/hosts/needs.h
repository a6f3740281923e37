/* The names and libraries that plugins use and do not load, and so may expect of their host. */
#ifndef HOSTS_NEEDS_H
#define HOSTS_NEEDS_H

#include "model/process.h"

typedef struct host_need {
    elf_query query;
    bool library;    /* the name is a soname that no search finds */
    bool in_sibling; /* a sibling's tree defines the name, so the host need not */
    bool met;
    VEC(size_t) users; /* indexes into the sample */
} host_need;

typedef struct host_needs {
    process_plugins sample; /* all the plugins, or an even spread of a large directory */
    VEC(host_need *) list;
    bool any_in_sibling, any_host_only; /* some symbol is defined by a sibling; some is not */
} host_needs;

/* What one file would do for the needs. */
typedef struct needs_supply {
    size_t names;            /* unmet needs that it meets */
    size_t host_only;        /* those of them that no sibling meets */
    size_t symbols;          /* those of them that are symbols, and not libraries */
    size_t repeated;         /* needs that it meets and that are met already */
    size_t served;           /* plugins that have one of the `names` */
    bool is_missing_library; /* it is itself a library that plugins cannot find */
} needs_supply;

host_needs needs_gather(process *model);
needs_supply needs_measure(arena *scratch, const host_needs *needs, const elf_object *object);

/* Whether the object meets any of an even sample of the needs. */
bool needs_may_meet(const host_needs *needs, const elf_object *object);

/* Marks the needs that the object meets. Returns how many of them were not met before. */
size_t needs_meet(const host_needs *needs, const elf_object *object);

#endif
