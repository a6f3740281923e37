/* What the auditors read from a link map of this process. */
#ifndef AUDIT_MAPS_H
#define AUDIT_MAPS_H

#include "audit/layout.h"
#include "audit/notes.h"

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

typedef const struct link_map audit_map;

/* Finds the private members, from the program's map and ld.so's, as they are when an auditor first
 * sees them. If it returns false, nothing else here may be called. */
bool map_find_layout(audit_map *program, audit_map *loader);

const layout_body *map_body(audit_map *object);
audit_map *map_head(audit_map *object); /* the first of its namespace */
bool map_is_relocated(audit_map *object);
bool map_is_initialised(audit_map *object); /* its constructors have been started */
bool map_is_deepbound(audit_map *object, audit_map *head);

/* Returns false for the placeholder that stands for ld.so in a further namespace. */
bool map_is_real(audit_map *object);

/* Returns the name first asked for. An auditor that serves files may have changed l_name. */
const char *map_first_name(audit_map *object);

/* Whether the object was opened or asked for by `name`. ld.so also matches its soname. */
bool map_answers_to(audit_map *object, const char *name);

/* Returns the first segment of this type after `previous`, which may be NULL; or NULL. */
const Elf64_Phdr *map_segment(audit_map *object, uint32_t type, const Elf64_Phdr *previous);

/* Whether the relocation puts a symbol's address where only ld.so writes. A program may change,
 * protect or unmap its own data, so no other place is read. */
bool map_keeps_slot(audit_map *object, const Elf64_Rela *relocation);

/* Returns the place where the map's private words have these values in a row, or NULL. */
uintptr_t *map_find_words(audit_map *object, const uintptr_t *values, size_t count);

/* Returns the contents of the object's GNU note of this type; empty if it has none. */
note_contents map_find_note(audit_map *object, uint32_t type);

typedef struct map_definition {
    audit_map *object;
    const Elf64_Sym *symbol;
} map_definition;

/* Returns the first definition in `scope` that a reference would take, or all zeroes. */
map_definition map_look_up(const layout_scope *scope, const char *name, const char *version);

#endif
