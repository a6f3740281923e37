#include "elf/versions.h"

#include "elf/bounds.h"

enum {
    LONGEST_NAME = 4096
};

typedef struct indexed_version {
    size_t index;
    elf_version version;
} indexed_version;

typedef struct reader {
    arena *memory;
    elf_object *object;
    VEC(indexed_version) nodes;
    size_t steps;
} reader;

/* Copies one entry. Entries only ever point forward, and `steps` bounds how many are visited. */
static bool fetch(reader *from, elf_span span, uint64_t offset, void *entry, size_t size)
{
    if (++from->steps > 2 * (size_t)ELF_MOST_VERSIONS || !elf_range_fits(offset, size, span.size))
        return false;
    memcpy(entry, span.bytes + offset, size);
    return true;
}

static const char *name_at(const reader *from, uint64_t offset)
{
    const char *name = elf_string(from->object, offset);
    return name && strnlen(name, LONGEST_NAME) < LONGEST_NAME ? name : NULL;
}

static bool add(reader *from, unsigned index, elf_version version)
{
    index &= ELF_VERSION_INDEX;
    if (index >= from->object->version_count)
        from->object->version_count = index + 1;
    return version.name && VEC_PUSH(from->memory, &from->nodes, (indexed_version){index, version});
}

static bool read_definitions(reader *from)
{
    const elf_span span = elf_dynamic_span(from->object, DT_VERDEF, 1);
    Elf64_Verdef node;
    for (uint64_t at = 0;; at += node.vd_next) {
        Elf64_Verdaux name;
        if (!fetch(from, span, at, &node, sizeof node) || node.vd_version != VER_DEF_CURRENT ||
            !fetch(from, span, at + node.vd_aux, &name, sizeof name))
            return false;
        const elf_version version = {.name = name_at(from, name.vda_name), .hash = node.vd_hash};
        if (node.vd_flags & VER_FLG_BASE)
            from->object->own_version = version;
        else if (!add(from, node.vd_ndx, version))
            return false;
        if (!node.vd_next)
            return true;
    }
}

static bool read_needs_of(reader *from, elf_span span, uint64_t at, const char *library)
{
    for (Elf64_Vernaux need;; at += need.vna_next) {
        if (!fetch(from, span, at, &need, sizeof need) ||
            !add(from, need.vna_other,
                 (elf_version){name_at(from, need.vna_name), library, need.vna_flags & VER_FLG_WEAK,
                               need.vna_other & ELF_VERSION_HIDDEN, need.vna_hash}))
            return false;
        if (!need.vna_next)
            return true;
    }
}

static bool read_needs(reader *from)
{
    const elf_span span = elf_dynamic_span(from->object, DT_VERNEED, 1);
    Elf64_Verneed file;
    for (uint64_t at = 0;; at += file.vn_next) {
        if (!fetch(from, span, at, &file, sizeof file) || file.vn_version != VER_NEED_CURRENT)
            return false;
        const char *library = name_at(from, file.vn_file);
        if (!library || !read_needs_of(from, span, at + file.vn_aux, library))
            return false;
        if (!file.vn_next)
            return true;
    }
}

/* Taking DT_VERNEED out of a file leaves its symbols' indices, and ld.so crashes on those. */
static bool names_a_version(const elf_object *object)
{
    const elf_span table = elf_dynamic_span(object, DT_VERSYM, _Alignof(uint16_t));
    const uint16_t *indices = (const uint16_t *)table.bytes;
    for (size_t i = 1; i < object->symbol_room && i < table.size / sizeof *indices &&
                       object->symbols[i].st_shndx == SHN_UNDEF && object->symbols[i].st_name;
         i++)
        if ((indices[i] & ELF_VERSION_INDEX) > VER_NDX_GLOBAL)
            return !object->image.loaded;
    return false;
}

bool elf_read_versions(arena *memory, elf_object *object, elf_defect *defect)
{
    reader from = {.memory = memory, .object = object};
    const bool needs = elf_dynamic_entry(object, DT_VERNEED) != NULL;
    object->defines_versions = elf_dynamic_entry(object, DT_VERDEF) != NULL;
    if (!needs && !object->defines_versions)
        return !names_a_version(object) || elf_refuse_damaged(memory, defect, "version table");
    const elf_span table = elf_dynamic_span(object, DT_VERSYM, _Alignof(uint16_t));
    if ((needs && !read_needs(&from)) || (object->defines_versions && !read_definitions(&from)) ||
        table.size < sizeof(uint16_t))
        return elf_refuse_damaged(memory, defect, "version table");
    object->symbol_versions = (const uint16_t *)table.bytes;
    if (object->symbol_room > table.size / sizeof(uint16_t))
        object->symbol_room = table.size / sizeof(uint16_t);
    object->versions = ARENA_ARRAY(memory, elf_version, object->version_count);
    if (!object->versions)
        return elf_refuse_memory(memory, defect);
    VEC_EACH(node, &from.nodes)
        object->versions[node->index] = node->version;
    return true;
}

const elf_version *elf_find_version(const elf_object *object, const char *name)
{
    for (size_t i = 0; i < object->version_count; i++)
        if (!object->versions[i].library && text_equal(object->versions[i].name, name))
            return &object->versions[i];
    return text_equal(object->own_version.name, name) ? &object->own_version : NULL;
}

bool elf_defines_version(const elf_object *object, const char *name)
{
    return elf_find_version(object, name) != NULL;
}
