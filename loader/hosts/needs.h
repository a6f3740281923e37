/* What plugins use and do not bring, and so may expect of their host. */
#ifndef HOSTS_NEEDS_H
#define HOSTS_NEEDS_H

#include "model/process.h"

typedef struct want {
    elf_query query;
    bool library; /* the name is a soname that no search finds */
    bool lent;    /* a sibling brings it, so it need not be the host's */
    bool met;
    VEC(size_t) users; /* places in the sample */
} want;

typedef struct check_wants {
    process_plugins sample; /* of a large directory, spread evenly */
    VEC(want *) wanted;
} check_wants;

check_wants wants_gather(process *whole);

/* What one file would do for the wants that are not met yet. */
typedef struct wants_supply {
    size_t names, own_names; /* the latter are not lent */
    size_t repeated;         /* wants that it meets and that are met already */
    size_t served;           /* plugins */
    bool is_missed;          /* it is itself a library that they cannot find */
} wants_supply;

wants_supply wants_measure(arena *scratch, const check_wants *wants, const elf_object *object);

/* Marks what the object supplies, and gives the number of those that were not met before. */
size_t wants_meet(const check_wants *wants, const elf_object *object);
bool wants_any_left(const check_wants *wants);

/* Whether some symbol is wanted that no sibling brings. */
bool wants_any_unlent(const check_wants *wants);

/* A few names that most of the plugins define, so that their host may look them up. */
string_vec wants_entry_points(arena *memory, const check_wants *wants);

#endif
