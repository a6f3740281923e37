/* The constants that an object passes to a function that it imports, such as dlopen's flags. */
#ifndef DISASM_CALLS_H
#define DISASM_CALLS_H

#include "elf/object.h"

typedef struct calls_query {
    const char *function;
    unsigned integer_argument; /* an int; counted from 0, and at most 5 */
    unsigned string_argument;
} calls_query;

#define CALLS_DLOPEN ((calls_query){"dlopen", 1, 0})

/* A call or a tail call. */
typedef struct calls_site {
    uint64_t address;
    VEC(uint32_t) values; /* that the integer argument can have, in rising order */
    bool constant;        /* the argument has no other values; `values` is then not empty */
    const char *string;   /* in the image; NULL unless that argument is always this string */
    bool null_string;     /* that argument is always NULL */
} calls_site;

typedef struct calls_result {
    VEC(calls_site) sites; /* by address */
    /* A clause that says why there may be more calls than these, or NULL: no Capstone, code that
     * could not be read, or the function's address is kept for later. */
    const char *gap;
} calls_result;

/* Finds the object's calls to `query.function`. Opens Capstone only if the object imports that
 * function. Test `memory->failed` afterwards. */
calls_result calls_find(arena *memory, const elf_object *object, calls_query query);

#endif
