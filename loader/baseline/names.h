/* How a baseline names a file: by enough of the end of its path to tell it from every other file of
 * the check, and no more, so that the prefix may move. */
#ifndef BASELINE_NAMES_H
#define BASELINE_NAMES_H

#include "model/process.h"

/* All zeroes knows no file. Add everything before asking for a name. */
typedef struct baseline_names {
    machine machine;
    string_vec roots;   /* the directories that were checked */
    const char *common; /* the deepest directory that holds them all, or NULL */
    map files;          /* a set */
    map sharers;        /* for each ending of a path, how many of the files have it */
    map real_directories;
} baseline_names;

/* Adds a path that the user gave: a directory, or a file, which stands for its directory. */
void baseline_names_add_root(arena *memory, baseline_names *names, const char *path);
void baseline_names_add_file(arena *memory, baseline_names *names, const char *path);

/* Adds the plugins, and every file that the process loads or tries to. */
void baseline_names_add_process(arena *memory, baseline_names *names, const process *model);

/* Returns the name that a new baseline gives the file. */
const char *baseline_name_of(arena *memory, baseline_names *names, const char *path);

/* Returns every name that means this file and no other. */
string_vec baseline_names_of(arena *memory, baseline_names *names, const char *path);

#endif
