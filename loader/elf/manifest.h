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
    const char *cause, *cure; /* set unless it was found; neither has the file's name */
} manifest_result;

/* Each reader puts its whole result in `memory`; test the arena's `failed` before trusting it. */

/* Reads a file in four system calls: open, read, lseek or a second read, and close. */
manifest_result manifest_read_file(arena *memory, const char *path, const char *framework,
                                   const char *name);

/* Reads as manifest_read_file() does, with a path that is relative to an open directory. */
manifest_result manifest_read_at(arena *memory, int directory, const char *path,
                                 const char *framework, const char *name);

/* Reads the notes of the loaded object that holds `address`: for built-ins. */
manifest_result manifest_read_loaded(arena *memory, const void *address, const char *framework,
                                     const char *name);

/* Reads the notes of an image. A NULL `framework` and `name` select its first component. */
struct elf_image;
manifest_result manifest_read_image(arena *memory, const struct elf_image *image,
                                    const char *framework, const char *name);

#endif
