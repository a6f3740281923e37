/* What plugins use and do not bring, and so may expect of their host. */
#ifndef HOSTS_NEEDS_H
#define HOSTS_NEEDS_H

#include "model/process.h"

typedef struct host_need {
    elf_query query;
    bool library; /* the name is a soname that no search finds */
    bool lent;    /* a sibling brings it, so it need not be the host's */
    bool met;
    VEC(size_t) users; /* places in the sample */
} host_need;

typedef struct host_needs {
    process_plugins sample; /* of a large directory, spread evenly */
    VEC(host_need *) wanted;
} host_needs;

host_needs needs_gather(process *model);

/* What one file would do for the wants that are not met yet. */
typedef struct needs_supply {
    size_t names, own_names; /* the latter are not lent */
    size_t repeated;         /* wants that it meets and that are met already */
    size_t served;           /* plugins */
    bool is_missed;          /* it is itself a library that they cannot find */
} needs_supply;

needs_supply needs_measure(arena *scratch, const host_needs *needs, const elf_object *object);

/* Marks what the object supplies, and gives the number of those that were not met before. */
size_t needs_meet(const host_needs *needs, const elf_object *object);
bool needs_any_left(const host_needs *needs);

/* Whether some symbol is wanted that no sibling brings. */
bool needs_any_unlent(const host_needs *needs);

/* A few names that most of the plugins define, so that their host may look them up. */
string_vec needs_entry_points(arena *memory, const host_needs *needs);

#endif
