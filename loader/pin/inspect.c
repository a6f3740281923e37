#include "pin/inspect.h"

#include "pin/identity.h"
#include "pin/kernel.h"
#include "pin/message.h"

#include <sys/mman.h>

/* ld.so guards the code of a file that asks for branch target identification. The values are
 * spelt out because glibc 2.28's headers lack them. */
static int code_protection(const pin_image *image, const pin_start *start)
{
#if defined(__aarch64__)
    const uint32_t property_note = 5, feature_property = 0xc0000000, feature_bti = 1;
    const uintptr_t capability_bti = 1U << 17;
    const int protection_bti = 0x10;
    const pin_note note = pin_image_note(image, property_note);
    const uint32_t *words = (const uint32_t *)note.bytes;
    if (!(start->capabilities & capability_bti))
        return PROT_EXEC;
    for (size_t at = 0; at + 2 < note.size / 4; at += 2 + ((size_t)words[at + 1] + 7) / 8 * 2)
        if (words[at] == feature_property && (words[at + 2] & feature_bti))
            return PROT_EXEC | protection_bti;
#else
    (void)image;
    (void)start;
#endif
    return PROT_EXEC;
}

/* -1 if no segment holds the symbols, or one of another kind shares a page with theirs. */
static int symbol_protection(const pin_image *image, const pin_start *start, uintptr_t symbols)
{
    const Elf64_Phdr *holder = NULL;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_LOAD || !segment->p_memsz)
            continue;
        if (symbols - segment->p_vaddr < segment->p_filesz)
            holder = segment;
        else if (holder && segment->p_flags != holder->p_flags &&
                 segment->p_vaddr / start->page_size ==
                     (holder->p_vaddr + holder->p_memsz - 1) / start->page_size)
            return -1;
    }
    if (!holder)
        return -1;
    return (holder->p_flags & PF_R ? PROT_READ : 0) | (holder->p_flags & PF_W ? PROT_WRITE : 0) |
           (holder->p_flags & PF_X ? code_protection(image, start) : 0);
}

static const char *inspect_image(const pin_set *set, const pin_start *start, const pin_image *image,
                                 pin_object *object)
{
    const struct link_map *map = object->map;
    bool same = false, has_code = false;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        same |=
            segment->p_type == PT_DYNAMIC && map->l_addr + segment->p_vaddr == (uintptr_t)map->l_ld;
        has_code |= segment->p_type == PT_LOAD && (segment->p_flags & PF_X);
    }
    if (!same)
        return "it was replaced while it was being loaded";
    pin_identity identity;
    pin_identity_read(image, &identity);
    object->file = pin_set_match(set, object->path, object->tables.soname, identity.text);
    object->stand_in = !object->file && !has_code && object->space != LM_ID_BASE;
    object->protection =
        symbol_protection(image, start, (uintptr_t)object->tables.symbols - map->l_addr);
    return NULL;
}

const char *pin_inspect_file(const pin_set *set, const pin_start *start, pin_object *object)
{
    pin_contents contents;
    const int failure = pin_contents_map(object->path, &contents);
    if (failure)
        return pin_message_cause(failure);
    pin_image image;
    const char *cause = pin_image_read((const unsigned char *)contents.bytes, contents.size, &image)
                            ? inspect_image(set, start, &image, object)
                            : "its program headers are damaged";
    pin_memory_unmap(contents.bytes, contents.size);
    return cause;
}

size_t pin_inspect_tls(const pin_object *object)
{
    pin_contents contents;
    if (pin_contents_map(object->path, &contents) != 0)
        return 0;
    size_t size = 0;
    pin_image image;
    if (pin_image_read((const unsigned char *)contents.bytes, contents.size, &image))
        for (size_t i = 0; i < image.segment_count; i++)
            if (image.segments[i].p_type == PT_TLS)
                size = image.segments[i].p_memsz + image.segments[i].p_align;
    pin_memory_unmap(contents.bytes, contents.size);
    return size;
}
