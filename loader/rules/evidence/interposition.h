/* Judges an interposition: a reference that lands in another definition than the one meant. Real
 * software interposes all the time, so the files are searched for evidence that it is harmless.
 * Without any, the case keeps its rule's severity. */
#ifndef RULES_EVIDENCE_INTERPOSITION_H
#define RULES_EVIDENCE_INTERPOSITION_H

#include "rules/rule.h"

/* The evidence that was found, which becomes the case's `kind`. */
typedef enum evidence_kind {
    EVIDENCE_NONE,
    EVIDENCE_TWIN,        /* the same code or constants */
    EVIDENCE_TWIN_STATE,  /* the same, but each copy has writable data of its own */
    EVIDENCE_KNOWN_NAME,  /* a hook or a common block */
    EVIDENCE_STAND_IN,    /* a copy of a common function, or another implementation of a standard */
    EVIDENCE_UNUSED,      /* a known clash, on a path that plugins do not take */
    EVIDENCE_FAMILY,      /* one of a vendor's layers replaces a part of another */
    EVIDENCE_WIDTH,       /* a BLAS for 64-bit integers, and one for 32 */
    EVIDENCE_PLACEHOLDER, /* the host's variable is meant to win */
    EVIDENCE_ALLOCATOR,   /* operator new is replaced for a part of the process */
    EVIDENCE_VERSION,     /* a library defines it under the version of one that it links */
    EVIDENCE_LIKE_DATA,   /* tables that are equal as far as they could be compared */
    EVIDENCE_PROGRAM,     /* the program replaces a part of a library that it was linked with */
    EVIDENCE_WEAK_RIVAL,  /* two plugins have weak definitions that differ */
    EVIDENCE_ONE_ENTITY,  /* copies of what C++ emits in each user, though they are not weak */
    EVIDENCE_TWICE,       /* the constructors of both files run on the one variable */
    EVIDENCE_ONE_TREE,    /* it may be a copy, and one link tree has always run with it */
    EVIDENCE_STRING_ABI /* one name for templates that were built for two layouts of std::string */
} evidence_kind;

/* Sets the case's kind and verdict, and its remark to the fact that they rest on. */
void evidence_weigh(rules_pass *pass, const ldso_load *load, rule_case *the_case);

/* Does the part of evidence_weigh() that reads no code. Returns false if that finds no evidence. */
bool evidence_weigh_name(const process *model, rule_case *the_case);

/* Whether the constructors of both definers set up the one variable that is left, or call the one
 * function that does. With `and_end`, their destructors must use that variable too. If so, sets the
 * case's kind, verdict and remark. */
bool evidence_weigh_constructors(rules_pass *pass, rule_case *the_case, bool and_end);

/* Takes a case that harmless_stands_in() excuses. If a sibling's weak definition displaces a weak
 * one that is shown to differ, sets the kind, verdict and remark, and returns true. */
bool evidence_weigh_weak(rules_pass *pass, rule_case *the_case);

/* Whether two definitions of the name are the same code or data, whatever state they reach. */
bool evidence_shows_twins(rules_pass *pass, const char *name, ldso_definition a, ldso_definition b);

/* Whether two definitions are shown to differ. Code that cannot be read is neither twin nor
 * different. */
bool evidence_shows_difference(rules_pass *pass, const char *name, ldso_definition a,
                               ldso_definition b);

/* Whether no export of the file reaches writable data, so that a second copy of it is as good as
 * the first. False if that cannot be shown. */
bool evidence_shows_no_state(rules_pass *pass, const ldso_file *file);

/* Whether the definition is data that stays writable. */
bool evidence_is_variable(ldso_definition definition);

/* Whether the name is a form of operator new or operator delete. */
bool evidence_is_allocation(const char *name);

/* Closes the disassembler. A later comparison opens Capstone again. */
void evidence_close(rules_pass *pass);

#endif
