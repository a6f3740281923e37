/* Looks things up in the table of known software. */
#ifndef MODEL_KNOWN_H
#define MODEL_KNOWN_H

#include "elf/symbols.h"
#include "model/known_table.h"

/* Returns the first row of that kind. Every kind has one. */
const known_row *known_first(known_kind kind);

/* Whether a row of that kind lists the name. */
bool known_lists(known_kind kind, const char *name);

/* Whether the library defines one of the row's names. */
bool known_is_defined_by(const known_row *row, const elf_object *library);

/* The row of a name that is defined twice on purpose or without harm, or NULL. */
const known_row *known_name(const char *name);

/* The family that the library belongs to, or NULL. */
const known_row *known_family(const elf_object *library);

/* Whether two libraries are different members of one family, and not two builds of one member. */
bool known_are_relatives(const elf_object *a, const elf_object *b);

/* Whether only one of two libraries takes 64-bit integers under the name that both define. */
bool known_widths_differ(const elf_object *a, const elf_object *b, const char *name);

/* The standard that both files implement and that the name belongs to, or NULL. */
const known_row *known_standard(const elf_object *a, const elf_object *b, const char *name);

/* Each runtime in turn; NULL past the last. */
const known_row *known_runtime_at(size_t index);

#endif
