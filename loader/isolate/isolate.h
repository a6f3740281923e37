/* Loads one file so that it runs its own code, and unloads it again. Any thread may call; the
 * caller holds no lock. */
#ifndef ISOLATE_ISOLATE_H
#define ISOLATE_ISOLATE_H

#include "isolate/monitor.h"

typedef struct isolated_file {
    mcaload_isolation isolation;
    const char *reason;
    const elf_image *image; /* of what was really loaded, whatever is at the path by now */
    const isolate_policy *policy;
    struct load_entry *entry;
} isolated_file;

static inline bool isolate_is_searched_for(const char *name)
{
    return !strchr(name, '/') || strchr(name, '$');
}

/* Returns the absolute path of the file that dlopen(name) would take in `caller`, which is NULL for
 * the program. NULL if there is none. */
const char *isolate_locate(arena *memory, const char *name, const char *caller);

/* Checks, loads and verifies the file. Unless it returns ISOLATE_OPENED, `error` has the reason. */
isolate_result isolate_open(const char *path, const isolate_policy *policy, isolated_file *file,
                            mcaload_error *error);

/* Returns the symbol's address, or NULL if neither the file nor its libraries export it. */
void *isolate_find(const isolated_file *file, const char *symbol);

/* Closes the file, and logs why if it stays mapped. Does nothing to one that is all zeroes. */
void isolate_close(isolated_file *file);

#endif
