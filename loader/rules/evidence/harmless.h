/* Names and definitions that, by their nature, do no harm when one stands in for another. */
#ifndef RULES_EVIDENCE_HARMLESS_H
#define RULES_EVIDENCE_HARMLESS_H

#include "ldso/bind.h"

/* Whether `landed` may take the place of `meant` for the referrer, whatever their code. */
bool harmless_stands_in(const ldso_object *referrer, const char *name, ldso_definition meant,
                        ldso_definition landed);

/* Whether the referrer's own definition is one that others are meant to override. */
bool harmless_is_overridable(const elf_reference *reference);

/* Whether both are copies of one C++ entity, emitted wherever it is used. */
bool harmless_is_vague_linkage(const char *name, const Elf64_Sym *meant, const Elf64_Sym *landed);

/* Whether the symbol is a weak definition that is harmless only if its copies are equal: a C name,
 * or a C++ variable. Inline functions and classes are left out, since what the compiler emits for
 * them varies with its options. */
bool harmless_only_if_alike(const char *name, const Elf64_Sym *symbol);

/* Whether the linker defines the symbol in every file, as it does _end. */
bool harmless_is_linker_made(const char *name, const Elf64_Sym *symbol);

/* Whether the mangled name is in std, __gnu_cxx or __cxxabiv1. */
bool harmless_is_standard_cxx(const char *name);

#endif
