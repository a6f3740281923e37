/* Finds the programs and libraries near a plugin directory that could be its host. */
#ifndef HOSTS_CANDIDATES_H
#define HOSTS_CANDIDATES_H

#include "hosts/needs.h"
#include "hosts/target.h"

typedef struct candidate {
    const char *path;
    bool program, opens_files;
    bool namesake, near; /* named after the directory; in a directory of the same package */
    bool plugin;         /* it is itself among the files that are checked */
    bool versioned;      /* its soname has a version, as a library's does and a plugin's does not */
    bool tried;          /* as the host */
    needs_supply supply;
} candidate;

/* Set the first two members and zero the rest. */
typedef struct candidate_search {
    check_target *target;
    host_needs needs;
    VEC(candidate) found; /* each meets some need, or opens files */
    string_vec distant;   /* the paths that are left for candidates_find_distant() */
    map examined;
    uint64_t bytes_read;
} candidate_search;

/* Examines the package's own files and those named after the directory, which are few. */
void candidates_find_near(candidate_search *search);

/* Examines the rest of the prefix's programs and libraries, up to a limit. Call it second. */
void candidates_find_distant(candidate_search *search);

/* Examines every other program and library of a prefix that is checked whole. Call it last. */
void candidates_find_anywhere(candidate_search *search);

/* Returns how many of the package's directory and the plugins' a file's strings name: 0, 1 or 2. */
size_t candidates_count_mentions(candidate_search *search, const char *path);

/* Returns the prefix's programs that match the preset's patterns, in the order of the patterns. */
string_vec candidates_of_preset(candidate_search *search);

#endif
