/* The libraries that belong to a language or a tool, and not to the program. */
#ifndef MODEL_RUNTIME_H
#define MODEL_RUNTIME_H

#include "elf/symbols.h"

typedef struct runtime_part {
    const char *soname; /* the start of it, for one that is not `entwined` */
    bool entwined;      /* it reaches libc's thread-local data, so the two cannot be kept apart */
    bool merged;        /* into libc from glibc 2.34 on, which leaves an empty file */
} runtime_part;

/* Returns the files of the C library in turn, libc first, and NULL past the last. */
const runtime_part *runtime_c_part_at(size_t index);

/* Returns the part of the C library that the object is, or NULL. */
const runtime_part *runtime_c_part_of(const elf_object *object);

static inline bool runtime_is_c(const elf_object *object)
{
    return runtime_c_part_of(object) != NULL;
}

bool runtime_is_libc(const elf_object *object);
bool runtime_is_loader(const elf_object *object);

/* Whether the object links the C library of musl, Android or a BSD, and not glibc. */
bool runtime_is_for_other_libc(const elf_object *object);

/* Whether the object is a C++ standard library or an unwinder. */
bool runtime_is_cxx(const elf_object *object);
bool runtime_is_cxx_library(const elf_object *object); /* not an unwinder */

/* Whether the object is libgcc_s, or a libunwind, which is made to stand in for that. */
bool runtime_is_unwinder(const elf_object *object);

/* Whether a loaded object has a C++ runtime of its own, exported or not. */
bool runtime_has_cxx_linked_in(const elf_object *object);

bool runtime_is_sanitizer(const elf_object *object); /* or a program with one linked in */

/* Whether the name is of a sanitizer's own interface, and not one that it intercepts. */
bool runtime_is_sanitizer_name(const char *name);

#endif
