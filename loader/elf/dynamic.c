#include "elf/dynamic.h"

#include "elf/bounds.h"

const Elf64_Dyn *elf_dynamic_entry(const elf_object *object, int64_t tag)
{
    for (size_t i = object->dynamic_count; i-- > 0;)
        if (object->dynamic[i].d_tag == tag)
            return &object->dynamic[i];
    return NULL;
}

uint64_t elf_dynamic_value(const elf_object *object, int64_t tag)
{
    const Elf64_Dyn *entry = elf_dynamic_entry(object, tag);
    return entry ? entry->d_un.d_val : 0;
}

static uint64_t address_of(const elf_object *object, const Elf64_Dyn *entry)
{
    /* ld.so adds the base to the addresses in a writable dynamic segment, except DT_VERDEF and
     * DT_VERNEED. */
    const elf_image *image = &object->image;
    const uint64_t address = entry->d_un.d_ptr;
    const bool moved = image->loaded && entry->d_tag != DT_VERDEF && entry->d_tag != DT_VERNEED &&
                       elf_image_holds(image, address);
    return moved ? address - image->base : address;
}

/* Returns the tag that gives the size of a table, or DT_NULL if none does. */
static int64_t size_tag_of(int64_t tag)
{
    static const int64_t pairs[][2] = {{DT_STRTAB, DT_STRSZ},
                                       {DT_RELA, DT_RELASZ},
                                       {DT_JMPREL, DT_PLTRELSZ},
                                       {ELF_DT_RELR, ELF_DT_RELRSZ},
                                       {DT_INIT_ARRAY, DT_INIT_ARRAYSZ}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (pairs[i][0] == tag)
            return pairs[i][1];
    return DT_NULL;
}

static bool is_table_of_symbols(int64_t tag)
{
    return tag == DT_SYMTAB || tag == DT_STRTAB || tag == DT_GNU_HASH || tag == DT_HASH ||
           tag == DT_VERSYM || tag == DT_VERNEED || tag == DT_VERDEF;
}

/* A table that states no size ends, at the latest, where something else begins. */
static uint64_t extent_of(const elf_object *object, const Elf64_Dyn *entry)
{
    const int64_t size_tag = size_tag_of(entry->d_tag);
    if (size_tag != DT_NULL)
        return elf_dynamic_value(object, size_tag);
    uint64_t extent = (uint64_t)ELF_MOST_SYMBOLS * sizeof(Elf64_Sym);
    for (size_t i = 0; !object->image.loaded && i < object->dynamic_count; i++) {
        const int64_t tag = object->dynamic[i].d_tag;
        const uint64_t distance = object->dynamic[i].d_un.d_ptr - entry->d_un.d_ptr;
        if (distance && distance < extent &&
            (is_table_of_symbols(tag) || tag == DT_INIT ||
             ((tag == DT_RELA || tag == DT_JMPREL) && elf_dynamic_value(object, size_tag_of(tag)))))
            extent = distance;
    }
    return extent;
}

elf_span elf_dynamic_span(const elf_object *object, int64_t tag, size_t alignment)
{
    const Elf64_Dyn *entry = elf_dynamic_entry(object, tag);
    if (!entry || address_of(object, entry) % alignment != 0)
        return (elf_span){0};
    return elf_image_part(&object->image, address_of(object, entry), extent_of(object, entry));
}

elf_range elf_dynamic_relocations(const elf_object *object, int64_t tag)
{
    const Elf64_Dyn *entry = elf_dynamic_entry(object, tag);
    if (!entry)
        return (elf_range){0};
    const uint64_t count = extent_of(object, entry) / sizeof(Elf64_Rela);
    const uint64_t relative = tag == DT_RELA ? elf_dynamic_value(object, DT_RELACOUNT) : 0;
    const uint64_t skipped = relative < count ? relative : count;
    return (elf_range){address_of(object, entry) + skipped * sizeof(Elf64_Rela),
                       (count - skipped) * sizeof(Elf64_Rela)};
}

enum {
    MOST_RANGES = 16
};

/* Ranges of a file, by offset. */
typedef struct range_list {
    elf_range items[MOST_RANGES];
    size_t count;
} range_list;

static void add_range(range_list *list, const elf_image *image, elf_range range)
{
    const Elf64_Phdr *segment = elf_image_segment_at(image, range.start);
    if (!segment || !range.size || list->count == MOST_RANGES)
        return;
    const uint64_t within = range.start - segment->p_vaddr, left = segment->p_filesz - within;
    range = (elf_range){segment->p_offset + within, range.size < left ? range.size : left};
    size_t at = list->count++;
    for (; at && list->items[at - 1].start > range.start; at--)
        list->items[at] = list->items[at - 1];
    list->items[at] = range;
}

void elf_dynamic_prefetch(const elf_object *object)
{
    /* Copying a gap this wide costs about as much as another system call. */
    enum {
        WIDEST_GAP = 2048
    };
    const elf_image *image = &object->image;
    range_list list = {0};
    add_range(&list, image, elf_dynamic_relocations(object, DT_RELA));
    add_range(&list, image, elf_dynamic_relocations(object, DT_JMPREL));
    for (const Elf64_Dyn *entry = object->dynamic; entry->d_tag != DT_NULL; entry++)
        if (is_table_of_symbols(entry->d_tag) && list.count < MOST_RANGES)
            add_range(&list, image, (elf_range){entry->d_un.d_ptr, extent_of(object, entry)});
    for (size_t i = 0; i < image->segment_count; i++)
        if (image->segments[i].p_type == PT_NOTE &&
            image->segments[i].p_filesz <= ELF_MOST_NOTE_BYTES)
            add_range(&list, image,
                      (elf_range){image->segments[i].p_vaddr, image->segments[i].p_filesz});

    for (size_t i = 0; i < list.count;) {
        const uint64_t start = list.items[i].start;
        uint64_t end = start;
        for (; i < list.count && list.items[i].start <= end + WIDEST_GAP; i++)
            if (list.items[i].start + list.items[i].size > end)
                end = list.items[i].start + list.items[i].size;
        elf_source_prefetch(image->source, start, end - start);
    }
}
