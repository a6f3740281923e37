/* Whether a manifest that could be read also makes sense. */
#ifndef CATALOG_JUDGE_H
#define CATALOG_JUDGE_H

#include "elf/manifest.h"

/* Rank agreement sends names in buffers of a fixed size. */
enum {
    LONGEST_NAME = 100
};

/* Letters and digits, and not a prefix of mcaload's own parameters. */
bool is_framework_name(const char *name);

/* NULL if it is sound; else the cause and the way out, without the file's name. */
const char *manifest_judge(arena *memory, const manifest *found);

#endif
