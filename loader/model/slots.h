/* The bindings that ld.so really made, read from an object's relocated slots. The memory may be
 * this process's, another's, or a recording. */
#ifndef MODEL_SLOTS_H
#define MODEL_SLOTS_H

#include "ldso/bind.h"

typedef struct slots_mapping {
    uint64_t start, end;
    uint64_t base;
    const ldso_file *file;
} slots_mapping;

/* Set `read`, place each object, and call slots_arrange(). Embed it to give `read` a context. */
typedef struct slots_memory {
    bool (*read)(const struct slots_memory *memory, uint64_t address, uint64_t *word);
    VEC(slots_mapping) mappings;
    bool thorough;   /* pointers in writable data and thread-local references count as slots too */
    bool omits_lazy; /* calls that are not bound yet do not count */
} slots_memory;

void slots_place(arena *memory, slots_memory *layout, const ldso_file *file, uint64_t base);
void slots_arrange(slots_memory *layout);

/* Returns the segment that holds the address, or NULL. */
const slots_mapping *slots_find(const slots_memory *layout, uint64_t address);

/* What a slot of the GOT or the PLT, or a read-only pointer, holds. */
typedef struct slots_entry {
    const Elf64_Sym *symbol;
    uint64_t address;
    bool call;
    bool unbound;  /* a lazy call that has not been made yet, or a thread-local reference */
    bool writable; /* a pointer that the program may have changed */
} slots_entry;

/* Reads the next readable slot, or returns false after the last. Start with a cursor of 0. */
bool slots_next(const slots_memory *layout, const elf_object *object, uint64_t base, size_t *cursor,
                slots_entry *slot);

/* Reads the slot that such a cursor is at, or returns false if that is none. */
bool slots_at(const slots_memory *layout, const elf_object *object, uint64_t base, size_t at,
              slots_entry *slot);

/* Returns the lookup that a relocation against this symbol of the object makes. */
elf_query slots_query(const elf_object *object, const Elf64_Sym *symbol);

/* Whether two slots make the same binding. Linkers sort a symbol's relocations together. */
static inline bool slots_are_alike(const slots_entry *a, const slots_entry *b)
{
    return a->symbol == b->symbol && a->address == b->address && a->call == b->call &&
           a->writable == b->writable;
}

/* Whether the slot of an object that is mapped at `base` holds that object's own definition. */
bool slots_is_own(const slots_entry *slot, uint64_t base);

/* Appends the binding of a slot of `object`, which came with `load`. A call that is not bound yet
 * is given the place where it would land. A slot that points into no object, or into one that does
 * not export the name, gives none: a tool has patched it, or an IFUNC chose code elsewhere. A
 * writable pointer gives one only while it holds the very address of a definition. */
void slots_add_binding(const slots_memory *layout, const ldso_load *load, ldso_object *object,
                       const slots_entry *slot, ldso_bindings *bindings);

#endif
