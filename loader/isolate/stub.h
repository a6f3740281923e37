/* Writes a shared object that has no code: a name, dependencies, and symbols with absolute
 * addresses. Proxies and the root of a namespace are such stubs. */
#ifndef ISOLATE_STUB_H
#define ISOLATE_STUB_H

#include "base/text.h"

typedef struct stub_symbol {
    const char *name;
    uintptr_t address;
    size_t size;
    uint16_t version;   /* as in DT_VERSYM: an index, and the hidden bit */
    unsigned char info; /* as st_info */
} stub_symbol;

typedef struct stub_version {
    const char *name;
    uint16_t index; /* 2 or more */
} stub_version;

typedef struct stub_content {
    const char *soname;
    string_vec needed;
    VEC(stub_version) versions;
    VEC(stub_symbol) symbols;
} stub_content;

typedef struct stub {
    const char *soname;
    text file; /* empty if memory ran out */
} stub;

stub stub_build(arena *memory, const stub_content *content);

/* Puts the stub in a new memory file. Returns its descriptor, or -1 with errno set. */
int stub_open(const stub *built);

#endif
