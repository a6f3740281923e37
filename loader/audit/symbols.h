/* Edits to an object's symbol table, between its mapping and its relocation. */
#ifndef AUDIT_SYMBOLS_H
#define AUDIT_SYMBOLS_H

#include "audit/maps.h"

/* Makes the pages from `first` to `last` writable, or restores them. False if that is refused. */
bool symbols_set_writable(audit_map *object, const Elf64_Sym *first, const Elf64_Sym *last,
                          bool writable);

/* Sends the object's references through this entry to an address, with an STT_ type. */
void symbols_redirect(Elf64_Sym *entry, unsigned type, uintptr_t address);

#endif
