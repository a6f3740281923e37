/* The programs and libraries near a plugin directory that could be its host. */
#ifndef HOSTS_CANDIDATES_H
#define HOSTS_CANDIDATES_H

#include "hosts/installation.h"
#include "hosts/needs.h"
#include "hosts/target.h"

typedef struct candidate {
    const char *path;
    bool program, opens_files;
    bool namesake, near; /* named after the directory; in a directory of the same package */
    bool plugin;         /* it is itself among the files that are checked */
    bool versioned;      /* its soname is, as a library's and unlike a plugin's */
    needs_supply supply;
    bool tried;
} candidate;

/* Set the first three members and zero the rest. */
typedef struct candidate_search {
    check_target *target;
    check_layout layout;
    const host_needs *needs;
    VEC(candidate) found; /* each supplies something, or opens files */
    string_vec distant;
    map seen;
    uint64_t bytes_read;
} candidate_search;

/* Looks at the namesakes and the package's own files, which are few. */
void candidates_find_near(candidate_search *search);

/* Then at the rest of the prefix's programs and libraries, up to a limit. */
void candidates_find_distant(candidate_search *search);

/* 2 if the file's strings name the directory, 1 if they name the package's, else 0. */
int candidates_naming(candidate_search *search, const char *path);

/* The prefix's programs that match the preset's patterns, in their order. */
string_vec candidates_of_preset(const check_target *target, const check_layout *layout);

#endif
