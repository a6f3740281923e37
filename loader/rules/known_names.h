/* Names whose definitions are interchangeable, or made to be replaced, by long convention. */
#ifndef RULES_KNOWN_NAMES_H
#define RULES_KNOWN_NAMES_H

typedef enum known_kind {
    KNOWN_HOOK,    /* a library's manual invites its users to define it */
    KNOWN_STAND_IN /* programs carry their own for systems that lack it */
} known_kind;

typedef struct known_name {
    const char *names; /* separated by blanks; each may have one * */
    known_kind kind;
    const char *reason;
} known_name;

/* NULL if it is none of them. */
const known_name *known_names_find(const char *name);

#endif
