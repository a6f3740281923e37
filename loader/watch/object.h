/* What the recorder reads from a link map of this process. */
#ifndef WATCH_OBJECT_H
#define WATCH_OBJECT_H

#include "watch/layout.h"
#include "watch/record.h"

#include <link.h>
#include <stdbool.h>

#if defined __x86_64__
enum {
    GOT_RELOCATION = R_X86_64_GLOB_DAT,
    PLT_RELOCATION = R_X86_64_JUMP_SLOT,
    WORD_RELOCATION = R_X86_64_64,
    STATIC_TLS_RELOCATION = R_X86_64_TPOFF64
};
#elif defined __aarch64__
enum {
    GOT_RELOCATION = R_AARCH64_GLOB_DAT,
    PLT_RELOCATION = R_AARCH64_JUMP_SLOT,
    WORD_RELOCATION = R_AARCH64_ABS64,
    STATIC_TLS_RELOCATION = R_AARCH64_TLS_TPREL
};
#elif defined __powerpc64__
enum {
    GOT_RELOCATION = R_PPC64_GLOB_DAT,
    PLT_RELOCATION = R_PPC64_JMP_SLOT,
    WORD_RELOCATION = R_PPC64_ADDR64,
    STATIC_TLS_RELOCATION = R_PPC64_TPREL64
};
#endif

typedef const struct link_map watch_object;

/* Finds the private members, from the program's map and ld.so's, as they are when an auditor first
 * sees them. If it returns false, nothing else here may be called. */
bool object_learn_layout(watch_object *program, watch_object *loader, const Elf64_auxv_t *vector);

uint64_t object_vector_value(const Elf64_auxv_t *vector, uint64_t type);

const layout_body *object_body(watch_object *object);
const Elf64_Phdr *object_segment(watch_object *object, uint32_t type); /* or NULL */
bool object_is_relocated(watch_object *object);
bool object_is_deepbound(watch_object *object, watch_object *head);

/* Its size, or 0 if there is none. */
uint32_t object_build_id(watch_object *object, unsigned char id[WATCH_MOST_BUILD_ID]);

typedef struct object_table {
    const Elf64_Rela *items;
    size_t count;
} object_table;

typedef struct object_relocations {
    object_table data, calls; /* the first without the relative ones that lead it */
    const Elf64_Sym *symbols;
} object_relocations;

void object_read_relocations(watch_object *object, object_relocations *found);

#endif
