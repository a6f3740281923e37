/* Which preset some files belong to. */
#ifndef HOSTS_RECOGNISE_H
#define HOSTS_RECOGNISE_H

#include "hosts/preset_file.h"
#include "hosts/target.h"

/* The first preset that the files show, or NULL. Their names alone never do. */
const check_preset *recognise_preset(arena *memory, const check_request *request,
                                     const check_presets *presets, const check_entries *entries);

#endif
