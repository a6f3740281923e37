/* Finds how two records differ, and which difference is likeliest to explain why the first failed.
 * Side 0 is that first record, and side 1 the one that it is held against. */
#ifndef JOB_COMPARE_DIFFERENCES_H
#define JOB_COMPARE_DIFFERENCES_H

#include "job/compare/match.h"

typedef enum difference_kind {
    DIFFERENCE_BINDING,
    DIFFERENCE_COPY,  /* the search found another file */
    DIFFERENCE_BUILD, /* the same search found another build */
    DIFFERENCE_FAILED,
    DIFFERENCE_ONLY,
    DIFFERENCE_MODE,
    DIFFERENCE_PROGRAM, /* the main one */
    /* The rest do not set ranks apart: */
    DIFFERENCE_UNFINISHED, /* the other side ended before it got to these files */
    /* The rest are not about what was loaded or bound: */
    DIFFERENCE_SETTING,
    DIFFERENCE_HELPERS, /* other programs, such as a shell around the main one */
    DIFFERENCE_ORDER,
    DIFFERENCE_KINDS
} difference_kind;

/* One file, name or variable that differs. Members that the kind does not speak of are NULL. */
typedef struct difference_item {
    const match *pair;
    const record_file *files[2]; /* of a binding: the one that serves it on each side */
    const record_file *user;
    const char
        *name; /* of a file: a symbol of the tied finding that it serves on side 1, or NULL */
    const record_failure *failure;
} difference_item;

/* Like items, which are told together. */
typedef struct difference {
    difference_kind kind;
    size_t side; /* that has the file or the program, or whose load failed */
    VEC(difference_item) items;
    const char *place;         /* the package or directory of its files */
    const report_finding *tie; /* of side 0 alone, and about these items; may be NULL */
    int weight;
    size_t number;
} difference;

typedef struct differences {
    VEC(difference *) list; /* the heaviest first */
    size_t same, moved;     /* files of one build, and those of them that lie elsewhere */
} differences;

differences differences_find(arena *memory, const record *first, const record *second);

/* Returns whether the list has a difference of a kind before `limit`. */
bool differences_have(const differences *found, difference_kind limit);

/* Returns the copy that lost to the item's file on that side, if it is the other side's build. */
const record_copy *differences_hidden(const difference_item *item, size_t side);

/* Returns the variables that chose the item's files, and that the sides have differently: the one
 * that found a file, and the list of its framework. */
string_vec differences_choosers(arena *memory, const difference_item *item);

#endif
