/* The one interface to the machine that is judged: its files, its environment and its processor.
 *
 * That is this machine, or an image under a root directory, with what is mounted into it. Every
 * path here starts with the root, even if a bind supplies the file; machine_path() makes one from a
 * path that a file of the image holds. Links and ".." below the root never lead out of the
 * container. No function changes a machine, so threads may share one. */
#ifndef LDSO_MACHINE_H
#define LDSO_MACHINE_H

#include "base/error.h"
#include "base/file.h"
#include "elf/arch.h"
#include "elf/source.h"
#include "ldso/mounts.h"

#include <sys/stat.h>

/* All zeroes is this machine. */
typedef struct machine {
    const char *root;      /* as given, unless that ends with dots; NULL for this machine */
    const char *real_root; /* with its links resolved */
    bool is_overlay;       /* the root holds only another arch's C library; the rest is ours */
    mount_binds binds;     /* none without a root */
    string_vec variables;  /* NAME=VALUE, each name once */
} machine;

/* Makes the machine whose files are under `root`, or this one if that is NULL.
 * ldso/container.h makes one with binds and variables. */
mcaload_status machine_at(arena *memory, const char *root, machine *result, mcaload_error *error);

/* Returns our spelling of a path that a process there uses. In an image, a relative one starts at
 * the root. */
const char *machine_path(arena *memory, const machine *on, const char *inner);

/* Returns the path as a process there spells it. */
const char *machine_inner_path(const machine *on, const char *path);

/* Returns our spelling of a path from the user. An absolute one is the image's. A relative one is
 * this machine's, so that a plugin which was built here can be tried against an image; if it is
 * bound, it is taken where the container has it. */
const char *machine_operand(arena *memory, const machine *on, const char *given);

/* Returns a path that the kernel can be given, in `room` if it is not `path` itself. Returns NULL,
 * with errno set, if the image has no such file. */
const char *machine_locate(const machine *on, const char *path, char room[PATH_MAX]);

/* Follows a path that starts with the root. Returns false for any other, or if it leads nowhere. */
bool machine_find(const machine *on, const char *path, mount_place *place);

/* Returns the bind that supplies the file, or NULL. */
const mount_bind *machine_bind_of(const machine *on, const char *path);

/* Whether the path leads onto a mount that cannot be read from here, so that nothing is known. */
bool machine_is_out_of_reach(const machine *on, const char *path);

/* Returns the path with its links resolved, or unchanged if that fails. */
const char *machine_real_path(arena *memory, const machine *on, const char *path);

bool machine_stat(const machine *on, const char *path, struct stat *facts);
bool machine_has(const machine *on, const char *path);
bool machine_has_directory(const machine *on, const char *path);
/* Whether the directory has the entry, even as a link that leads nowhere. Sets errno if not. */
bool machine_has_entry(arena *memory, const machine *on, const char *path);

/* These act as file_read(), file_read_text() and elf_source_open(). ldso/folder.h lists
 * directories. */
file_content machine_read(arena *memory, const machine *on, const char *path, size_t most);
file_content machine_read_text(arena *memory, const machine *on, const char *path, size_t most);
bool machine_open(arena *memory, const machine *on, const char *path, elf_source *source,
                  elf_defect *defect);

/* Returns the executable file that a shell would run for the word, or NULL. */
const char *machine_find_command(arena *memory, const machine *on, const char *word);

/* Returns one of the machine's `variables`, or NULL. */
const char *machine_given_variable(const machine *on, const char *name);

/* Returns that, or else this process's variable. An image takes only ld.so's own from this process.
 */
const char *machine_variable(const machine *on, const char *name);

#endif
