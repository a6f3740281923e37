/* What the dynamic segment says about an object. Tables and strings are not copied: they point into
 * the image, and were checked to lie in it. */
#ifndef ELF_DYNAMIC_H
#define ELF_DYNAMIC_H

#include "elf/image.h"

/* Tags that are newer than some supported <elf.h>. */
enum {
    ELF_DT_RELRSZ = 35,
    ELF_DT_RELR = 36,
    ELF_DT_RELRENT = 37
};

typedef struct elf_version {
    const char *name;    /* NULL for an unused index, and for the node that names the file itself */
    const char *library; /* the DT_NEEDED name that it is needed from; NULL if defined here */
    bool weak, hidden;
    uint32_t hash; /* of the name, as the file states it */
} elf_version;

typedef struct elf_dependency {
    const char *name;
    bool filtee;   /* DT_FILTER or DT_AUXILIARY */
    bool optional; /* DT_AUXILIARY */
} elf_dependency;

typedef struct elf_hash {
    const uint64_t *bloom; /* NULL for a SysV table */
    const uint32_t *buckets, *chains;
    uint32_t bloom_mask, bloom_shift, bucket_count;
    uint32_t first, end; /* the symbols that it covers */
} elf_hash;

typedef struct elf_relocations {
    const Elf64_Rela *items;
    size_t count;
} elf_relocations;

typedef struct elf_range {
    uint64_t start, size;
} elf_range;

typedef struct elf_object {
    elf_image image;
    const Elf64_Dyn *dynamic;
    size_t dynamic_count;

    const char *soname, *rpath, *runpath, *interpreter; /* NULL if absent */
    VEC(elf_dependency) dependencies;

    const char *strings;
    size_t string_size;
    const Elf64_Sym *symbols;
    size_t symbol_room;              /* a lower index is safe in `symbols` and `symbol_versions` */
    const uint16_t *symbol_versions; /* NULL if the object has no versions */
    elf_version *versions;           /* by index */
    size_t version_count;
    bool defines_versions;
    elf_version own_version; /* the node that names the file itself, if it defines any */
    elf_hash hash;
    elf_relocations relocations[2]; /* ordinary ones past the relative ones, then the PLT's */

    elf_range relro;   /* read-only once it is relocated */
    elf_range data;    /* the last writable segment */
    uint64_t tls_size; /* rounded up to its alignment */
    bool program;      /* an executable, which dlopen refuses */
    bool symbolic, no_delete, no_open, no_default_libraries, executable_stack;
    bool bind_now; /* linked with -z now */
} elf_object;

/* Returns the last entry with this tag, or NULL. */
const Elf64_Dyn *elf_dynamic_entry(const elf_object *object, int64_t tag);

/* Returns the value of the last entry with this tag, or 0. */
uint64_t elf_dynamic_value(const elf_object *object, int64_t tag);

/* Returns the table that the tag points to, or an empty span. If no other entry gives its size, the
 * span may go on past its end. */
elf_span elf_dynamic_span(const elf_object *object, int64_t tag, size_t alignment);

/* Returns the link-time addresses of DT_JMPREL, or of DT_RELA past its relative relocations. */
elf_range elf_dynamic_relocations(const elf_object *object, int64_t tag);

/* Reads a file's notes, and the tables that linking needs. Neighbours share one system call. */
void elf_dynamic_prefetch(const elf_object *object);

/* Returns NULL if the offset is outside the string table. */
static inline const char *elf_string(const elf_object *object, uint64_t offset)
{
    return offset < object->string_size ? object->strings + offset : NULL;
}

#endif
