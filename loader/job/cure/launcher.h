/* What --cure must know of the launchers of parallel jobs. */
#ifndef JOB_CURE_LAUNCHER_H
#define JOB_CURE_LAUNCHER_H

#include "base/arena.h"

/* Returns the command, with options added if its launcher would not pass the pins on to other
 * machines by itself. */
string_vec launcher_forward_pins(arena *memory, const string_vec *command);

/* Whether mcaload is itself one of several ranks. */
bool launcher_started_several(void);

bool launcher_is_named(const char *command);

#endif
