/* A glance at every object of the main namespace, to choose the few that matter to one load. A host
 * may have thousands, and reading and holding them all would cost far more than the load. */
#ifndef LIVE_SCAN_H
#define LIVE_SCAN_H

#include "elf/symbols.h"
#include "live/link_map.h"

enum {
    CENSUS_MARK_LENGTH = 4
};

/* A moment in the life of the process. */
typedef struct census_mark {
    unsigned long long loads; /* of objects so far, in any namespace */
    struct census_trace {
        const void *segments;
        uint32_t name;
    } newest[CENSUS_MARK_LENGTH]; /* of the main namespace */
} census_mark;

census_mark census_mark_now(void);

typedef VEC(uint32_t) census_hashes;

/* Which objects to choose, besides those that the process started with. Each comes with all that it
 * links, and with whatever brought it. */
typedef struct census_wish {
    bool everything;
    bool thread_local_data, executable_stack; /* those that have it */
    const census_mark *since;                 /* those loaded after it; may be NULL */
    string_vec libraries;                     /* by soname or file name */
    VEC(uintptr_t) addresses;
    VEC(const elf_object *) copies; /* those that may be one of these files under another name */
    census_hashes symbols;          /* those that may define one */
    census_hashes old_symbols;      /* those that may define one in a version of their own */
} census_wish;

/* Set the first two members and zero the rest. It saves work between one choice and the next. */
typedef struct census {
    arena *memory;
    const struct link_map *program;
    VEC(struct census_entry) entries;
    VEC(struct census_name) needs;
    unsigned long long unloads;
} census;

typedef struct census_choice {
    bool chosen, from_start, recent;
} census_choice;

typedef void census_visit_fn(void *data, const struct dl_phdr_info *info,
                             const link_map_name *aliases, census_choice choice);

/* Visits every object but the vDSO in load order, holding a lock of the loader's: `visit` may read
 * the objects, and must not call the loader. */
void census_choose(census *all, const census_wish *wish, census_visit_fn *visit, void *data);

/* Whether a name in the loader's records is `ours`. */
bool census_is_name(const char *ours, const volatile char *name);

#endif
