/* Records where the files of a process in a container are. The container may be gone by the time of
 * the report, and holding it open would keep its file systems busy. Call these only where
 * audit_confinement_now() allows any system call. */
#ifndef AUDIT_WATCH_SURROUNDINGS_H
#define AUDIT_WATCH_SURROUNDINGS_H

#include "audit/watch/log.h"

/* Whether this process has had other mounts or another root than mcaload, as far as was last seen.
 */
bool surroundings_are_apart(void);

/* Looks again. Returns the size of the table of mounts if that has yet to be recorded, or else 0.
 */
size_t surroundings_look(void);

/* Records a table of that size, for which room is reserved. */
void surroundings_record_mounts(size_t size);

/* Records the path of an object with its links resolved, since those may be the container's own. */
void surroundings_record_path(uint64_t object, const char *name);

/* If this process is Apptainer, has it pass the recorder on only to a container that has the file.
 * Call it before the program's own code has run. */
void surroundings_prepare_apptainer(const char *program);

#endif
