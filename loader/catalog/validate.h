/* Checks that a manifest which could be read also makes sense. */
#ifndef CATALOG_VALIDATE_H
#define CATALOG_VALIDATE_H

#include "elf/defect.h"
#include "elf/manifest.h"

/* Rank agreement works in buffers of a fixed size. */
enum {
    LONGEST_NAME = 100,
    MOST_REQUIREMENTS = 16
};

/* Returns true for letters and digits that are not a prefix of mcaload's own parameters. */
bool is_framework_name(const char *name);

/* Returns NULL if a component, or else a framework, may declare the parameter; else why not. */
const char *declaration_defect(arena *memory, const mcaload_param *spec, bool of_framework);

/* Returns the manifest's first defect, whose `cause` is NULL if there is none. */
elf_defect manifest_validate(arena *memory, const manifest *found);

/* Returns NULL if a sound manifest was found; else the cause and the cure, as one phrase. */
const char *manifest_defect_text(arena *memory, const manifest_result *result);

/* Compares two manifests of one component: everything but the framework and the name. */
bool manifest_equal(const manifest *a, const manifest *b);

#endif
