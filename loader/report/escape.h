/* Escaping text for documents whose syntax gives some characters a meaning. */
#ifndef REPORT_ESCAPE_H
#define REPORT_ESCAPE_H

#include "base/text.h"

/* How a format spells each ASCII character; NULL for one that stands for itself. */
typedef const char *const escape_table[128];

/* Returns printable text with the table applied. U+FFFE and U+FFFF, which neither XML nor SVG can
 * hold, are spelt as text_printable() spells invalid bytes. */
const char *escape_text(arena *memory, const char *printable, escape_table spellings);

/* Returns the path as a URI has it, with all but unreserved characters and slashes as %NN. */
const char *escape_path(arena *memory, const char *path);

#endif
