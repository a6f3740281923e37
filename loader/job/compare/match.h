/* Says which processes and files of two records stand for each other. */
#ifndef JOB_COMPARE_MATCH_H
#define JOB_COMPARE_MATCH_H

#include "base/map.h"
#include "job/record/record.h"

/* One of two processes. */
typedef struct match_side {
    const record_process *process;
    bool is_finished; /* so it loaded all that it meant to */
    long *partners;   /* for each file, the index of the other side's, or RECORD_NONE */
    long last_shared; /* the last of its files that both loaded */
} match_side;

/* A prefix of the first side, and where the same builds lie on the second. */
typedef struct match_move {
    const char *from, *to;
} match_move;

typedef struct match {
    match_side sides[2];
    VEC(match_move) moves;
} match;

typedef VEC(match) matches;

/* Pairs each process of the first record with the likest of the second. `alone` gets the programs
 * of each record that have no partner. */
matches match_records(arena *memory, const record *const records[2], string_vec alone[2]);

/* For a file of that side, these return the other side's, and the one that asked for it; or NULL.
 */
const record_file *match_partner(const match *pair, size_t side, const record_file *file);
const record_file *match_asker(const match *pair, size_t side, const record_file *file);

/* Whether the two are known to be one build, or nothing shows otherwise. */
bool match_same_build(const record_file *a, const record_file *b);

/* Whether the first side's path, or list of paths, is the second's once its prefix has moved. */
bool match_same_place(arena *memory, const match *pair, const char *first, const char *second);

/* Returns a file's name without what changes from release to release: "libssl" for libssl.so.3. */
const char *match_stem(arena *memory, const char *path);

#endif
