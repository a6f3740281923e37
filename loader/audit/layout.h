/* The part of ld.so's link map that <link.h> leaves out. No interface tells an auditor or a
 * debugger what is global, or whether a dlopen succeeded, and these members do.
 *
 * They have kept their order from glibc 2.28 to 2.43, but the table before them grows. So their
 * place is searched for in the program's own map, and accepted only if the values there fit. */
#ifndef AUDIT_LAYOUT_H
#define AUDIT_LAYOUT_H

#include <stdint.h>

enum {
    LAYOUT_MOST_WORDS = 160, /* of a link map, as far as it is searched */
    LAYOUT_MOST_SPACES = 16
};

/* The start of a link map. ld.so's index of the dynamic section follows. */
typedef struct layout_head {
    uint64_t base, name, dynamic, next, previous;
    uint64_t real; /* the map itself, unless it stands for ld.so in another namespace */
    uint64_t space;
    uint64_t names; /* a layout_name, which is stored right behind the map */
} layout_head;

/* The names that an object has been asked for by. */
typedef struct layout_name {
    uint64_t name, next;
} layout_name;

typedef struct layout_scope {
    uint64_t members;
    uint32_t count;
} layout_scope;

/* The members after that index, from l_phdr on. */
typedef struct layout_body {
    uint64_t segments, entry;
    uint16_t segment_count, dynamic_count;
    layout_scope closure; /* in the first map of a namespace, this is the global scope */
    layout_scope symbolic;
    uint64_t loader;
    uint64_t tables[6];
    uint32_t open_count;
    uint32_t state; /* two bits of type, then flags whose places vary */
} layout_body;

#endif
