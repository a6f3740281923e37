/* Keeps a running job's recording small. Of the processes that have ended and are alike, the one
 * that started first stays in the recording. The others become a line each here, and their room is
 * freed. Nothing is judged meanwhile, since that depends on how the job ends. */
#ifndef JOB_LEDGER_H
#define JOB_LEDGER_H

#include "job/trace/recording.h"
#include "job/trace/stalls.h"

/* What is reported of one program that one process ran, beyond what like ones share. */
typedef struct ledger_line {
    uint64_t place; /* the `first` of its entry, by which processes are in order */
    uint64_t start_time, dlopen_time;
    int32_t pid, rank;              /* the rank is -1 if there is none */
    const struct ledger_line *like; /* the line of the like process that stays; NULL in that one */
} ledger_line;

typedef struct ledger {
    arena *memory;
    VEC(ledger_line) folded; /* in no order */
    map kept;                /* the line of each process that stays, by its likeness */
    uint64_t claimed;        /* of the recording, at the last pass */
    long long passed_ms;     /* when that pass ended */
    long long listing_ms;    /* the processor time that it took to find the processes */
} ledger;

ledger ledger_begin(arena *memory);

ledger_line ledger_line_of(uint64_t place, const trace *traced);

/* Folds processes for a short while, if that is due. `command` is the command's own process.
 * Returns the milliseconds until it should be called again. Nothing else may be reading the
 * recording. */
long ledger_fold(ledger *book, recording *recorded, const stalls *stuck, long command);

#endif
