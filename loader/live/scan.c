#include "live/scan.h"

#include "base/fork_gate.h"

#include <sys/auxv.h>

/* The pointers in a scan_name or scan_entry are followed only under the lock, after update(). */
typedef struct scan_name {
    const char *text; /* NULL if there is none */
    uint32_t hash;
} scan_name;

typedef struct scan_entry {
    uintptr_t base;
    const char *path;
    const Elf64_Phdr *segments;
    const char *strings;
    const uint32_t *symbol_hashes; /* DT_GNU_HASH, or NULL */
    const link_map_name *aliases;
    scan_name file, soname;
    uint32_t string_size, first_need, need_count;
    uint16_t segment_count;
    bool defines_versions;
    scan_choice choice;
} scan_entry;

typedef struct scan_state {
    scan_cache *cache;
    const scan_filter *filter;
    scan_visit_fn *visit;
    void *data;
    size_t listed;
    VEC(scan_entry *) pending; /* chosen, but their relatives are not yet */
} scan_state;

READS_LINK_MAPS bool scan_is_name(const char *ours, const volatile char *name)
{
    for (; *ours && *ours == *name; name++)
        ours++;
    return *ours == *name;
}

READS_LINK_MAPS static scan_name last_part_of(const char *path)
{
    scan_name name = {path, 0};
    for (const volatile char *at = path; *at; at++) {
        if (*at == '/')
            name = (scan_name){path + (at - path) + 1, 0};
        else
            name.hash = name.hash * 131 + (unsigned char)*at;
    }
    return name;
}

static bool is_same(scan_name a, scan_name b)
{
    return a.hash == b.hash && a.text && b.text && scan_is_name(a.text, b.text);
}

static elf_image image_of(const scan_entry *entry)
{
    return (elf_image){.segments = entry->segments,
                       .segment_count = entry->segment_count,
                       .loaded = true,
                       .base = entry->base};
}

/* ld.so has added the base, unless the dynamic segment is read-only. */
static const void *table_of(const elf_image *image, const Elf64_Dyn *tag)
{
    const uintptr_t address = tag->d_un.d_ptr;
    return (const void *)(elf_image_holds(image, address) ? address : image->base + address);
}

static void read_names(scan_cache *cache, scan_entry *entry, const Elf64_Dyn *tag)
{
    for (; entry->strings && tag->d_tag != DT_NULL; tag++) {
        if (tag->d_tag == DT_SONAME)
            entry->soname = last_part_of(entry->strings + tag->d_un.d_val);
        else if (tag->d_tag == DT_NEEDED || tag->d_tag == DT_FILTER || tag->d_tag == DT_AUXILIARY)
            VEC_PUSH(cache->memory, &cache->needs, last_part_of(entry->strings + tag->d_un.d_val));
    }
    entry->need_count = (uint32_t)cache->needs.count - entry->first_need;
}

/* Reads an object's names and tables with no checks, since ld.so has read them all before. */
static scan_entry read_entry(scan_cache *cache, const struct dl_phdr_info *info)
{
    scan_entry entry = {.base = info->dlpi_addr,
                        .path = info->dlpi_name,
                        .segments = info->dlpi_phdr,
                        .segment_count = info->dlpi_phnum,
                        .file = last_part_of(info->dlpi_name),
                        .first_need = (uint32_t)cache->needs.count};
    const elf_image image = image_of(&entry);
    const Elf64_Phdr *segment = elf_image_segment(&image, PT_DYNAMIC);
    if (!segment)
        return entry;
    const Elf64_Dyn *tags = (const Elf64_Dyn *)(entry.base + segment->p_vaddr);
    for (const Elf64_Dyn *tag = tags; tag->d_tag != DT_NULL; tag++) {
        if (tag->d_tag == DT_STRTAB)
            entry.strings = table_of(&image, tag);
        else if (tag->d_tag == DT_STRSZ)
            entry.string_size = (uint32_t)tag->d_un.d_val;
        else if (tag->d_tag == DT_GNU_HASH)
            entry.symbol_hashes = table_of(&image, tag);
        entry.defines_versions |= tag->d_tag == DT_VERDEF;
    }
    read_names(cache, &entry, tags);
    return entry;
}

static bool is_vdso(const struct dl_phdr_info *info)
{
    return (uintptr_t)info->dlpi_phdr - getauxval(AT_SYSINFO_EHDR) < 2 * sizeof(Elf64_Ehdr);
}

/* Until something is unloaded, the list only grows at its end. */
static int update(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    scan_state *state = data;
    scan_cache *cache = state->cache;
    scan_entry *cached =
        state->listed < cache->entries.count ? &cache->entries.items[state->listed] : NULL;
    if (cached && info->dlpi_subs == cache->unloads && cached->segments == info->dlpi_phdr &&
        cached->path == info->dlpi_name) {
        cached->choice = (scan_choice){0};
        state->listed++;
    } else if (!is_vdso(info)) {
        cache->entries.count = state->listed;
        cache->unloads = info->dlpi_subs;
        VEC_PUSH(cache->memory, &cache->entries, read_entry(cache, info));
        state->listed = cache->entries.count;
    }
    return cache->memory->failed;
}

/* An object gains names while it is loaded, so they are read for each choice. */
READS_LINK_MAPS static void find_aliases(const scan_cache *cache)
{
    const struct link_map *node = cache->program;
    VEC_EACH(entry, &cache->entries) {
        while (node && node->l_name != entry->path)
            node = node->l_next;
        entry->aliases = node ? link_map_later_names(node) : NULL;
    }
}

READS_LINK_MAPS static bool answers_to(const scan_entry *entry, scan_name name)
{
    for (const link_map_name *alias = entry->aliases; alias; alias = alias->next)
        if (is_same(last_part_of(alias->name), name))
            return true;
    return is_same(entry->soname, name) || is_same(entry->file, name);
}

static scan_entry *find_answering(const scan_cache *cache, scan_name name)
{
    VEC_EACH(entry, &cache->entries)
        if (answers_to(entry, name))
            return entry;
    return NULL;
}

static scan_entry *find_needer(const scan_cache *cache, const scan_entry *library)
{
    for (scan_entry *entry = cache->entries.items; entry < library; entry++)
        for (size_t i = 0; i < entry->need_count; i++)
            if (is_same(cache->needs.items[entry->first_need + i], library->file))
                return entry;
    return NULL;
}

/* Chooses the objects that the process started with, and returns their number. The program comes
 * first, then what was preloaded, then all that those link. */
static size_t choose_start(const scan_cache *cache)
{
    size_t count = cache->entries.count ? 1 : 0;
    for (size_t at = 0; at < count; at++) {
        scan_entry *entry = &cache->entries.items[at];
        entry->choice = (scan_choice){.chosen = true, .from_start = true};
        for (size_t i = 0; i < entry->need_count; i++) {
            const scan_entry *needed =
                find_answering(cache, cache->needs.items[entry->first_need + i]);
            if (needed && needed >= cache->entries.items + count)
                count = (size_t)(needed - cache->entries.items) + 1;
        }
    }
    return count;
}

static bool may_define(const scan_entry *entry, const scan_hashes *names)
{
    const uint32_t *table = entry->symbol_hashes;
    if (!table || !names->count || !table[0])
        return !table && names->count;
    const uint32_t bucket_count = table[0], first = table[1], words = table[2];
    const uint64_t *bloom = (const void *)(table + 4);
    const uint32_t *buckets = table + 4 + (size_t)2 * words, *chains = buckets + bucket_count;
    VEC_EACH(hash, names) {
        if (!(bloom[*hash / 64 & (words - 1)] >> *hash % 64 & 1))
            continue;
        for (uint32_t at = buckets[*hash % bucket_count]; at >= first && at; at++) {
            if ((chains[at - first] | 1) == (*hash | 1))
                return true;
            if (chains[at - first] & 1)
                break;
        }
    }
    return false;
}

static bool passes_filter(const scan_entry *entry, const scan_filter *filter)
{
    const elf_image image = image_of(entry);
    const Elf64_Phdr *stack =
        filter->executable_stack ? elf_image_segment(&image, PT_GNU_STACK) : NULL;
    if ((filter->executable_stack && (!stack || (stack->p_flags & PF_X))) ||
        (filter->thread_local_data && elf_image_segment(&image, PT_TLS)))
        return true;
    VEC_EACH(address, &filter->addresses)
        if (elf_image_holds(&image, *address))
            return true;
    VEC_EACH(copy, &filter->copies)
        if (entry->string_size == elf_dynamic_value(*copy, DT_STRSZ) &&
            memcmp(entry->strings, (*copy)->strings, (*copy)->string_size) == 0)
            return true;
    return may_define(entry, &filter->symbols) ||
           (entry->defines_versions && may_define(entry, &filter->old_symbols));
}

static void choose(scan_state *state, scan_entry *entry)
{
    if (!entry || entry->choice.chosen)
        return;
    entry->choice.chosen = true;
    if (!state->filter->everything)
        VEC_PUSH(state->cache->memory, &state->pending, entry);
}

static bool is_marked(const scan_entry *entry, const scan_mark *mark)
{
    for (size_t i = 0; i < SCAN_MARK_LENGTH; i++)
        if (mark->newest[i].segments == entry->segments && mark->newest[i].name == entry->file.hash)
            return true;
    return false;
}

/* Chooses the objects loaded since the mark, which follow the newest one that it knows. Should all
 * of those be gone, the number of loads still bounds them. */
static void choose_recent(scan_state *state, size_t start, unsigned long long loads)
{
    const scan_mark *mark = state->filter->since;
    for (size_t at = state->cache->entries.count; at-- > start && loads-- > mark->loads;) {
        scan_entry *entry = &state->cache->entries.items[at];
        if (is_marked(entry, mark))
            return;
        entry->choice.recent = true;
        choose(state, entry);
    }
}

static void choose_relatives(scan_state *state)
{
    const scan_cache *cache = state->cache;
    while (state->pending.count) {
        const scan_entry *entry = state->pending.items[--state->pending.count];
        choose(state, find_needer(cache, entry));
        for (size_t i = 0; i < entry->need_count; i++)
            choose(state, find_answering(cache, cache->needs.items[entry->first_need + i]));
    }
}

static void choose_named(scan_state *state, scan_name name)
{
    VEC_EACH(entry, &state->cache->entries)
        if (answers_to(entry, name))
            choose(state, entry);
}

/* Runs as a callback only for the lock of dl_iterate_phdr, under which nothing is unmapped. */
static int choose_under_lock(struct dl_phdr_info *first, size_t size, void *data)
{
    (void)size;
    scan_state *state = data;
    scan_cache *cache = state->cache;
    const scan_filter *filter = state->filter;
    dl_iterate_phdr(update, state);
    cache->entries.count = state->listed;
    find_aliases(cache);
    const size_t start = choose_start(cache);
    for (size_t at = start; at < cache->entries.count; at++)
        if (filter->everything || passes_filter(&cache->entries.items[at], filter))
            choose(state, &cache->entries.items[at]);
    VEC_EACH(name, &filter->libraries)
        choose_named(state, last_part_of(*name));
    if (filter->since)
        choose_recent(state, start, first->dlpi_adds);
    choose_relatives(state);
    VEC_EACH(entry, &cache->entries) {
        const struct dl_phdr_info info = {.dlpi_addr = entry->base,
                                          .dlpi_name = entry->path,
                                          .dlpi_phdr = entry->segments,
                                          .dlpi_phnum = entry->segment_count};
        state->visit(state->data, &info, entry->aliases, entry->choice);
    }
    return 1;
}

void scan_objects(scan_cache *cache, const scan_filter *filter, scan_visit_fn *visit, void *data)
{
    scan_state state = {.cache = cache, .filter = filter, .visit = visit, .data = data};
    gated_iterate_phdr(choose_under_lock, &state);
}

typedef struct marking {
    scan_mark mark;
    const char *paths[SCAN_MARK_LENGTH];
    size_t count;
} marking;

static int note_newest(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    marking *state = data;
    const size_t place = state->count++ % SCAN_MARK_LENGTH;
    state->mark.newest[place].segments = info->dlpi_phdr;
    state->paths[place] = info->dlpi_name;
    return 0;
}

static int mark_under_lock(struct dl_phdr_info *first, size_t size, void *data)
{
    (void)size;
    marking *state = data;
    state->mark.loads = first->dlpi_adds;
    dl_iterate_phdr(note_newest, state);
    for (size_t i = 0; i < SCAN_MARK_LENGTH && i < state->count; i++)
        state->mark.newest[i].name = last_part_of(state->paths[i]).hash;
    return 1;
}

scan_mark scan_mark_now(void)
{
    marking state = {0};
    gated_iterate_phdr(mark_under_lock, &state);
    return state.mark;
}
