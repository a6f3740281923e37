/* C++ names, made readable by libstdc++. */
#ifndef ELF_DEMANGLE_H
#define ELF_DEMANGLE_H

#include "base/text.h"

/* NULL unless the name is a C++ one and libstdc++ is at hand. */
const char *elf_demangle(arena *memory, const char *name, bool may_load);

#endif
