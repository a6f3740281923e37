/* Divides a request's paths into parts, each of which is one process. */
#ifndef CHECK_PARTS_H
#define CHECK_PARTS_H

#include "hosts/target.h"

typedef VEC(target_part *) target_parts;

/* Makes a part for each program, for each preset, and for each path that no preset recognises; the
 * caller joins those of the last kind that share a host. `gaps` gets the reason wherever a search
 * for plugins was cut short. */
mcaload_status parts_divide(arena *memory, const target_request *request, target_parts *parts,
                            string_vec *gaps, mcaload_error *error);

/* Fills a zeroed part with all the paths, taking each for a plugin. */
mcaload_status parts_of_files(arena *memory, const target_request *request, target_part *part,
                              mcaload_error *error);

/* Adds the files of `other` to `part`. */
void parts_join(arena *memory, target_part *part, const target_part *other);

#endif
