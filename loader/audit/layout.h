/* The part of ld.so's link map that <link.h> leaves out. No interface tells an auditor or a
 * debugger what is global, or whether a dlopen succeeded, and these members do.
 *
 * They have kept their order from glibc 2.28 to 2.43, but the table before them grows. So their
 * place is searched for in the program's own map, and accepted only if the values there fit. */
#ifndef AUDIT_LAYOUT_H
#define AUDIT_LAYOUT_H

#include <stddef.h>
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

/* Returns the flag l_relocated, or 0 if it is not where it should be. ld.so has relocated itself,
 * so that is the lowest flag in its own map. */
static inline uint32_t layout_relocated_flag(const layout_body *loader)
{
    const uint32_t flags = loader->state & ~3U, lowest = flags & -flags;
    return lowest == 4 || lowest == 8 ? lowest : 0;
}

/* Returns the flag l_init_called, which ld.so sets just before it runs an object's constructors. */
static inline uint32_t layout_initialised_flag(uint32_t relocated)
{
    return relocated << 1;
}

/* The start of a pthread_mutex_t. */
typedef struct __attribute__((may_alias)) layout_lock {
    uint32_t futex, depth, owner, users, kind;
} layout_lock;

/* Returns the lock that dlopen, dlclose and dlsym hold, among `count` words of ld.so's variables;
 * or NULL. It comes after the number of namespaces, and is the first of several recursive locks. A
 * lock has five words, or six on aarch64. */
static inline const layout_lock *layout_find_lock(const uint64_t *words, uint64_t count)
{
    const uint32_t recursive = 1;
    for (uint64_t i = 1; i + 9 < count; i++) {
        const layout_lock *lock = (const layout_lock *)&words[i];
        if (words[i - 1] - 1 < LAYOUT_MOST_SPACES && lock->futex <= 2 && lock->kind == recursive &&
            (((const layout_lock *)&words[i + 5])->kind == recursive ||
             ((const layout_lock *)&words[i + 6])->kind == recursive))
            return lock;
    }
    return NULL;
}

#endif
