/* What is known of real software and cannot be read from its files, as rows of data. Checking,
 * loading and watching all use this one table, through known.h. */
#ifndef MODEL_KNOWN_TABLE_H
#define MODEL_KNOWN_TABLE_H

#include <stddef.h>

typedef enum known_kind {
    /* Rows of symbol names: */
    KNOWN_PROGRAM_HOOK, /* the program's definition is meant to win, and no other */
    KNOWN_LIBRARY_HOOK, /* a library invites whatever links it to replace its default */
    KNOWN_STAND_IN,     /* programs carry their own copy, for systems that lack it */
    KNOWN_UNUSED_CLASH, /* the program's is another function, but plugins do not reach the call */
    KNOWN_STANDARD,     /* a file that defines one of these implements that standard */
    KNOWN_MATH,         /* the same, for the standard of libm */
    KNOWN_ALLOCATOR,
    KNOWN_EARLY_RUNTIME, /* it has sonames too */
    KNOWN_HOOKED,
    /* Rows of sonames: */
    KNOWN_FAMILY,       /* a vendor's files, which override each other and call each other lazily */
    KNOWN_WIDE,         /* it has BLAS's usual names, but takes 64-bit integers */
    KNOWN_EITHER_WIDTH, /* it forwards to whichever of the two the program asks for */
    /* Rows of one symbol, which only that runtime defines: */
    KNOWN_HOOKER,   /* it changes the C library's text */
    KNOWN_RUNTIME,  /* the users of one build cannot use another */
    KNOWN_INTERFACE /* one build can serve the users of another */
} known_kind;

typedef struct known_row {
    known_kind kind;
    const char *title;  /* NULL where the names say it */
    const char *names;  /* separated by blanks; each may have one * */
    const char *reason; /* for a runtime: what two builds in one process do */
} known_row;

extern const known_row known_table[];
extern const size_t known_table_size;

#endif
