#include "elf/hash_table.h"

#include "elf/bounds.h"

static bool refuse_table(arena *memory, elf_defect *defect)
{
    return elf_refuse_damaged(memory, defect, "symbol hash table");
}

static bool refuse_chain(arena *memory, elf_defect *defect)
{
    return elf_refuse_limit(memory, defect, ELF_MOST_CHAIN,
                            "symbols in a hash chain, or the chain loops");
}

static bool refuse_symbol_count(arena *memory, elf_defect *defect)
{
    return elf_refuse_limit(memory, defect, ELF_MOST_SYMBOLS, "symbols");
}

/* The table does not state its length: it ends with the chain that starts last. */
static bool measure_gnu(arena *memory, elf_object *object, uint64_t chain_room, elf_defect *defect)
{
    elf_hash *hash = &object->hash;
    uint32_t last = 0, least = UINT32_MAX; /* `least` is one less, so an empty bucket wraps round */
    for (uint32_t i = 0; i < hash->bucket_count; i++) {
        least = hash->buckets[i] - 1 < least ? hash->buckets[i] - 1 : least;
        last = hash->buckets[i] > last ? hash->buckets[i] : last;
    }
    if (last && least + 1 < hash->first)
        return refuse_table(memory, defect);
    hash->end = hash->first;
    if (!last)
        return true;
    uint32_t chain_length = 0;
    for (uint32_t at = object->image.loaded ? last : hash->first;; at++) {
        if (at >= ELF_MOST_SYMBOLS)
            return refuse_symbol_count(memory, defect);
        if (at - hash->first >= chain_room || at >= object->symbol_room)
            return refuse_table(memory, defect);
        /* Chains end at random, so a branch on that would be mispredicted. */
        const uint32_t ends = hash->chains[at - hash->first] & 1;
        chain_length = (chain_length + 1) & (ends - 1);
        if (chain_length > ELF_MOST_CHAIN)
            return refuse_chain(memory, defect);
        if (ends & (at >= last)) {
            hash->end = at + 1;
            return true;
        }
    }
}

static bool read_gnu(arena *memory, elf_object *object, elf_defect *defect)
{
    enum {
        HEADER_WORDS = 4
    };
    const elf_span span = elf_dynamic_span(object, DT_GNU_HASH, _Alignof(uint64_t));
    const uint32_t *words = (const uint32_t *)span.bytes;
    const uint64_t room = span.size / sizeof *words;
    if (room < HEADER_WORDS)
        return refuse_table(memory, defect);
    const uint32_t bucket_count = words[0], bloom_count = words[2];
    const uint64_t buckets_at = HEADER_WORDS + 2 * (uint64_t)bloom_count;
    if (!bloom_count || (bloom_count & (bloom_count - 1)) || words[3] >= 32 ||
        !elf_range_fits(buckets_at, bucket_count, room))
        return refuse_table(memory, defect);
    if (bucket_count > ELF_MOST_SYMBOLS)
        return refuse_symbol_count(memory, defect);
    object->hash = (elf_hash){
        .bloom = (const uint64_t *)(words + HEADER_WORDS),
        .buckets = words + buckets_at,
        .chains = words + buckets_at + bucket_count,
        .bloom_mask = bloom_count - 1,
        .bloom_shift = words[3],
        .bucket_count = bucket_count,
        .first = words[1],
    };
    return measure_gnu(memory, object, room - buckets_at - bucket_count, defect);
}

static bool read_sysv(arena *memory, elf_object *object, elf_defect *defect)
{
    const elf_span span = elf_dynamic_span(object, DT_HASH, _Alignof(uint32_t));
    const uint32_t *words = (const uint32_t *)span.bytes;
    const uint64_t room = span.size / sizeof *words;
    if (room < 2)
        return refuse_table(memory, defect);
    if (words[0] > ELF_MOST_SYMBOLS || words[1] > ELF_MOST_SYMBOLS)
        return refuse_symbol_count(memory, defect);
    if (2 + (uint64_t)words[0] + words[1] > room || words[1] > object->symbol_room)
        return refuse_table(memory, defect);
    const elf_hash hash = {.buckets = words + 2,
                           .chains = words + 2 + words[0],
                           .bucket_count = words[0],
                           .end = words[1]};

    /* Each symbol is in one chain at most. */
    uint32_t visited = 0;
    for (uint32_t i = 0; i < hash.bucket_count && !object->image.loaded; i++) {
        uint32_t chain_length = 0;
        for (uint32_t at = hash.buckets[i]; at; at = hash.chains[at]) {
            if (at >= hash.end || ++visited > hash.end)
                return refuse_table(memory, defect);
            if (++chain_length > ELF_MOST_CHAIN)
                return refuse_chain(memory, defect);
        }
    }
    object->hash = hash;
    return true;
}

/* Whether each stretch of the string table has the end of a string, so that none spans two. */
static bool has_only_short_strings(const elf_object *object, size_t stretch)
{
    for (size_t at = 0; stretch && at + stretch <= object->string_size; at += stretch)
        if (!memchr(object->strings + at, 0, stretch))
            return false;
    return stretch > 0;
}

/* Names may overlap in the string table, so their total length is not bounded by its size. */
static bool check_names(arena *memory, const elf_object *object, elf_defect *defect)
{
    const elf_hash *hash = &object->hash;
    const uint64_t count = hash->end - hash->first;
    if (object->image.loaded || count * object->string_size <= (uint64_t)ELF_MOST_NAME_BYTES * 8 ||
        has_only_short_strings(object, ELF_MOST_NAME_BYTES / count / 2))
        return true;
    size_t total = 0;
    for (uint32_t i = hash->first; i < hash->end; i++) {
        const char *name = elf_string(object, object->symbols[i].st_name);
        if ((total += name ? strlen(name) : 0) > ELF_MOST_NAME_BYTES)
            return elf_refuse_limit(memory, defect, ELF_MOST_NAME_BYTES, "bytes of symbol names");
    }
    return true;
}

bool elf_read_hash(arena *memory, elf_object *object, elf_defect *defect)
{
    const bool read = elf_dynamic_entry(object, DT_GNU_HASH) ? read_gnu(memory, object, defect)
                      : elf_dynamic_entry(object, DT_HASH)   ? read_sysv(memory, object, defect)
                                                             : true;
    return read && check_names(memory, object, defect);
}
