/* Decides whether two objects' definitions of one name are twins: the same instructions, and the
 * same things behind every address that those use, followed through private functions and data. A
 * name that both reach through the GOT or PLT counts as the same thing; where it binds is the
 * caller's question. */
#ifndef DISASM_TWIN_H
#define DISASM_TWIN_H

#include "disasm/twin_verdict.h"
#include "elf/object.h"

/* A comparer caches what it has decoded, by the address of each elf_object, so those must neither
 * move nor be unmapped while it is in use. A comparer belongs to one thread at a time. */
typedef struct twin_comparer twin_comparer;

/* Returns NULL if memory ran out. Capstone is not opened until code is first compared. */
twin_comparer *twin_comparer_new(arena *memory);

/* Releases what Capstone holds; call it before the arena is freed. Verdicts stay valid. */
void twin_comparer_close(twin_comparer *comparer);

/* Compares two definitions, each an entry of its object's dynamic symbol table. Prefer files to
 * loaded images, whose writable data no longer shows how it began. A NULL comparer gives
 * TWIN_UNKNOWN. */
twin_verdict twin_compare(twin_comparer *comparer, const elf_object *first,
                          const Elf64_Sym *first_symbol, const elf_object *second,
                          const Elf64_Sym *second_symbol);

#endif
