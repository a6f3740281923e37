/* The dynamic tables of an object that ld.so has mapped. They are trusted as ld.so trusts them. */
#ifndef PIN_TABLES_H
#define PIN_TABLES_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct pin_relocations {
    const Elf64_Rela *items;
    size_t count;
} pin_relocations;

/* A pointer is NULL if the object lacks that table. */
typedef struct pin_tables {
    const char *strings, *soname;
    Elf64_Sym *symbols;
    const uint16_t *symbol_versions;
    const Elf64_Verdef *defined_versions;
    const Elf64_Verneed *needed_versions;
    const uint32_t *gnu_hash, *sysv_hash;
    pin_relocations relocations[2]; /* ordinary ones past the relative ones, then the PLT's */
} pin_tables;

void pin_tables_read(const struct link_map *map, pin_tables *tables);

/* The version that a symbol of this object has or asks for, or NULL. */
const char *pin_tables_version(const pin_tables *tables, const Elf64_Sym *symbol);

/* The exported definition with exactly this version, which may be NULL; or NULL. */
const Elf64_Sym *pin_tables_find(const pin_tables *tables, const char *name, const char *version);

/* Whether a program has a copy relocation that fills this symbol of its own, or an alias of it. */
bool pin_tables_copy(const pin_tables *program, const Elf64_Sym *symbol);

/* Whether it reaches thread-local variables by a fixed offset: its own, or else another file's. */
bool pin_tables_use_static_tls(const pin_tables *tables, bool own);

/* Makes ld.so give the object's thread-local variables a fixed offset, by adding a relocation that
 * asks for it. Call it before relocation. Does nothing if that cannot be done. */
void pin_tables_demand_static_tls(const struct link_map *map);

#endif
