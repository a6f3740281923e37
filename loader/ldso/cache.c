#include "ldso/cache.h"

static const char old_magic[] = "ld.so-1.7.0", new_magic[] = "glibc-ld.so.cache1.1";

enum {
    OLD_HEADER_SIZE = 16,
    OLD_COUNT_AT = 12,
    OLD_ENTRY_SIZE = 12,
    HEADER_SIZE = 48,
    COUNT_AT = 20,
    EXTENSIONS_AT = 32,
    EXTENSION_SIZE = 16,
    LEVELS_TAG = 1,
    LONGEST_STRING = 4096
};

#define LEVEL_BIT (1ULL << 62)

typedef struct cache_entry {
    int32_t flags;
    uint32_t name, path, unused;
    uint64_t hardware;
} cache_entry;

/* Returns 0 for an offset outside the bytes. */
static uint32_t word_at(elf_span bytes, uint64_t offset)
{
    uint32_t word = 0;
    if (elf_range_fits(offset, sizeof word, bytes.size))
        memcpy(&word, bytes.bytes + offset, sizeof word);
    return word;
}

static const char *string_at(elf_span bytes, uint64_t offset)
{
    if (offset >= bytes.size)
        return NULL;
    const uint64_t room = bytes.size - offset;
    const char *string = (const char *)bytes.bytes + offset;
    return memchr(string, 0, room < LONGEST_STRING ? room : LONGEST_STRING) ? string : NULL;
}

/* Returns the table in the new format. The offsets of strings count from its start. */
static elf_span new_table(elf_span file)
{
    uint64_t start = 0;
    if (file.size >= OLD_HEADER_SIZE && memcmp(file.bytes, old_magic, sizeof old_magic - 1) == 0)
        start =
            (OLD_HEADER_SIZE + (uint64_t)word_at(file, OLD_COUNT_AT) * OLD_ENTRY_SIZE + 7) & ~7ULL;
    if (!elf_range_fits(start, HEADER_SIZE, file.size) ||
        memcmp(file.bytes + start, new_magic, sizeof new_magic - 1) != 0)
        return (elf_span){0};
    return (elf_span){file.bytes + start, file.size - start};
}

static bool entry_at(elf_span table, uint32_t index, cache_entry *entry)
{
    const uint64_t at = HEADER_SIZE + (uint64_t)index * sizeof *entry;
    if (index >= word_at(table, COUNT_AT) || !elf_range_fits(at, sizeof *entry, table.size))
        return false;
    memcpy(entry, table.bytes + at, sizeof *entry);
    return true;
}

/* Extensions are a magic word and a count, then (tag, flags, offset, size), all counted from the
 * start of the file. */
static const char *level_name(elf_span file, elf_span table, uint32_t index)
{
    enum {
        MOST_EXTENSIONS = 16
    };
    const uint64_t start = word_at(table, EXTENSIONS_AT);
    for (uint64_t i = 0; start && i < word_at(file, start + 4) && i < MOST_EXTENSIONS; i++) {
        const uint64_t at = start + 8 + i * EXTENSION_SIZE;
        if (word_at(file, at) == LEVELS_TAG && index < word_at(file, at + 12) / 4)
            return string_at(table, word_at(file, word_at(file, at + 8) + 4 * (uint64_t)index));
    }
    return NULL;
}

bool ldso_cache_has_levels(elf_span cache)
{
    return level_name(cache, new_table(cache), 0) != NULL;
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* Reads a number, and moves `*at` past it. */
static uint32_t take_number(const char **at)
{
    uint32_t number = 0;
    for (; is_digit(**at); ++*at)
        number = number * 10 + (uint32_t)(**at - '0');
    return number;
}

/* ldconfig's order: a run of digits is a number, and comes after any other character. */
static int compare_names(const char *a, const char *b)
{
    while (*a || *b) {
        if (is_digit(*a) != is_digit(*b))
            return is_digit(*a) ? 1 : -1;
        const bool numbers = is_digit(*a);
        const int64_t left = numbers ? (int64_t)take_number(&a) : *a++,
                      right = numbers ? (int64_t)take_number(&b) : *b++;
        if (left != right)
            return left < right ? -1 : 1;
    }
    return 0;
}

/* Reads an entry and compares its name with `name`. A damaged entry counts as lower. */
static int compare_entry(elf_span table, uint32_t index, const char *name, cache_entry *entry)
{
    const char *listed = entry_at(table, index, entry) ? string_at(table, entry->name) : NULL;
    return listed ? compare_names(listed, name) : -1;
}

/* Entries run from the highest name down. */
static uint32_t first_not_above(elf_span table, const char *name)
{
    uint32_t low = 0, high = word_at(table, COUNT_AT);
    for (cache_entry entry; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (compare_entry(table, middle, name, &entry) > 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const char *ldso_cache_find(elf_span cache, const char *name, int32_t flags,
                            const string_vec *levels)
{
    const elf_span table = new_table(cache);
    const char *best = NULL;
    size_t best_rank = SIZE_MAX;
    cache_entry entry;
    for (uint32_t i = first_not_above(table, name); compare_entry(table, i, name, &entry) == 0;
         i++) {
        if (entry.flags != flags)
            continue;
        size_t rank = entry.hardware ? SIZE_MAX : levels->count;
        const char *level =
            entry.hardware & LEVEL_BIT ? level_name(cache, table, (uint32_t)entry.hardware) : NULL;
        for (size_t k = 0; k < levels->count; k++)
            rank = text_equal(levels->items[k], level) ? k : rank;
        if (rank < best_rank && string_at(table, entry.path)) {
            best = string_at(table, entry.path);
            best_rank = rank;
        }
    }
    return best;
}
