#include "live/scan.h"

#include "base/fork_gate.h"

typedef struct scan_state {
    scan_source *source;
    const scan_filter *filter;
    scan_visit_fn *visit;
    void *data;
    loaded_objects pending; /* chosen, but their relatives are not yet */
    bool has_news;
} scan_state;

READS_LINK_MAPS static uint32_t hash_of(const volatile char *path)
{
    uint32_t hash = 0;
    for (; *path; path++)
        hash = hash * 131 + (unsigned char)*path;
    return hash;
}

static bool may_define(const loaded_object *object, const scan_hashes *names)
{
    const uint32_t *table = object->symbol_hashes;
    if (!table || !names->count || !table[0])
        return !table && names->count;
    const uint32_t bucket_count = table[0], first = table[1], words = table[2];
    const uint64_t *bloom = (const void *)(table + 4);
    const uint32_t *buckets = table + 4 + (size_t)2 * words, *chains = buckets + bucket_count;
    VEC_EACH(hash, names) {
        const uint64_t word = bloom[*hash / 64 & (words - 1)];
        if (!(word >> *hash % 64 & word >> (*hash >> table[3] % 32) % 64 & 1))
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

static int compare_addresses(const void *a, const void *b)
{
    const uintptr_t left = *(const uintptr_t *)a, right = *(const uintptr_t *)b;
    return (left > right) - (left < right);
}

/* `addresses` are sorted. */
static bool holds_any(const elf_image *image, const scan_filter *filter)
{
    const uintptr_t *addresses = filter->addresses.items;
    for (size_t i = 0; filter->addresses.count && i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        const uintptr_t start = image->base + segment->p_vaddr;
        for (size_t low = 0, high = filter->addresses.count;
             segment->p_type == PT_LOAD && low < high;) {
            const size_t middle = low + (high - low) / 2;
            if (addresses[middle] - start < segment->p_memsz)
                return true;
            if (addresses[middle] < start)
                low = middle + 1;
            else
                high = middle;
        }
    }
    return false;
}

static bool passes_filter(const loaded_object *object, const scan_filter *filter)
{
    const elf_image *image = &object->image;
    const Elf64_Phdr *stack =
        filter->executable_stack ? elf_image_segment(image, PT_GNU_STACK) : NULL;
    if ((filter->executable_stack && (!stack || (stack->p_flags & PF_X))) ||
        (filter->thread_local_data && elf_image_segment(image, PT_TLS)) || holds_any(image, filter))
        return true;
    VEC_EACH(copy, &filter->copies)
        if (object->string_size == copy->stated_size &&
            memcmp(object->strings, copy->elf->strings, copy->elf->string_size) == 0)
            return true;
    return may_define(object, &filter->symbols) ||
           (object->scope != SCOPE_LOCAL &&
            (filter->global || may_define(object, &filter->global_symbols)));
}

static bool is_shown(const scan_state *state, const loaded_object *object)
{
    return object->shown == state->source->view;
}

static void choose(scan_state *state, loaded_object *object)
{
    const size_t scan = state->source->table->scans;
    if (object->chosen == scan || is_shown(state, object))
        return;
    object->chosen = scan;
    state->has_news = true;
    VEC_PUSH(state->source->memory, &state->pending, object);
}

static bool is_marked(const loaded_object *object, const scan_mark *mark)
{
    for (size_t i = 0; i < SCAN_MARK_LENGTH; i++)
        if (mark->newest[i].segments == object->image.segments &&
            mark->newest[i].name == hash_of(object->path))
            return true;
    return false;
}

/* Returns the number of the first object loaded since the mark, which follows the newest one that
 * the mark knows. Should all of those be gone, the number of loads still bounds it. */
static size_t find_recent(const loaded_table *table, const scan_mark *mark,
                          unsigned long long loads)
{
    size_t at = table->objects.count;
    while (mark && at > table->start_count && loads-- > mark->loads &&
           !is_marked(table->objects.items[at - 1], mark))
        at--;
    return at;
}

static void choose_relatives(scan_state *state)
{
    while (state->pending.count) {
        const loaded_object *object = state->pending.items[--state->pending.count];
        loaded_object *needer = object->file_name->needer;
        if (needer && needer->number < object->number)
            choose(state, needer);
        VEC_EACH(name, &object->needs)
            if ((*name)->bearers.count)
                choose(state, (*name)->bearers.items[0]);
    }
}

/* Runs as a callback only for the lock of dl_iterate_phdr, under which nothing is unmapped. */
static int choose_under_lock(struct dl_phdr_info *first, size_t size, void *data)
{
    (void)size;
    scan_state *state = data;
    scan_source *source = state->source;
    loaded_table *table = source->table;
    const scan_filter *filter = state->filter;
    loaded_update(table, first, source->program);
    if (table->memory.failed)
        return 1;
    table->scans++;
    const size_t recent = find_recent(table, filter->since, first->dlpi_adds);
    VEC_EACH(object, &table->objects)
        if (!is_shown(state, *object) &&
            ((*object)->number < table->start_count || (*object)->number >= recent ||
             filter->everything || passes_filter(*object, filter)))
            choose(state, *object);
    VEC_EACH(path, &filter->libraries) {
        const loaded_name *name = loaded_named(table, *path);
        for (size_t i = 0; name && i < name->bearers.count; i++)
            choose(state, name->bearers.items[i]);
    }
    choose_relatives(state);

    state->has_news |= filter->since || source->changes != table->changes;
    source->changes = table->changes;
    for (size_t i = 0; state->has_news && i < table->objects.count; i++) {
        loaded_object *object = table->objects.items[i];
        if (object->chosen == table->scans)
            object->shown = source->view;
        state->visit(state->data, object, (scan_choice){is_shown(state, object), i >= recent});
    }
    return 1;
}

bool scan_objects(scan_source *source, const scan_filter *filter, scan_visit_fn *visit, void *data)
{
    scan_state state = {.source = source, .filter = filter, .visit = visit, .data = data};
    source->view = source->view ? source->view : ++source->table->views;
    VEC_SORT(&filter->addresses, compare_addresses);
    gated_iterate_phdr(choose_under_lock, &state);
    source->memory->failed |= source->table->memory.failed;
    return state.has_news;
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
        state->mark.newest[i].name = hash_of(state->paths[i]);
    return 1;
}

scan_mark scan_mark_now(void)
{
    marking state = {0};
    gated_iterate_phdr(mark_under_lock, &state);
    return state.mark;
}
