/* Scans every object of the main namespace, to choose the few that matter to one load. A host may
 * have thousands, and reading and holding them all would cost far more than the load. */
#ifndef LIVE_SCAN_H
#define LIVE_SCAN_H

#include "elf/symbols.h"
#include "live/link_map.h"

enum {
    SCAN_MARK_LENGTH = 4
};

/* A moment in the life of the process. */
typedef struct scan_mark {
    unsigned long long loads; /* of objects so far, in any namespace */
    struct scan_marked {
        const void *segments;
        uint32_t name;
    } newest[SCAN_MARK_LENGTH]; /* of the main namespace */
} scan_mark;

scan_mark scan_mark_now(void);

typedef VEC(uint32_t) scan_hashes;

/* Which objects to choose, besides those that the process started with. Each comes with all that it
 * links, and with whatever brought it. */
typedef struct scan_filter {
    bool everything;
    bool thread_local_data, executable_stack; /* those that have it */
    const scan_mark *since;                   /* those loaded after it; may be NULL */
    string_vec libraries;                     /* by soname or file name */
    VEC(uintptr_t) addresses;
    VEC(const elf_object *) copies; /* those that may be one of these files under another name */
    scan_hashes symbols;            /* those that may define one */
    scan_hashes old_symbols;        /* those that may define one in a version of their own */
} scan_filter;

/* What one scan keeps for the next. Set the first two members and zero the rest. */
typedef struct scan_cache {
    arena *memory;
    const struct link_map *program;
    VEC(struct scan_entry) entries;
    VEC(struct scan_name) needs;
    unsigned long long unloads;
} scan_cache;

typedef struct scan_choice {
    bool chosen, from_start, recent;
} scan_choice;

typedef void scan_visit_fn(void *data, const struct dl_phdr_info *info,
                           const link_map_name *aliases, scan_choice choice);

/* Visits every object but the vDSO in load order, holding a lock of the loader's: `visit` may read
 * the objects, and must not call the loader. */
void scan_objects(scan_cache *cache, const scan_filter *filter, scan_visit_fn *visit, void *data);

/* Returns whether `name`, a string of ld.so's, equals `ours`. */
bool scan_is_name(const char *ours, const volatile char *name);

#endif
