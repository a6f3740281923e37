/* Finds the name that a user probably meant. */
#ifndef CONFIG_SUGGEST_H
#define CONFIG_SUGGEST_H

#include "base/arena.h"

/* Returns the name that is fewest edits from `typed`, case aside, or NULL if none is close. */
const char *suggest_nearest(const char *typed, const string_vec *names);

/* Returns "; did you mean NAME?", or "" if no name is close. */
const char *suggest_phrase(arena *memory, const char *typed, const string_vec *names);

#endif
