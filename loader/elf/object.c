#include "elf/object.h"

#include "elf/bounds.h"
#include "elf/decode.h"
#include "elf/hash.h"

#include <limits.h>
#include <string.h>

static bool read_dynamic(arena *memory, elf_object *object, elf_problem *problem)
{
    const Elf64_Phdr *segment = elf_image_segment(&object->image, PT_DYNAMIC);
    if (!segment || !segment->p_filesz)
        return elf_refuse(
            problem, ELF_CORRUPT,
            "has no dynamic segment: it is linked statically, or is debug information",
            "use the dynamically linked file");
    const elf_span span = elf_image_span(&object->image, segment->p_vaddr, _Alignof(Elf64_Dyn));
    const Elf64_Dyn *entries = (const Elf64_Dyn *)span.bytes;
    size_t count = 0;
    for (;; count++) {
        if (count >= span.size / sizeof *entries)
            return elf_refuse_damaged(memory, problem, "dynamic segment");
        if (count > ELF_MOST_DYNAMIC_ENTRIES)
            return elf_refuse_limit(memory, problem, ELF_MOST_DYNAMIC_ENTRIES, "dynamic entries");
        if (entries[count].d_tag == DT_NULL)
            break;
    }
    object->dynamic_count = count;
    object->dynamic =
        object->image.loaded ? entries : elf_decode_dynamic(memory, span.bytes, count + 1, problem);
    return object->dynamic != NULL;
}

static bool read_tables(arena *memory, elf_object *object, elf_problem *problem)
{
    const elf_span strings = elf_dynamic_span(object, DT_STRTAB, 1);
    const uint64_t size = elf_dynamic_value(object, DT_STRSZ);
    const unsigned char *last =
        size && size <= strings.size ? memrchr(strings.bytes, 0, size) : NULL;
    if (!last)
        return elf_refuse_damaged(memory, problem, "string table");
    object->strings = (const char *)strings.bytes;
    object->string_size = (size_t)(last - strings.bytes) + 1;

    const elf_span symbols = elf_dynamic_span(object, DT_SYMTAB, _Alignof(Elf64_Sym));
    object->symbols = (const Elf64_Sym *)symbols.bytes;
    object->symbol_room = symbols.size / sizeof(Elf64_Sym);
    return object->symbol_room > 0 || elf_refuse_damaged(memory, problem, "symbol table");
}

static bool names_a_path(int64_t tag)
{
    return tag == DT_NEEDED || tag == DT_FILTER || tag == DT_AUXILIARY || tag == DT_SONAME ||
           tag == DT_RPATH || tag == DT_RUNPATH;
}

static bool read_names(arena *memory, elf_object *object, elf_problem *problem)
{
    for (size_t i = 0; i < object->dynamic_count; i++) {
        const int64_t tag = object->dynamic[i].d_tag;
        if (!names_a_path(tag))
            continue;
        const char *name = elf_string(object, object->dynamic[i].d_un.d_val);
        if (!name)
            return elf_refuse_damaged(memory, problem, "dynamic segment");
        if (strnlen(name, ELF_MOST_PATH_BYTES + 1) > ELF_MOST_PATH_BYTES)
            return elf_refuse_limit(memory, problem, ELF_MOST_PATH_BYTES, "bytes in a search path");
        const elf_dependency dependency = {name, tag != DT_NEEDED, tag == DT_AUXILIARY};
        if (tag == DT_SONAME)
            object->soname = name;
        else if (tag == DT_RPATH)
            object->rpath = name;
        else if (tag == DT_RUNPATH)
            object->runpath = name;
        else if (!VEC_PUSH(memory, &object->dependencies, dependency))
            return elf_refuse_memory(memory, problem);
    }
    if (object->runpath)
        object->rpath = NULL;
    return true;
}

static bool find_relocations(const elf_object *object, int64_t table_tag, int64_t size_tag,
                             uint64_t skipped, elf_relocations *table)
{
    const uint64_t size = elf_dynamic_value(object, size_tag), count = size / sizeof(Elf64_Rela);
    if (!size || !elf_dynamic_entry(object, table_tag))
        return true;
    const elf_span span = elf_dynamic_span(object, table_tag, _Alignof(Elf64_Rela));
    if (size > span.size)
        return false;
    skipped = skipped < count ? skipped : count;
    *table = (elf_relocations){(const Elf64_Rela *)span.bytes + skipped, count - skipped};
    return true;
}

static bool read_relocations(arena *memory, elf_object *object, elf_problem *problem)
{
    elf_relocations *tables = object->relocations;
    if (!find_relocations(object, DT_RELA, DT_RELASZ, elf_dynamic_value(object, DT_RELACOUNT),
                          tables) ||
        !find_relocations(object, DT_JMPREL, DT_PLTRELSZ, 0, tables + 1))
        return elf_refuse_damaged(memory, problem, "relocation table");
    return tables[0].count + tables[1].count <= ELF_MOST_RELOCATIONS ||
           elf_refuse_limit(memory, problem, ELF_MOST_RELOCATIONS, "relocations");
}

static void read_segments(elf_object *object)
{
    const elf_image *image = &object->image;
    const Elf64_Phdr *interpreter = elf_image_segment(image, PT_INTERP);
    const elf_span path =
        interpreter ? elf_image_span(image, interpreter->p_vaddr, 1) : (elf_span){0};
    if (path.size && memchr(path.bytes, 0, path.size < PATH_MAX ? path.size : PATH_MAX))
        object->interpreter = (const char *)path.bytes;

    const Elf64_Phdr *tls = elf_image_segment(image, PT_TLS);
    if (tls) {
        const uint64_t size = tls->p_memsz < UINT32_MAX ? tls->p_memsz : UINT32_MAX;
        const uint64_t grain = tls->p_align && tls->p_align < UINT32_MAX ? tls->p_align : 1;
        object->tls_size = (size + grain - 1) / grain * grain;
    }
    const Elf64_Phdr *stack = elf_image_segment(image, PT_GNU_STACK);
    object->executable_stack =
        stack ? (stack->p_flags & PF_X) != 0 : image->machine->stack_executable_by_default;
}

static void read_flags(elf_object *object)
{
    const uint64_t flags = elf_dynamic_value(object, DT_FLAGS),
                   more = elf_dynamic_value(object, DT_FLAGS_1);
    object->symbolic = (flags & DF_SYMBOLIC) || elf_dynamic_entry(object, DT_SYMBOLIC);
    object->bind_now =
        (flags & DF_BIND_NOW) || (more & DF_1_NOW) || elf_dynamic_entry(object, DT_BIND_NOW);
    object->no_delete = more & DF_1_NODELETE;
    object->no_open = more & DF_1_NOOPEN;
    object->no_default_libraries = more & DF_1_NODEFLIB;
    object->program = object->image.fixed_address || (more & DF_1_PIE);
}

bool elf_object_read(arena *memory, const elf_image *image, elf_object *object,
                     elf_problem *problem)
{
    *object = (elf_object){.image = *image};
    if (!read_dynamic(memory, object, problem) || !read_tables(memory, object, problem) ||
        !read_names(memory, object, problem) || !elf_read_versions(memory, object, problem) ||
        !elf_read_hash(memory, object, problem) || !read_relocations(memory, object, problem))
        return false;
    read_segments(object);
    read_flags(object);
    return true;
}
