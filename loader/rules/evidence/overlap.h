/* How much of their interfaces two libraries have in common. */
#ifndef RULES_EVIDENCE_OVERLAP_H
#define RULES_EVIDENCE_OVERLAP_H

#include "model/known.h"
#include "rules/rule.h"

enum {
    OVERLAP_MANY = 8 /* functions in common, which are then no coincidence */
};

typedef enum overlap_kind {
    OVERLAP_LITTLE,
    OVERLAP_BUNDLE, /* a larger library has most of the functions of a smaller one */
    OVERLAP_BUILDS  /* they export much the same interface, or are builds of a known runtime */
} overlap_kind;

typedef struct overlap {
    overlap_kind kind;
    const known_row *known;   /* the runtime that both are builds of, or NULL */
    size_t shared;            /* functions that both export */
    const ldso_file *smaller; /* the one that exports fewer; NULL if they were not counted */
    size_t smaller_count;
} overlap;

overlap overlap_of(rules_pass *pass, const ldso_object *a, const ldso_object *b);

/* Returns a sentence on an OVERLAP_BUNDLE of the two. */
const char *overlap_describe(rules_pass *pass, const ldso_object *a, const ldso_object *b);

/* Plugins do not count as libraries, since they share one interface by design. Programs do. */
bool overlap_is_library(const ldso_object *object);

/* Whether the symbol is a function of a file's interface. */
bool overlap_counts(const Elf64_Sym *symbol);

/* Returns the query for another file's definition of the same name and version. */
elf_query overlap_query(const elf_object *elf, const Elf64_Sym *symbol);

#endif
