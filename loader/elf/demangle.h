/* C++ names, made readable by libstdc++. */
#ifndef ELF_DEMANGLE_H
#define ELF_DEMANGLE_H

#include "base/text.h"

/* Returns the readable name, or NULL if it is no C++ name or libstdc++ is not at hand. libstdc++
 * never unloads, so only the command passes `may_load`; a host's copy is used if it is loaded. */
const char *elf_demangle(arena *memory, const char *name, bool may_load);

#endif
