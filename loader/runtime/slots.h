/* What a loaded object's relocated slots and symbols say about it. */
#ifndef RUNTIME_SLOTS_H
#define RUNTIME_SLOTS_H

#include "elf/symbols.h"

/* What a slot of the GOT or the PLT holds now. */
typedef struct live_slot {
    const Elf64_Sym *symbol;
    uintptr_t address;
    bool call;
} live_slot;

/* Start with a cursor of 0. False after the last. Pointers in writable data are not visited, since
 * a constructor may have changed them. */
bool slot_next(const elf_object *object, size_t *cursor, live_slot *slot);

/* Two things that can keep an object from ever unloading. The name is NULL if there is none. */
const char *unique_symbol_of(const elf_object *object);
bool has_thread_destructors(const elf_object *object);

#endif
