/* A producer: the process that some files would make, in any order of its plugins. */
#ifndef MODEL_FROM_FILES_H
#define MODEL_FROM_FILES_H

#include "model/process.h"

/* It points into itself, so it must not move. */
typedef struct files_process {
    process model;
    ldso_world world;
    ldso_space host;
    bool settles_unique; /* relocate the host, for the unique symbols that it puts first */
} files_process;

/* An empty one, in this process's environment. Set the world's machine and the mode next. */
void files_begin(arena *memory, const machine *on, files_process *made);

/* Finds ld.so, before any library is searched for. A NULL `program` stands for a bare C program,
 * here and below. */
void files_find_loader(files_process *made, const ldso_file *program);

/* These two give the load, which is in the host unless it is broken; NULL if memory ran out. */
ldso_load *files_start(files_process *made, ldso_file *program, const string_vec *preloads);
ldso_load *files_open_library(files_process *made, const char *name);

/* Another program that the same plugins serve. Its names come last in the global scope. */
ldso_load *files_add_program(files_process *made, ldso_file *program);

/* Makes the program's start the process's only plugin, so that its own libraries are judged. NULL
 * if memory ran out. */
process_plugin *files_predict_start(files_process *made, ldso_file *program,
                                    const string_vec *preloads);

/* Back to before files_find_loader(), but with the files that were read, the mode and the habits.
 */
void files_forget_process(files_process *made);

/* Models the dlopen of a plugin, in the process's mode, and leaves the host as it was. NULL if
 * memory ran out. */
ldso_load *files_predict(files_process *made, const char *path);

/* Takes in what the plugins' probes saw become global. */
void files_learn(files_process *made);

#endif
