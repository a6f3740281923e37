/* The dynamic tables of an object that ld.so has mapped. They are trusted as ld.so trusts them. */
#ifndef AUDIT_TABLES_H
#define AUDIT_TABLES_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct relocation_table {
    const Elf64_Rela *items;
    size_t count;
} relocation_table;

/* A pointer is NULL if the object lacks that table. */
typedef struct dynamic_tables {
    const char *strings, *soname;
    Elf64_Sym *symbols;
    const uint16_t *symbol_versions;
    const Elf64_Verdef *defined_versions;
    const Elf64_Verneed *needed_versions;
    const uint32_t *gnu_hash, *sysv_hash;
    relocation_table relocations[2]; /* ordinary ones past the relative ones, then the PLT's */
} dynamic_tables;

dynamic_tables tables_read(const struct link_map *map);

/* Returns the last entry of the dynamic section with this tag, or NULL. */
Elf64_Dyn *tables_entry(const struct link_map *map, int64_t tag);
uintptr_t tables_value(const struct link_map *map, int64_t tag); /* that entry's value, or 0 */

/* Returns the version that a symbol of this object has or asks for, or NULL. */
const char *tables_version(const dynamic_tables *tables, const Elf64_Sym *symbol);

/* Returns the exported definition with exactly this version (NULL for none), or NULL. */
const Elf64_Sym *tables_find(const dynamic_tables *tables, const char *name, const char *version);

/* Returns the definition that a reference with this version (NULL for none) takes, or NULL. */
const Elf64_Sym *tables_resolve(const dynamic_tables *tables, const char *name,
                                const char *version);

/* Whether a program has a copy relocation that fills this symbol of its own, or an alias of it. */
bool tables_has_copy(const dynamic_tables *program, const Elf64_Sym *symbol);

/* A reference is one of `relocations`, numbered across both tables. Many share a symbol. */
static inline size_t tables_reference_count(const dynamic_tables *tables)
{
    return tables->relocations[0].count + tables->relocations[1].count;
}

static inline const Elf64_Rela *tables_relocation(const dynamic_tables *tables, size_t number)
{
    const relocation_table *ordinary = &tables->relocations[0];
    return number < ordinary->count ? &ordinary->items[number]
                                    : &tables->relocations[1].items[number - ordinary->count];
}

static inline Elf64_Sym *tables_reference(const dynamic_tables *tables, size_t number)
{
    return &tables->symbols[ELF64_R_SYM(tables_relocation(tables, number)->r_info)];
}

#endif
