#include "elf/object.h"

#include "elf/bounds.h"
#include "elf/hash_table.h"

#include <limits.h>

/* Counts the entries before DT_NULL, or all if the span has no DT_NULL. */
static size_t count_entries(elf_span span)
{
    const Elf64_Dyn *entries = (const Elf64_Dyn *)span.bytes;
    size_t count = 0;
    while (count < span.size / sizeof *entries && entries[count].d_tag != DT_NULL)
        count++;
    return count;
}

static bool read_dynamic(arena *memory, elf_object *object, elf_defect *defect)
{
    const Elf64_Phdr *segment = elf_image_segment(&object->image, PT_DYNAMIC);
    if (!segment || !segment->p_filesz) {
        elf_refuse(defect, ELF_CORRUPT,
                   "has no dynamic segment: it is linked statically, or is debug information",
                   "use the dynamically linked file");
        defect->is_static = true;
        return false;
    }
    const elf_image *image = &object->image;
    const uint64_t most = (ELF_MOST_DYNAMIC_ENTRIES + 1) * sizeof(Elf64_Dyn);
    const uint64_t stated = segment->p_filesz < most ? segment->p_filesz : most;
    const Elf64_Phdr *holder = elf_image_segment_at(image, segment->p_vaddr);
    if (!holder || segment->p_vaddr % _Alignof(Elf64_Dyn) != 0)
        return elf_refuse_damaged(memory, defect, "dynamic segment");
    if (!image->loaded)
        elf_source_prefetch(image->source, holder->p_offset + (segment->p_vaddr - holder->p_vaddr),
                            stated);

    /* ld.so reads on to DT_NULL, whatever size the segment states. */
    elf_span span = elf_image_part(image, segment->p_vaddr, stated);
    if (count_entries(span) == span.size / sizeof(Elf64_Dyn))
        span = elf_image_part(image, segment->p_vaddr, most);
    object->dynamic = (const Elf64_Dyn *)span.bytes;
    object->dynamic_count = count_entries(span);
    if (object->dynamic_count > ELF_MOST_DYNAMIC_ENTRIES)
        return elf_refuse_limit(memory, defect, ELF_MOST_DYNAMIC_ENTRIES, "dynamic entries");
    if (object->dynamic_count == span.size / sizeof(Elf64_Dyn))
        return elf_refuse_damaged(memory, defect, "dynamic segment");
    if (!image->loaded)
        elf_dynamic_prefetch(object);
    return true;
}

static bool read_tables(arena *memory, elf_object *object, elf_defect *defect)
{
    const uint64_t size = elf_dynamic_value(object, DT_STRSZ);
    if (size > ELF_MOST_READ_BYTES)
        return elf_refuse_limit(memory, defect, ELF_MOST_READ_BYTES >> 20, "MiB of strings");
    const elf_span strings = elf_dynamic_span(object, DT_STRTAB, 1);
    const unsigned char *last =
        size && size <= strings.size ? memrchr(strings.bytes, 0, size) : NULL;
    if (!last)
        return elf_refuse_damaged(memory, defect, "string table");
    object->strings = (const char *)strings.bytes;
    object->string_size = (size_t)(last - strings.bytes) + 1;

    const elf_span symbols = elf_dynamic_span(object, DT_SYMTAB, _Alignof(Elf64_Sym));
    object->symbols = (const Elf64_Sym *)symbols.bytes;
    object->symbol_room = symbols.size / sizeof(Elf64_Sym);
    return object->symbol_room > 0 || elf_refuse_damaged(memory, defect, "symbol table");
}

static bool names_a_path(int64_t tag)
{
    return tag == DT_NEEDED || tag == DT_FILTER || tag == DT_AUXILIARY || tag == DT_SONAME ||
           tag == DT_RPATH || tag == DT_RUNPATH;
}

static bool read_names(arena *memory, elf_object *object, elf_defect *defect)
{
    for (size_t i = 0; i < object->dynamic_count; i++) {
        const int64_t tag = object->dynamic[i].d_tag;
        if (!names_a_path(tag))
            continue;
        const char *name = elf_string(object, object->dynamic[i].d_un.d_val);
        if (!name)
            return elf_refuse_damaged(memory, defect, "dynamic segment");
        if (strnlen(name, ELF_MOST_PATH_BYTES + 1) > ELF_MOST_PATH_BYTES)
            return elf_refuse_limit(memory, defect, ELF_MOST_PATH_BYTES, "bytes in a search path");
        const elf_dependency dependency = {name, tag != DT_NEEDED, tag == DT_AUXILIARY};
        if (tag == DT_SONAME)
            object->soname = name;
        else if (tag == DT_RPATH)
            object->rpath = name;
        else if (tag == DT_RUNPATH)
            object->runpath = name;
        else if (*name /* an empty one is the program */ &&
                 !VEC_PUSH(memory, &object->dependencies, dependency))
            return elf_refuse_memory(memory, defect);
    }
    if (object->runpath)
        object->rpath = NULL;
    return true;
}

/* ld.so skips relocations in these formats, or fails an assertion; either way the process dies. */
static bool check_relocation_format(arena *memory, const elf_object *object, elf_defect *defect)
{
    static const struct {
        int64_t tag;
        const char *name, *flag;
    } formats[] = {
        {DT_REL, "REL", "-z rel"},
        {0x6000000f, "Android's packed", "--pack-dyn-relocs=android"},
        {0x60000011, "Android's packed", "--pack-dyn-relocs=android"},
        {0x6fffe000, "Android's RELR", "--use-android-relr-tags"},
    };
    for (const Elf64_Dyn *entry = object->dynamic; entry->d_tag != DT_NULL; entry++) {
        const uint64_t value = entry->d_un.d_val;
        const int64_t tag = entry->d_tag == DT_PLTREL && value == DT_REL ? DT_REL : entry->d_tag;
        for (size_t i = 0; value && i < COUNT_OF(formats); i++)
            if (formats[i].tag == tag)
                return elf_refuse(
                    defect, ELF_CORRUPT,
                    text_format(memory, "has %s relocations, which kill the process that loads it",
                                formats[i].name),
                    text_format(memory, "link it without %s", formats[i].flag));
        if ((tag == DT_PLTREL && value != DT_RELA) ||
            (tag == DT_RELA && elf_dynamic_value(object, DT_RELAENT) != sizeof(Elf64_Rela)) ||
            (tag == ELF_DT_RELR && elf_dynamic_value(object, ELF_DT_RELRENT) != sizeof(uint64_t)))
            return elf_refuse_damaged(memory, defect, "relocation table");
    }
    return true;
}

static bool find_relocations(const elf_object *object, elf_range range, elf_relocations *table)
{
    if (!range.size)
        return true;
    const elf_span span = elf_image_part(&object->image, range.start, range.size);
    if (span.size < range.size || range.start % _Alignof(Elf64_Rela) != 0)
        return false;
    *table = (elf_relocations){(const Elf64_Rela *)span.bytes, range.size / sizeof(Elf64_Rela)};
    return true;
}

static bool read_relocations(arena *memory, elf_object *object, elf_defect *defect)
{
    const elf_range ordinary = elf_dynamic_relocations(object, DT_RELA),
                    calls = elf_dynamic_relocations(object, DT_JMPREL);
    if (!object->image.loaded && !check_relocation_format(memory, object, defect))
        return false;
    if (ordinary.size / sizeof(Elf64_Rela) + calls.size / sizeof(Elf64_Rela) > ELF_MOST_RELOCATIONS)
        return elf_refuse_limit(memory, defect, ELF_MOST_RELOCATIONS, "relocations");
    return (find_relocations(object, ordinary, &object->relocations[0]) &&
            find_relocations(object, calls, &object->relocations[1])) ||
           elf_refuse_damaged(memory, defect, "relocation table");
}

static void read_segments(elf_object *object)
{
    const elf_image *image = &object->image;
    const Elf64_Phdr *interpreter = elf_image_segment(image, PT_INTERP);
    const elf_span path =
        interpreter
            ? elf_image_part(image, interpreter->p_vaddr,
                             interpreter->p_filesz < PATH_MAX ? interpreter->p_filesz : PATH_MAX)
            : (elf_span){0};
    if (path.size && memchr(path.bytes, 0, path.size))
        object->interpreter = (const char *)path.bytes;

    const Elf64_Phdr *tls = elf_image_segment(image, PT_TLS);
    if (tls) {
        const uint64_t size = tls->p_memsz < UINT32_MAX ? tls->p_memsz : UINT32_MAX;
        const uint64_t grain = tls->p_align && tls->p_align < UINT32_MAX ? tls->p_align : 1;
        object->tls_size = (size + grain - 1) / grain * grain;
    }
    for (const Elf64_Phdr *at = image->segments; at < image->segments + image->segment_count; at++)
        if (at->p_type == PT_GNU_RELRO)
            object->relro = (elf_range){at->p_vaddr, at->p_memsz};
        else if (at->p_type == PT_LOAD && (at->p_flags & PF_W))
            object->data = (elf_range){at->p_vaddr, at->p_memsz};

    const Elf64_Phdr *stack = elf_image_segment(image, PT_GNU_STACK);
    object->executable_stack =
        stack ? (stack->p_flags & PF_X) != 0 : image->arch->stack_executable_by_default;
}

static void read_flags(elf_object *object)
{
    const uint64_t flags = elf_dynamic_value(object, DT_FLAGS),
                   flags_1 = elf_dynamic_value(object, DT_FLAGS_1);
    object->symbolic = (flags & DF_SYMBOLIC) || elf_dynamic_entry(object, DT_SYMBOLIC);
    object->bind_now =
        (flags & DF_BIND_NOW) || (flags_1 & DF_1_NOW) || elf_dynamic_entry(object, DT_BIND_NOW);
    object->no_delete = flags_1 & DF_1_NODELETE;
    object->no_open = flags_1 & DF_1_NOOPEN;
    object->no_default_libraries = flags_1 & DF_1_NODEFLIB;
    object->program = object->image.fixed_address || (flags_1 & DF_1_PIE);
}

bool elf_object_read(arena *memory, const elf_image *image, elf_object *object, elf_defect *defect)
{
    *object = (elf_object){.image = *image};
    if (!read_dynamic(memory, object, defect) || !read_tables(memory, object, defect) ||
        !read_names(memory, object, defect) || !elf_read_versions(memory, object, defect) ||
        !elf_read_hash(memory, object, defect) || !read_relocations(memory, object, defect))
        return false;
    read_segments(object);
    read_flags(object);
    return true;
}
