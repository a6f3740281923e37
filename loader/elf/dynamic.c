#include "elf/dynamic.h"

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

elf_span elf_dynamic_span(const elf_object *object, int64_t tag, size_t alignment)
{
    const Elf64_Dyn *entry = elf_dynamic_entry(object, tag);
    if (!entry)
        return (elf_span){0};
    /* ld.so adds the base to most entries of a writable dynamic segment, but not to these two. */
    const elf_image *image = &object->image;
    const uint64_t address = entry->d_un.d_ptr;
    const bool moved =
        image->loaded && tag != DT_VERDEF && tag != DT_VERNEED && elf_image_holds(image, address);
    return elf_image_span(image, moved ? address - image->base : address, alignment);
}
