/* Puts a difference between two records into words. */
#ifndef JOB_COMPARE_WORDING_H
#define JOB_COMPARE_WORDING_H

#include "job/compare/differences.h"

typedef struct wording {
    arena *memory;
    const char *names[2]; /* of the sides: "bad.json", or "ranks 8-11" */
    bool verbose;
} wording;

report_difference wording_of(const wording *say, const difference *found);

/* Returns a variable's value in quotes, "set" if it is withheld, or "unset" for NULL. */
const char *wording_value(arena *memory, const record_setting *variable);

#endif
