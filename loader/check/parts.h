/* Divides a request's paths into parts, each of which is one process. */
#ifndef CHECK_PARTS_H
#define CHECK_PARTS_H

#include "hosts/preset_file.h"
#include "hosts/target.h"

typedef VEC(target_part *) target_parts;

typedef struct request_parts {
    target_parts parts;
    string_vec prefixes; /* paths that are whole installations, which check/prefix divides */
    preset_list presets;
} request_parts;

/* Makes a part for each program, for each preset, and for each path that no preset recognises; the
 * caller joins those of the last kind that share a host. `gaps` gets the reason wherever a search
 * for plugins was cut short. */
mcaload_status parts_divide(arena *memory, const target_request *request, request_parts *made,
                            string_vec *gaps, mcaload_error *error);

/* Fills a zeroed part with all the paths, taking each for a plugin. */
mcaload_status parts_of_files(arena *memory, const target_request *request, target_part *part,
                              mcaload_error *error);

/* Returns the first preset that the files' contents show, or else `preset_none`. */
const host_preset *parts_recognise(ldso_world *world, const target_request *request,
                                   const preset_list *presets, const target_entries *entries);

/* Adds the files of `other` to `part`. */
void parts_join(arena *memory, target_part *part, const target_part *other);

#endif
