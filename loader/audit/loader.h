/* ld.so's own variables. It exports two large structs for libc's use, whose members move from one
 * release to the next. So each member is found by the value that it must have. */
#ifndef AUDIT_LOADER_H
#define AUDIT_LOADER_H

#include "audit/maps.h"

typedef struct loader_words {
    uintptr_t *first, *end;
} loader_words;

/* The hooks of one auditor, as ld.so keeps them. */
typedef struct loader_auditor {
    uintptr_t activity, search, open, preinit, bind, enter, leave, close;
    struct loader_auditor *next;
} loader_auditor;

/* The functions of ld.so behind dlsym, dlopen and dlclose. The C library calls them through this
 * table, so a client can put its own there during start-up. Each leaves by longjmp if it fails. */
typedef struct loader_calls {
    audit_map *(*look_up)(const char *name, audit_map *asker, const Elf64_Sym **symbol,
                          const layout_scope *const *scopes, uintptr_t version, int class,
                          int flags, audit_map *after);
    audit_map *(*open)(const char *name, int mode, uintptr_t caller, Lmid_t space, int count,
                       char **arguments, char **environment);
    void (*close)(audit_map *object);
} loader_calls;

typedef struct loader_state {
    audit_map *map, *own_map; /* of ld.so, and of this library */
    loader_words data;        /* all its variables */
    loader_words global;      /* _rtld_global */
    loader_words global_ro;   /* _rtld_global_ro, which is writable until start-up ends */
    loader_auditor *auditors, *own;
    size_t our_count, foreign_count;  /* of auditors */
    loader_calls *calls;              /* NULL if they were not found */
    const volatile layout_lock *lock; /* likewise */
} loader_state;

/* Finds ld.so's variables, or returns NULL. `own_hook` is this library's la_objopen. */
const loader_state *loader_inspect(audit_map *map, uintptr_t own_hook);

/* Returns the address of a symbol of ld.so, or 0. */
uintptr_t loader_symbol(const char *name);

/* Takes this library out of its namespace, which a program can then use. It stays mapped. */
void loader_return_namespace(void);

/* Empties ld.so's list of auditors, so that it calls none from now on. */
void loader_end_auditing(void);

#endif
