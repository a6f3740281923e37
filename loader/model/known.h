/* What is known of real software and cannot be read from its files. Checking, loading and watching
 * all use this one table, whose rows are in known_table.c. */
#ifndef MODEL_KNOWN_H
#define MODEL_KNOWN_H

#include "elf/symbols.h"

typedef enum known_kind {
    /* Rows of symbol names: */
    KNOWN_PROGRAM_HOOK, /* the program's definition is meant to win, and no other */
    KNOWN_LIBRARY_HOOK, /* a library invites whatever links it to replace its default */
    KNOWN_STAND_IN,     /* programs carry their own copy, for systems that lack it */
    KNOWN_UNUSED_CLASH, /* the program's is another function, but plugins do not reach the call */
    KNOWN_STANDARD,     /* a file that defines one of these implements that standard */
    KNOWN_MATH,         /* a file that defines one of these implements libm */
    KNOWN_ALLOCATOR,
    KNOWN_EARLY_RUNTIME, /* a runtime that must start with the process; the row has sonames too */
    KNOWN_HOOKED,        /* functions of the C library that a KNOWN_HOOKER patches */
    KNOWN_SAFE_VERSION,  /* the oldest version of these serves wherever the newest would */
    KNOWN_IMPORTED,      /* a file that has one of these is a module that is loaded by its name */
    KNOWN_EXIT,          /* these end the process */
    KNOWN_LEFTOVER, /* the first leaves a pointer to the caller's code behind; the rest take it back
                     */
    /* Rows of one family of MPI, which the title names: */
    KNOWN_MPI,       /* only its libraries define one of these */
    KNOWN_MPI_USER,  /* a file that uses or needs one of these was built for it */
    KNOWN_LAUNCHER,  /* the variable in which its launcher counts ranks; then what a foreign library
                        defines or loads if it can talk to that launcher. The reason names the
                        launcher */
    KNOWN_CONTAINER, /* names of programs that run a command in a container */
    KNOWN_CONTAINER_HELPER, /* and of those that they start to set it up */
    KNOWN_REPORTER,         /* names of files that a failing process loads only to say so */
    /* Rows about the parameters of an MCA, by their names without the prefix: */
    KNOWN_BOOKKEEPING, /* a launcher sets these to tell a rank about its job */
    KNOWN_SECRET,      /* words; a parameter that has one in its name may hold a secret */
    KNOWN_SELECTING,   /* their values choose components or files */
    /* Rows of directory names: */
    KNOWN_STUBS,
    /* Rows of sonames: */
    KNOWN_FAMILY,       /* a vendor's files, which override each other and call each other lazily */
    KNOWN_WIDE,         /* it has BLAS's usual names, but takes 64-bit integers */
    KNOWN_GPU_DRIVER,   /* only a machine with that GPU has it */
    KNOWN_GPU,          /* a GPU's runtime, which is of no use without the driver */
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

/* Returns the first row of that kind. Every kind has one. */
const known_row *known_first(known_kind kind);

/* Whether a row of that kind lists the name. */
bool known_lists(known_kind kind, const char *name);

/* Returns the next row of that kind after `previous`, or its first after NULL; NULL past the last.
 */
const known_row *known_next(known_kind kind, const known_row *previous);

/* Returns the row of that kind that lists the name, or NULL. */
const known_row *known_listing(known_kind kind, const char *name);

/* Returns the family of MPI that the library implements, or NULL. */
const known_row *known_mpi(const elf_object *library);

/* Whether the name is of BLAS's or LAPACK's interface, by its spelling. */
bool known_is_blas_name(const char *name);

/* Whether the library defines one of the row's names. */
bool known_is_defined_by(const known_row *row, const elf_object *library);

/* Returns the row of a name that is defined twice on purpose or without harm, or NULL. */
const known_row *known_name(const char *name);

/* Returns the family that the library belongs to, or NULL. */
const known_row *known_family(const elf_object *library);

/* Whether two libraries are different members of one family, and not two builds of one member. */
bool known_are_relatives(const elf_object *a, const elf_object *b);

/* Whether only one of two libraries takes 64-bit integers under the name that both define. */
bool known_widths_differ(const elf_object *a, const elf_object *b, const char *name);

/* Returns the standard that both files implement and that the name belongs to, or NULL. */
const known_row *known_standard(const elf_object *a, const elf_object *b, const char *name);

/* Whether the library implements BLAS or LAPACK, and the name is one of those routines and no hook.
 */
bool known_is_standard_routine(const elf_object *library, const char *name);

/* Returns the runtime that both files are builds of, or NULL. */
const known_row *known_runtime_of(const elf_object *a, const elf_object *b);

/* Returns each runtime in turn, and NULL past the last. */
const known_row *known_runtime_at(size_t index);

#endif
