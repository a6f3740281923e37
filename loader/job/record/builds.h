/* Names the build of a file, so that it keeps its name wherever it is installed. */
#ifndef JOB_RECORD_BUILDS_H
#define JOB_RECORD_BUILDS_H

#include "ldso/world.h"

/* Returns "build-id:" or "digest:" with hex digits, or NULL if the file cannot be read. `known`
 * keeps the digests. */
const char *builds_name(arena *memory, map *known, const ldso_file *file);

/* Returns the same for a build id, or NULL if that is too short to tell builds apart. */
const char *builds_name_id(arena *memory, elf_span id);

#endif
