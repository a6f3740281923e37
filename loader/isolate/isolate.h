/* Getting one file into the process so that it runs its own code, and out again. Any thread may
 * call; the caller holds no lock. */
#ifndef ISOLATE_ISOLATE_H
#define ISOLATE_ISOLATE_H

#include "isolate/monitor.h"

typedef struct isolated_file {
    mcaload_isolation isolation;
    const char *reason;
    const elf_image *image; /* of what was really loaded, whatever is at the path by now */
    const isolate_policy *policy;
    struct load_entry *record;
} isolated_file;

/* The absolute path of the file that dlopen(name) would take in `caller`, which may be NULL for the
 * program. NULL if there is none. */
const char *isolate_locate(arena *memory, const char *name, const char *caller);

/* Unless it is opened, `error` has the reason. */
isolate_result isolate_open(const char *path, const isolate_policy *policy, isolated_file *file,
                            mcaload_error *error);

/* NULL if neither the file nor its libraries export it. */
void *isolate_find(const isolated_file *file, const char *symbol);

/* Logs it, with the cause, if the file stays mapped. Does nothing to one that is all zeroes. */
void isolate_close(isolated_file *file);

#endif
