#include "audit/tables.h"

#include "audit/arch.h"
#include "audit/strings.h"

enum {
    VERSION_INDEX = 0x7fff /* the bit above marks a version that is not the default */
};

static const char any_version[] = "";

Elf64_Dyn *tables_entry(const struct link_map *map, int64_t tag)
{
    Elf64_Dyn *found = NULL;
    for (Elf64_Dyn *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            found = entry;
    return found;
}

uintptr_t tables_value(const struct link_map *map, int64_t tag)
{
    const Elf64_Dyn *entry = tables_entry(map, tag);
    return entry ? entry->d_un.d_val : 0;
}

static void *table_at(const struct link_map *map, int64_t tag, uintptr_t base)
{
    const uintptr_t value = tables_value(map, tag);
    return value ? (void *)(base + value) : NULL;
}

dynamic_tables tables_read(const struct link_map *map)
{
    /* ld.so adds the load address to most entries, unless the dynamic section is read-only, as the
     * vDSO's is. It never adds it to those of version definitions and needs. */
    const bool is_adjusted = (intptr_t)(tables_value(map, DT_STRTAB) - map->l_addr) >= 0;
    const uintptr_t base = is_adjusted ? 0 : map->l_addr;
    dynamic_tables tables = {
        .strings = table_at(map, DT_STRTAB, base),
        .symbols = table_at(map, DT_SYMTAB, base),
        .symbol_versions = table_at(map, DT_VERSYM, base),
        .defined_versions = table_at(map, DT_VERDEF, map->l_addr),
        .needed_versions = table_at(map, DT_VERNEED, map->l_addr),
        .gnu_hash = table_at(map, DT_GNU_HASH, base),
        .sysv_hash = table_at(map, DT_HASH, base),
    };
    tables.soname = table_at(map, DT_SONAME, (uintptr_t)tables.strings);

    const Elf64_Rela *ordinary = table_at(map, DT_RELA, base),
                     *plt = table_at(map, DT_JMPREL, base);
    size_t count = tables_value(map, DT_RELASZ) / sizeof *ordinary;
    /* DT_RELASZ may count the PLT's relocations in too. */
    if (ordinary && plt >= ordinary && plt < ordinary + count)
        count = (size_t)(plt - ordinary);
    const size_t relative = tables_value(map, DT_RELACOUNT);
    if (ordinary && relative < count)
        tables.relocations[0] = (relocation_table){ordinary + relative, count - relative};
    if (plt)
        tables.relocations[1] =
            (relocation_table){plt, tables_value(map, DT_PLTRELSZ) / sizeof *plt};
    return tables;
}

/* Steps along a chain of version entries, which an offset of 0 ends. */
static const void *follow(const void *entry, uint32_t offset)
{
    return offset ? (const char *)entry + offset : NULL;
}

const char *tables_version(const dynamic_tables *tables, const Elf64_Sym *symbol)
{
    const uint16_t *indexes = tables->symbol_versions;
    const unsigned index = indexes ? indexes[symbol - tables->symbols] & VERSION_INDEX : 0;
    if (index <= VER_NDX_GLOBAL)
        return NULL;
    for (const Elf64_Verneed *file = tables->needed_versions; file;
         file = follow(file, file->vn_next))
        for (const Elf64_Vernaux *need = follow(file, file->vn_aux); need;
             need = follow(need, need->vna_next))
            if ((need->vna_other & VERSION_INDEX) == index)
                return tables->strings + need->vna_name;
    for (const Elf64_Verdef *node = tables->defined_versions; node;
         node = follow(node, node->vd_next)) {
        const Elf64_Verdaux *name = follow(node, node->vd_aux);
        if (name && (node->vd_ndx & VERSION_INDEX) == index)
            return tables->strings + name->vda_name;
    }
    return NULL;
}

static bool defines(const dynamic_tables *tables, uint32_t index, const char *name,
                    const char *version)
{
    const Elf64_Sym *symbol = &tables->symbols[index];
    const unsigned visibility = ELF64_ST_VISIBILITY(symbol->st_other);
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
           (visibility == STV_DEFAULT || visibility == STV_PROTECTED) &&
           string_equal(tables->strings + symbol->st_name, name) &&
           (version == any_version || string_equal(tables_version(tables, symbol), version));
}

static uint32_t find_by_gnu_hash(const dynamic_tables *tables, const char *name,
                                 const char *version)
{
    const uint32_t *header = tables->gnu_hash;
    const uint32_t bucket_count = header[0], first = header[1], hash = string_hash(name);
    const uint32_t *buckets = header + 4 + (size_t)header[2] * 2, *chains = buckets + bucket_count;
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
    for (; index; index = chains[index - first] & 1 ? 0 : index + 1)
        if ((chains[index - first] ^ hash) <= 1 && defines(tables, index, name, version))
            break;
    return index;
}

static uint32_t find_by_sysv_hash(const dynamic_tables *tables, const char *name,
                                  const char *version)
{
    uint32_t hash = 0;
    for (const char *at = name; *at; at++) {
        hash = (hash << 4) + (unsigned char)*at;
        hash = (hash ^ ((hash >> 24) & 0xf0)) & 0x0fffffff;
    }
    const uint32_t bucket_count = tables->sysv_hash[0];
    const uint32_t *buckets = tables->sysv_hash + 2, *chains = buckets + bucket_count;
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
    while (index && !defines(tables, index, name, version))
        index = chains[index];
    return index;
}

const Elf64_Sym *tables_find(const dynamic_tables *tables, const char *name, const char *version)
{
    const uint32_t index = tables->gnu_hash    ? find_by_gnu_hash(tables, name, version)
                           : tables->sysv_hash ? find_by_sysv_hash(tables, name, version)
                                               : 0;
    return index ? &tables->symbols[index] : NULL;
}

const Elf64_Sym *tables_resolve(const dynamic_tables *tables, const char *name, const char *version)
{
    const Elf64_Sym *found = tables_find(tables, name, version ? version : any_version);
    return found || !version ? found : tables_find(tables, name, NULL);
}

bool tables_has_copy(const dynamic_tables *program, const Elf64_Sym *symbol)
{
    const relocation_table *all = &program->relocations[0];
    for (size_t i = 0; i < all->count; i++)
        if (ELF64_R_TYPE(all->items[i].r_info) == ARCH_COPY_RELOCATION &&
            all->items[i].r_offset == symbol->st_value)
            return true;
    return false;
}
