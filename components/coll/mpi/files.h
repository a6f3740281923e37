/* Questions about the files that are loaded in this process. Any thread. */
#ifndef COLL_MPI_FILES_H
#define COLL_MPI_FILES_H

#include <stdbool.h>
#include <stddef.h>

typedef void any_function(void);

/* dlsym() for a function. */
any_function *files_function(void *scope, const char *name);

/* The path of the file that holds `function`, or "". It lives as long as that file is loaded. */
const char *files_path_of(any_function *function);

/* What follows the last slash of `path`. */
const char *files_base_name(const char *path);

/* Whether some file's base name starts with `prefix`. */
bool files_have_one_called(const char *prefix);

/* Whether the file at `path` defines or imports a symbol, or needs a library, of this name. The
 * program's own path is "". */
bool files_mentions(const char *path, const char *name);

/* The path of the file that is number `index`, from 0, of those that mention `name`; or NULL. */
const char *files_nth_mentioning(const char *name, size_t index);

#endif
