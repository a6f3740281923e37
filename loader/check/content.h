/* Tells what a file or a directory is from its content, whatever its name. */
#ifndef CHECK_CONTENT_H
#define CHECK_CONTENT_H

#include "ldso/folder.h"

/* Whether the name is of a source file, a document or an archive. Nine files in ten are, and
 * opening them all would take longer than the check. */
bool content_is_never_elf(const char *name);

/* Whether the file is a script for the link editor, as libc.so is. */
bool content_is_linker_script(arena *memory, const machine *on, const char *path);

/* Whether the file is a shared object with a name of its host's own, as Octave's *.oct are. A name
 * with ".so" in it is judged by that, since x.so.orig is a leftover. */
bool content_is_renamed_plugin(arena *memory, const machine *on, const char *path);

/* Whether the directory has a subdirectory of one of the names, which have blanks between them. */
bool content_has_folder(arena *memory, const machine *on, const char *path, const char *names);

/* Whether EasyBuild installed one package in the directory. */
bool content_is_easybuilds(arena *memory, const machine *on, const char *path);

/* Whether the directory is mostly of libraries, which no host opens side by side. */
bool content_is_of_libraries(arena *memory, const machine *on, const folder_listing *folder);

#endif
