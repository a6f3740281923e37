#include "elf/symbols.h"

#include "elf/bounds.h"

enum {
    FIRST_NODE = 2,
    LOOK_AHEAD = 16 /* symbols, whose names lie in another order than they do */
};

/* Computes hash * 33 + byte over the name, eight bytes at a time. */
static uint32_t gnu_hash_of(const char *name, size_t length)
{
    const uint64_t even_bytes = 0x00ff00ff00ff00ff, even_pairs = 0x0000ffff0000ffff;
    const uint32_t square = 33 * 33, fourth = square * square;
    uint32_t hash = 5381;
    for (uint64_t word; length >= sizeof word; name += sizeof word, length -= sizeof word) {
        memcpy(&word, name, sizeof word);
        word = (word & even_bytes) * 33 + (word >> 8 & even_bytes);
        word = (word & even_pairs) * square + (word >> 16 & even_pairs);
        hash = (hash * fourth + (uint32_t)word) * fourth + (uint32_t)(word >> 32);
    }
    for (; length; length--)
        hash = hash * 33 + (unsigned char)*name++;
    return hash;
}

uint32_t elf_name_hash(const char *name)
{
    return gnu_hash_of(name, strlen(name));
}

uint32_t elf_sysv_hash(const char *name)
{
    uint32_t hash = 0;
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        hash = (hash << 4) + *at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return hash;
}

const char *elf_symbol_name(const elf_object *object, const Elf64_Sym *symbol)
{
    const char *name = elf_string(object, symbol->st_name);
    return name ? name : "";
}

static unsigned version_word(const elf_object *object, const Elf64_Sym *symbol)
{
    return object->symbol_versions ? object->symbol_versions[symbol - object->symbols] : 0;
}

const elf_version *elf_symbol_version(const elf_object *object, const Elf64_Sym *symbol)
{
    const unsigned index = version_word(object, symbol) & ELF_VERSION_INDEX;
    return index < object->version_count && object->versions[index].name ? &object->versions[index]
                                                                         : NULL;
}

bool elf_symbol_is_compat(const elf_object *object, const Elf64_Sym *symbol)
{
    return version_word(object, symbol) & ELF_VERSION_HIDDEN;
}

uint32_t elf_symbol_hash(const elf_object *object, size_t index)
{
    const elf_hash *hash = &object->hash;
    if (hash->bloom && index >= hash->first && index < hash->end)
        return hash->chains[index - hash->first];
    return elf_name_hash(elf_symbol_name(object, &object->symbols[index]));
}

static bool binds_locally(const Elf64_Sym *symbol)
{
    const unsigned visibility = ELF64_ST_VISIBILITY(symbol->st_other);
    return ELF64_ST_BIND(symbol->st_info) == STB_LOCAL || visibility == STV_HIDDEN ||
           visibility == STV_INTERNAL;
}

bool elf_symbol_is_offered(const Elf64_Sym *symbol)
{
    const unsigned type = ELF64_ST_TYPE(symbol->st_info);
    if (binds_locally(symbol) || type == STT_SECTION || type == STT_FILE)
        return false;
    if (type == STT_TLS)
        return symbol->st_shndx != SHN_UNDEF;
    return symbol->st_value || symbol->st_shndx == SHN_ABS;
}

/* The state of one lookup in one object. An unversioned query settles for a later version of the
 * name only if the object shows exactly one. */
typedef struct matcher {
    const elf_object *object;
    const elf_query *query;
    const Elf64_Sym *later_version;
    unsigned later_count;
} matcher;

static bool matches(matcher *match, uint32_t index)
{
    const elf_object *object = match->object;
    const elf_query *query = match->query;
    const Elf64_Sym *symbol = &object->symbols[index];
    if (!elf_symbol_is_offered(symbol) || (query->real_only && symbol->st_shndx == SHN_UNDEF) ||
        !text_equal(elf_symbol_name(object, symbol), query->name))
        return false;
    if (!object->symbol_versions)
        return true;

    const unsigned word = version_word(object, symbol);
    if (query->version) {
        const elf_version *offered = elf_symbol_version(object, symbol);
        if (offered)
            return text_equal(offered->name, query->version->name);
        return !query->version->hidden && !(word & ELF_VERSION_HIDDEN);
    }
    if ((word & ELF_VERSION_INDEX) < (query->newest ? FIRST_NODE : FIRST_NODE + 1U))
        return true;
    if (!(word & ELF_VERSION_HIDDEN) && match->later_count++ == 0)
        match->later_version = symbol;
    return false;
}

const Elf64_Sym *elf_lookup_sole(const elf_object *object, uint32_t index, const elf_query *query)
{
    matcher match = {.object = object, .query = query};
    if (!object->hash.bloom || !elf_passes_filter(&object->hash, query->hash))
        return elf_lookup(object, query);
    return matches(&match, index) ? &object->symbols[index] : match.later_version;
}

const Elf64_Sym *elf_lookup_in_table(const elf_object *object, const elf_query *query)
{
    const elf_hash *table = &object->hash;
    matcher match = {.object = object, .query = query};
    if (!table->bucket_count)
        return NULL;
    if (table->bloom) {
        const uint32_t hash = query->hash;
        for (uint32_t at = table->buckets[hash % table->bucket_count]; at; at++) {
            const uint32_t link = table->chains[at - table->first];
            if ((link ^ hash) >> 1 == 0 && matches(&match, at))
                return &object->symbols[at];
            if (link & 1)
                break;
        }
    } else {
        for (uint32_t at = table->buckets[elf_sysv_hash(query->name) % table->bucket_count]; at;
             at = table->chains[at])
            if (matches(&match, at))
                return &object->symbols[at];
    }
    return match.later_count == 1 ? match.later_version : NULL;
}

void elf_prefetch_lookups(const elf_object *object, const elf_reference *items, size_t count)
{
    const elf_hash *table = &object->hash;
    const uint32_t *buckets[ELF_LOOKUP_BATCH];
    size_t found = 0;
    for (size_t i = 0; table->bloom && table->bucket_count && i < count; i++) {
        buckets[found] = &table->buckets[items[i].query.hash % table->bucket_count];
        __builtin_prefetch(buckets[found]);
        found += elf_passes_filter(table, items[i].query.hash);
    }
    for (size_t i = 0; i < found; i++)
        if (*buckets[i]) {
            __builtin_prefetch(&table->chains[*buckets[i] - table->first]);
            __builtin_prefetch(&object->symbols[*buckets[i]]);
            __builtin_prefetch(&object->symbols[*buckets[i] + 1]);
        }
    for (size_t i = 0; i < found; i++)
        for (uint32_t at = *buckets[i]; at; at++) {
            __builtin_prefetch(elf_string(object, object->symbols[at].st_name));
            if (table->chains[at - table->first] & 1)
                break;
        }
}

elf_query elf_query_by_name(const char *name)
{
    return (elf_query){name, NULL, elf_name_hash(name), true, true};
}

const Elf64_Sym *elf_lookup_name(const elf_object *object, const char *name)
{
    const elf_query query = elf_query_by_name(name);
    return elf_lookup(object, &query);
}

static size_t highest_symbol(const elf_object *object)
{
    size_t highest = 0;
    for (size_t t = 0; t < COUNT_OF(object->relocations); t++)
        for (size_t i = 0; i < object->relocations[t].count; i++) {
            const size_t index = ELF64_R_SYM(object->relocations[t].items[i].r_info);
            highest = index > highest ? index : highest;
        }
    return highest;
}

/* On ppc64le a linker flag lets ld.so turn any dynamic access into a static one. */
static unsigned use_in(const elf_object *object, const elf_relocation_row *row)
{
    const bool optimised = object->image.arch->number == EM_PPC64 && row->use == ELF_USE_TLS &&
                           (elf_dynamic_value(object, DT_PPC64_OPT) & PPC64_OPT_TLS);
    return row->use | (optimised ? ELF_USE_SPARE_TLS : 0);
}

/* Fills `uses`, by symbol index, and counts in `references` the symbols that have any. */
static bool gather_uses(arena *memory, const elf_object *object, unsigned char *uses,
                        elf_references *references, elf_defect *defect)
{
    uint32_t type = 0; /* R_*_NONE on every arch */
    unsigned use = ELF_USE_NONE;
    size_t count = 0;
    for (size_t t = 0; t < COUNT_OF(object->relocations); t++)
        VEC_EACH(relocation, &object->relocations[t]) {
            const size_t index = ELF64_R_SYM(relocation->r_info);
            if (type != ELF64_R_TYPE(relocation->r_info)) {
                type = ELF64_R_TYPE(relocation->r_info);
                const elf_relocation_row *row = elf_relocation_find(object->image.arch, type);
                if (!row)
                    return elf_refuse(
                        defect, ELF_CORRUPT,
                        text_format(memory,
                                    "has a relocation of type %u, which ld.so does not know", type),
                        "compile all of it with -fPIC, and link it again");
                use = use_in(object, row);
            }
            if (index == 0 || binds_locally(&object->symbols[index])) {
                references->own_uses |= use;
                continue;
            }
            count += use && !uses[index];
            uses[index] |= (unsigned char)use;
        }
    references->count = count;
    return true;
}

static bool list_references(arena *memory, const elf_object *object, const unsigned char *uses,
                            elf_references *references, elf_defect *defect)
{
    const size_t count = references->count;
    elf_reference *items = arena_alloc_unset(memory, count * sizeof *items);
    references->count = 0;
    if (!items)
        return elf_refuse_memory(memory, defect);
    size_t filled = 0, name_bytes = 0;
    for (size_t index = 1; filled < count; index++) {
        if (index + LOOK_AHEAD < object->symbol_room)
            __builtin_prefetch(elf_string(object, object->symbols[index + LOOK_AHEAD].st_name));
        if (!uses[index])
            continue;
        const Elf64_Sym *symbol = &object->symbols[index];
        const char *name = elf_string(object, symbol->st_name);
        if (!name)
            return elf_refuse_damaged(memory, defect, "symbol table");
        const size_t length = strlen(name);
        if ((name_bytes += length) > ELF_MOST_NAME_BYTES)
            return elf_refuse_limit(memory, defect, ELF_MOST_NAME_BYTES, "bytes of symbol names");
        const elf_query query = {name, elf_symbol_version(object, symbol),
                                 gnu_hash_of(name, length), !(uses[index] & ELF_USE_ADDRESS),
                                 false};
        items[filled++] = (elf_reference){query, symbol, uses[index]};
        references->uses |= uses[index];
        references->any_unique |= elf_symbol_is_unique(symbol);
    }
    references->items = items;
    references->count = filled;
    return true;
}

bool elf_read_references(arena *memory, const elf_object *object, elf_references *references,
                         elf_defect *defect)
{
    *references = (elf_references){0};
    const size_t highest = highest_symbol(object);
    if (highest >= object->symbol_room)
        return elf_refuse_damaged(memory, defect, "relocation table");
    if (highest >= ELF_MOST_SYMBOLS)
        return elf_refuse_limit(memory, defect, ELF_MOST_SYMBOLS, "symbols");
    unsigned char *uses = ARENA_ARRAY(memory, unsigned char, highest + 1);
    if (!uses)
        return elf_refuse_memory(memory, defect);
    return gather_uses(memory, object, uses, references, defect) &&
           list_references(memory, object, uses, references, defect);
}

/* A GNU hash table leaves the undefined symbols out, ahead of those that it covers. A program's
 * canonical PLT entries are among the latter. */
bool elf_imports(const elf_object *object, const char *name)
{
    const size_t end =
        object->hash.bloom && !object->program ? object->hash.first : object->hash.end;
    for (size_t i = 1; i < end && i < object->symbol_room; i++)
        if (object->symbols[i].st_shndx == SHN_UNDEF &&
            text_equal(elf_symbol_name(object, &object->symbols[i]), name))
            return true;
    return false;
}
