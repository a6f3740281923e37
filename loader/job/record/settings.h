/* Chooses what a record may say of an environment. A record goes to strangers, so a value is kept
 * only if it is of a kind that holds no secret. */
#ifndef JOB_RECORD_SETTINGS_H
#define JOB_RECORD_SETTINGS_H

#include "job/record/record.h"

/* Returns the variables that steer loading and an MCA, sorted by name. */
record_settings settings_select(arena *memory, const string_vec *environment);

#endif
