/* The name that a user probably meant. */
#ifndef CONFIG_SUGGEST_H
#define CONFIG_SUGGEST_H

#include "base/arena.h"

/* The one of `names` that is fewest edits from `typed`, case aside; NULL if none is close. */
const char *suggest_nearest(const char *typed, const string_vec *names);

/* "; did you mean NAME?", or "" if no name is close. */
const char *suggest_phrase(arena *memory, const char *typed, const string_vec *names);

#endif
