/* From the paths that were given to the processes that they belong to. */
#ifndef CHECK_PARTS_H
#define CHECK_PARTS_H

#include "hosts/target.h"

typedef VEC(check_part *) check_parts;

/* One part for each program, for each preset, and for each path whose files no preset recognises.
 * Which of the last kind share a host is not known yet. `gaps` gets the reason wherever a search
 * for plugins was cut short. */
mcaload_status parts_divide(arena *memory, const check_request *request, check_parts *parts,
                            string_vec *gaps, mcaload_error *error);

/* One part, of the paths as files. */
mcaload_status parts_of_files(arena *memory, const check_request *request, check_part *part,
                              mcaload_error *error);

void parts_join(arena *memory, check_part *part, const check_part *other);

#endif
