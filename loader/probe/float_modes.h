/* The floating-point modes of the calling thread. */
#ifndef PROBE_FLOAT_MODES_H
#define PROBE_FLOAT_MODES_H

#include "base/arena.h"

typedef struct float_modes {
    int rounding, traps;
    bool flushes_to_zero, short_precision;
} float_modes;

/* Loads libm for the functions below. Returns false if it cannot; dlerror() then says why. */
bool float_modes_prepare(void);

float_modes float_modes_read(void);

/* Returns how the modes differ from `before`, in phrases like "changes the rounding direction". */
string_vec float_modes_changes(arena *memory, const float_modes *before);

#endif
