/* What an object defines and what it refers to, matched as ld.so matches them. */
#ifndef ELF_SYMBOLS_H
#define ELF_SYMBOLS_H

#include "elf/object.h"

/* A name to look up. */
typedef struct elf_query {
    const char *name;
    const elf_version *version; /* NULL if unversioned */
    uint32_t hash;              /* elf_name_hash(name) */
    bool real_only;             /* a canonical PLT entry will not do */
    bool newest; /* unversioned, as dlsym asks: the default version, not the oldest */
} elf_query;

/* A symbol that ld.so looks up to relocate the object. */
typedef struct elf_reference {
    elf_query query; /* `real_only` unless some relocation takes its address */
    const Elf64_Sym *symbol;
    unsigned uses; /* of elf_use */
} elf_reference;

typedef struct elf_references {
    const elf_reference *items;
    size_t count;
    unsigned uses;     /* of all the references together */
    bool any_unique;   /* some refer to the object's own STB_GNU_UNIQUE definitions */
    unsigned own_uses; /* of the object's own TLS, by relocations that need no lookup */
} elf_references;

uint32_t elf_name_hash(const char *name); /* of DT_GNU_HASH */
uint32_t elf_sysv_hash(const char *name); /* of DT_HASH and of version nodes */

/* The two halves of elf_lookup(). Nearly every lookup in an object ends at its Bloom filter. */
static inline bool elf_passes_filter(const elf_hash *table, uint32_t hash)
{
    const uint64_t word = table->bloom[hash / 64 & table->bloom_mask];
    return word >> hash % 64 & word >> (hash >> table->bloom_shift) % 64 & 1;
}
const Elf64_Sym *elf_lookup_in_table(const elf_object *object, const elf_query *query);

/* Returns the definition that this one object offers, or NULL. */
static inline const Elf64_Sym *elf_lookup(const elf_object *object, const elf_query *query)
{
    return !object->hash.bloom || elf_passes_filter(&object->hash, query->hash)
               ? elf_lookup_in_table(object, query)
               : NULL;
}

enum {
    ELF_LOOKUP_BATCH = 32
};

/* Makes it faster to look up to ELF_LOOKUP_BATCH references up in the object next. A lookup follows
 * four pointers, and taking one step for many names lets those cache misses overlap. */
void elf_prefetch_lookups(const elf_object *object, const elf_reference *items, size_t count);

/* A quicker elf_lookup(), for when only the symbol at `index` has the query's hash. */
const Elf64_Sym *elf_lookup_sole(const elf_object *object, uint32_t index, const elf_query *query);

/* Returns the query that dlsym makes for a bare name: the real definition, in its default version.
 */
elf_query elf_query_by_name(const char *name);

/* Looks up a bare name as dlsym does. */
const Elf64_Sym *elf_lookup_name(const elf_object *object, const char *name);

/* Returns true if the object has the name as an undefined symbol. */
bool elf_imports(const elf_object *object, const char *name);

/* Lists one reference for each symbol that a relocation names, in symbol order. */
bool elf_read_references(arena *memory, const elf_object *object, elf_references *references,
                         elf_defect *defect);

/* Returns "" if the name is damaged. */
const char *elf_symbol_name(const elf_object *object, const Elf64_Sym *symbol);

/* Returns NULL if the symbol has no version. */
const elf_version *elf_symbol_version(const elf_object *object, const Elf64_Sym *symbol);

/* Returns true for name@VERSION, and false for the default name@@VERSION. */
bool elf_symbol_is_compat(const elf_object *object, const Elf64_Sym *symbol);
uint32_t elf_symbol_hash(const elf_object *object, size_t index); /* its lowest bit is arbitrary */

/* Returns true if a lookup could land on the symbol, as it can on a canonical PLT entry. */
bool elf_symbol_is_offered(const Elf64_Sym *symbol);

static inline bool elf_symbol_is_code(const Elf64_Sym *symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC ||
           ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
}

static inline bool elf_symbol_is_weak(const Elf64_Sym *symbol)
{
    return ELF64_ST_BIND(symbol->st_info) == STB_WEAK;
}

/* Whether a library defined the name when the file was linked. The link editor copies the type and
 * version from such a definition, and a name that it leaves open has neither. Compilers mark only
 * thread-local names themselves. */
static inline bool elf_was_linked(const elf_reference *reference)
{
    const unsigned type = ELF64_ST_TYPE(reference->symbol->st_info);
    return reference->query.version || (type != STT_NOTYPE && type != STT_TLS);
}

static inline bool elf_symbol_is_unique(const Elf64_Sym *symbol)
{
    return ELF64_ST_BIND(symbol->st_info) == STB_GNU_UNIQUE;
}

#endif
