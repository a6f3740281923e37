/* A component's manifest, from the ELF notes that component.h writes. Only the format is checked
 * here; whether names and defaults make sense is for the catalog. */
#ifndef ELF_MANIFEST_H
#define ELF_MANIFEST_H

#include "base/arena.h"

#include <mcaload/mcaload.h>

/* The values are the types of the notes. */
typedef enum clause_kind {
    CLAUSE_REQUIRES = 5,   /* `subject` is a framework */
    CLAUSE_RANGE = 6,      /* `subject` is a parameter; then its minimum and its maximum */
    CLAUSE_DEPRECATED = 7, /* `subject` is a parameter; then its former name */
    CLAUSE_PATTERN = 8,    /* `subject` is a parameter; then an expression, and its form in words */
    CLAUSE_UNSHARED = 9    /* only a framework has it */
} clause_kind;

/* A further statement of a manifest. A string that its kind does not use is empty. */
typedef struct clause {
    clause_kind kind;
    const char *subject, *first, *second;
} clause;

/* A framework's declaration is a manifest too, whose name is "base". */
typedef struct manifest {
    const char *framework, *name, *release, *summary;
    int interface_version;
    int priority;
    bool is_framework;
    int oldest_interface_version; /* of a framework */
    const char *isolation;        /* as a user would set it; NULL without MCALOAD_ISOLATE */
    VEC(mcaload_param) params;    /* by name; `choices` is NULL unless it is an enumeration */
    VEC(clause) clauses;          /* in the order of clause_compare() */
} manifest;

typedef enum manifest_state {
    MANIFEST_FOUND,
    MANIFEST_ABSENT,    /* a sound file with no manifest for that component */
    MANIFEST_BAD,       /* its notes are damaged or contradict each other */
    MANIFEST_UNREADABLE /* missing, not a regular file, not ELF, truncated or foreign */
} manifest_state;

typedef struct manifest_result {
    manifest_state state;
    manifest found;
    const char *cause, *cure; /* set unless it was found; neither has the file's name */
} manifest_result;

int clause_compare(const void *left, const void *right);

/* Returns the first clause of that kind about `subject`, or NULL. */
const clause *manifest_clause(const manifest *described, clause_kind kind, const char *subject);

/* Each reader puts its whole result in `memory`; test the arena's `failed` before trusting it. */

/* Reads a file in four system calls: open, read, lseek or a second read, and close. */
manifest_result manifest_read_file(arena *memory, const char *path, const char *framework,
                                   const char *name);

/* Reads as manifest_read_file() does, with a path that is relative to an open directory. */
manifest_result manifest_read_at(arena *memory, int directory, const char *path,
                                 const char *framework, const char *name);

/* Reads the notes of the loaded object that holds `address`: for built-ins. */
manifest_result manifest_read_loaded(arena *memory, const void *address, const char *framework,
                                     const char *name);

/* Reads the notes of an image. A NULL `framework` and `name` select its first component. */
struct elf_image;
manifest_result manifest_read_image(arena *memory, const struct elf_image *image,
                                    const char *framework, const char *name);

#endif
