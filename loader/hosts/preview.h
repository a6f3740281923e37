/* A brief look at a file that will most likely be of no use, so that no world keeps it. */
#ifndef HOSTS_PREVIEW_H
#define HOSTS_PREVIEW_H

#include "elf/symbols.h"
#include "ldso/machine.h"

/* It points into itself, so it must not move. */
typedef struct preview {
    arena scratch;
    elf_source source;
    const elf_defect *trouble;
    elf_image image; /* its machine is NULL unless the headers are sound */
    elf_object elf;
} preview;

/* Whether it is a sound dynamic object for the machine, or for any if that is NULL. Call
 * preview_end() in either case; that passes on to `memory` any lack of it. */
bool preview_begin(const machine *on, const char *path, const elf_arch *arch, preview *look);
void preview_end(arena *memory, preview *look);

bool preview_is_program(const elf_object *object);

/* A portable wrapper of dlopen that it imports, or else dlopen itself; NULL if it imports none. */
const char *preview_opener_of(const elf_object *object);

/* Whether the file is a script for the link editor, as libc.so is. */
bool preview_is_linker_script(arena *memory, const machine *on, const char *path);

#endif
