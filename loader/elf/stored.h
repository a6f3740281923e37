/* Opens a file that an earlier run of mcaload wrote. */
#ifndef ELF_STORED_H
#define ELF_STORED_H

#include "base/error.h"
#include "elf/source.h"

/* `noun` is what the file is called, and `option` is what writes one. */
mcaload_status elf_stored_open(arena *memory, const char *path, const char *noun,
                               const char *option, elf_source *source, mcaload_error *error);

#endif
