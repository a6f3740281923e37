/* Reads a file that will most likely be of no use, without keeping it in the world. */
#ifndef HOSTS_PREVIEW_H
#define HOSTS_PREVIEW_H

#include "ldso/world.h"

/* A preview points into itself, so it must not move. */
typedef struct preview {
    arena scratch;
    elf_source source;
    const elf_defect *read_error;
    elf_image image; /* its `arch` is NULL unless the headers are sound */
    elf_object elf;
} preview;

/* Returns whether the file is a sound dynamic object for the world's arch, or for any if that is
 * NULL. Call preview_end() in either case, which sets `memory->failed` if memory ran out. */
bool preview_begin(const ldso_world *world, const char *path, preview *file);
void preview_end(arena *memory, preview *file);

/* Returns a portable wrapper of dlopen that the object imports, or else "dlopen", or NULL. */
const char *preview_opener_of(const elf_object *object);

#endif
