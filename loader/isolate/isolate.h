/* Getting one file into the process so that it runs its own code, and out again. Any thread may
 * call; the caller holds no lock. */
#ifndef ISOLATE_ISOLATE_H
#define ISOLATE_ISOLATE_H

#include "elf/image.h"
#include "isolate/policy.h"

typedef struct isolated_file {
    mcaload_isolation isolation;
    const char *reason;
    const elf_image *image; /* of what was really loaded, whatever is at the path by now */
    const isolate_policy *policy;
    struct load_record *record;
} isolated_file;

typedef enum isolate_result {
    ISOLATE_OPENED,
    ISOLATE_REFUSED,
    ISOLATE_NO_ROOM, /* for want of descriptors, namespaces or the like, which may be freed later */
    ISOLATE_NO_MEMORY
} isolate_result;

/* Unless it is opened, `error` has the reason. */
isolate_result isolate_open(const char *path, const isolate_policy *policy, isolated_file *file,
                            mcaload_error *error);

/* NULL if neither the file nor its libraries export it. */
void *isolate_find(const isolated_file *file, const char *symbol);

/* Logs it, with the cause, if the file stays mapped. Does nothing to one that is all zeroes. */
void isolate_close(isolated_file *file);

#endif
