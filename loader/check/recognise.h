/* Which preset some files belong to. */
#ifndef CHECK_RECOGNISE_H
#define CHECK_RECOGNISE_H

#include "check/preset_file.h"
#include "check/target.h"

/* The first preset that the files show, or NULL. Their names alone never do. */
const check_preset *recognise_preset(arena *memory, const check_request *request,
                                     const check_presets *presets, const check_entries *entries);

#endif
