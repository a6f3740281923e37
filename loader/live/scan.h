/* Scans every object of the main namespace, to choose the few that matter to one load. A host may
 * have thousands, and reading and holding them all would cost far more than the load. */
#ifndef LIVE_SCAN_H
#define LIVE_SCAN_H

#include "live/loaded.h"

enum {
    SCAN_MARK_LENGTH = 4
};

/* A moment in the life of the process. */
typedef struct scan_mark {
    unsigned long long loads; /* of objects so far, in any namespace */
    struct scan_marked {
        const void *segments;
        uint32_t name;          /* a hash */
    } newest[SCAN_MARK_LENGTH]; /* of the main namespace */
} scan_mark;

scan_mark scan_mark_now(void);

typedef VEC(uint32_t) scan_hashes;

typedef struct scan_copy {
    const elf_object *elf;
    uint64_t stated_size; /* DT_STRSZ */
} scan_copy;

/* Which objects to choose, besides those that the process started with. Each comes with all that it
 * links, and with whatever brought it. */
typedef struct scan_filter {
    bool everything;
    bool global;                              /* all that may be */
    bool thread_local_data, executable_stack; /* those that have it */
    const scan_mark *since;                   /* those loaded after it; may be NULL */
    string_vec libraries;                     /* by soname or file name */
    VEC(uintptr_t) addresses;                 /* a scan sorts them */
    VEC(scan_copy) copies;      /* those that may be one of these files under another name */
    scan_hashes symbols;        /* those that may define one */
    scan_hashes global_symbols; /* those that may define one, and may be global */
} scan_filter;

/* What a scan works on. Set the first three members and zero the rest. */
typedef struct scan_source {
    arena *memory;
    loaded_table *table;
    const struct link_map *program;
    size_t view;    /* the number that marks the objects that were visited */
    size_t changes; /* the table's, at the latest visit */
} scan_source;

typedef struct scan_choice {
    bool chosen, recent;
} scan_choice;

typedef void scan_visit_fn(void *data, loaded_object *object, scan_choice choice);

/* Visits every object but the vDSO in load order, holding a lock of the loader's: `visit` may read
 * the objects, and must not call the loader. Visits none, and returns false, if the earlier scans
 * have chosen all that this one does and no object has changed. */
bool scan_objects(scan_source *source, const scan_filter *filter, scan_visit_fn *visit, void *data);

#endif
