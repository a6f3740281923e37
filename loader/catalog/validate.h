/* Whether a manifest that could be read also makes sense. */
#ifndef CATALOG_VALIDATE_H
#define CATALOG_VALIDATE_H

#include "elf/defect.h"
#include "elf/manifest.h"

/* Rank agreement sends names in buffers of a fixed size. */
enum {
    LONGEST_NAME = 100
};

/* Letters and digits, and not a prefix of mcaload's own parameters. */
bool is_framework_name(const char *name);

/* It has no cause if the manifest is sound. */
elf_defect manifest_validate(arena *memory, const manifest *found);

/* NULL if one was found and is sound; else the cause and the way out, without the file's name. */
const char *manifest_tell_problem(arena *memory, const manifest_result *result);

/* Of two manifests of one component. */
bool manifest_equal(const manifest *a, const manifest *b);

#endif
