/* Builds the model of the process that some files would make, in any order of its plugins. */
#ifndef MODEL_FROM_FILES_H
#define MODEL_FROM_FILES_H

#include "model/process.h"

/* The struct points into itself, so it must not move. */
typedef struct files_process {
    process model;
    ldso_world world;
    ldso_space host;
    bool settles_unique; /* relocate the host, for the unique symbols that it puts first */
} files_process;

/* Starts an empty model in the machine's environment. Set the world's arch and the mode next. */
void files_begin(arena *memory, const machine *on, files_process *files);

/* Finds ld.so, before any library is searched for. A NULL `program` stands for a bare C program,
 * here and below. */
void files_find_loader(files_process *files, const ldso_file *program);

/* These return the load, which joins the host unless it is broken; NULL if memory ran out. */
ldso_load *files_start(files_process *files, ldso_file *program, const string_vec *preloads);
ldso_load *files_open_library(files_process *files, const char *name);

/* Adds another program that the same plugins serve. Its names come last in the global scope. */
ldso_load *files_add_program(files_process *files, ldso_file *program);

/* Makes the program's start the process's only plugin, so that its own libraries are judged. NULL
 * if memory ran out. */
process_plugin *files_predict_start(process *model, ldso_file *program, const string_vec *preloads);

/* Undoes all since files_find_loader(), but keeps the parsed files, the mode and the habits. */
void files_forget_process(files_process *files);

/* Models the dlopen of a plugin, in the process's mode, and leaves the host as it was. NULL if
 * memory ran out. */
ldso_load *files_predict(files_process *files, const char *path);

/* Adds to each plugin's `exposed` the libraries that its probe saw become global. */
void files_learn(files_process *files);

#endif
