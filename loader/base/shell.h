/* Quoting for advice that is meant to be pasted into a shell. */
#ifndef BASE_SHELL_H
#define BASE_SHELL_H

#include "base/arena.h"

/* Returns the word, in quotes if it needs them. */
const char *shell_quote(arena *memory, const char *word);

#endif
