/* A component's manifest, from the ELF notes that component.h writes. Only the format is checked
 * here; whether names and defaults make sense is for the catalog. */
#ifndef ELF_MANIFEST_H
#define ELF_MANIFEST_H

#include "base/arena.h"

#include <mcaload/mcaload.h>

typedef struct manifest {
    const char *framework, *name, *release, *summary;
    int interface_version;
    int priority;
    const char *isolation;     /* as a user would set it; NULL without MCALOAD_ISOLATE */
    VEC(mcaload_param) params; /* by name; `choices` is NULL unless it is an enumeration */
} manifest;

typedef enum manifest_state {
    MANIFEST_FOUND,
    MANIFEST_ABSENT,    /* a sound file with no manifest for that component */
    MANIFEST_BAD,       /* its notes are damaged or contradict each other */
    MANIFEST_UNREADABLE /* missing, not a regular file, not ELF, truncated or foreign */
} manifest_state;

typedef struct manifest_result {
    manifest_state state;
    manifest found;
    const char *defect;       /* unless found: the cause and the way out, without the file's name */
    const char *cause, *cure; /* its two halves */
} manifest_result;

/* Everything in a result is in `memory`; test its `failed` before trusting one. */

/* Reads a file without mapping it, in four system calls: open, read, lseek or a second read, close.
 */
manifest_result manifest_read_file(arena *memory, const char *path, const char *framework,
                                   const char *name);

/* The same, with a path that starts at an open directory. */
manifest_result manifest_read_at(arena *memory, int directory, const char *path,
                                 const char *framework, const char *name);

/* Reads the notes of the loaded object that holds `address`: for built-ins. */
manifest_result manifest_read_loaded(arena *memory, const void *address, const char *framework,
                                     const char *name);

/* Reads the notes of an image. With a NULL `framework` and `name`, those of whichever component it
 * describes first. */
struct elf_image;
manifest_result manifest_read_image(arena *memory, const struct elf_image *image,
                                    const char *framework, const char *name);

#endif
