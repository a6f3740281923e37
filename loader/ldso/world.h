/* The files that a model of ld.so can see, each parsed once however many paths lead to it.
 *
 * Everything in link/ lives in the world's arena, and goes on as best it can when that runs out:
 * test `memory->failed` before trusting a result. */
#ifndef LDSO_WORLD_H
#define LDSO_WORLD_H

#include "base/map.h"
#include "elf/symbols.h"
#include "ldso/machine.h"

typedef struct ldso_file {
    size_t number;     /* its place in the world's `files` */
    const char *path;  /* the first that led to it */
    elf_defect defect; /* unless that is ELF_SOUND, the rest is unset */
    elf_source source;
    elf_object elf;
    elf_references references;      /* none for a loaded object, which is relocated already */
    string_vec aliases;             /* of a loaded object: further names that ld.so knows it by */
    bool suited;                    /* ldso_refuse_unsuited() has passed it */
    size_t listed;                  /* the mark of the latest closure that has it */
    struct ldso_likeness *likeness; /* the latest comparison; may be NULL */
} ldso_file;

/* The one closure that is being listed, as far as it has been asked for. */
typedef struct ldso_walk {
    VEC(struct ldso_object *) list;
    size_t settled; /* those before it have their needs in the list, and their final place */
    const struct ldso_object *from;
    size_t mark;
} ldso_walk;

/* Set the first group of members and zero the rest. */
typedef struct ldso_world {
    arena *memory;
    const elf_arch *arch;
    machine machine;
    const char *library_path; /* LD_LIBRARY_PATH; may be NULL */
    const char *tunables;     /* GLIBC_TUNABLES; may be NULL */
    const ldso_file *loader;  /* ld.so, for its build constants; NULL assumes the usual ones */
    struct ldso_pins *pins;   /* may be NULL */
    const char *pins_error;   /* why a process did not have the pins that it was given, or NULL */
    bool heeds_mounts; /* the files would run from where they lie, and no dlopen is to be tried */

    VEC(ldso_file *) files;
    map by_path, by_inode;
    const elf_defect *trouble; /* resources ran out, or a file changed: trust no result */
    struct ldso_system *system;
    map directory_lists, directories;
    map runnable; /* directories that are not mounted noexec, with their devices */
    size_t visit; /* the mark of the latest walk over objects */
    ldso_walk walk;
} ldso_world;

/* Never NULL: a file that cannot be used has a problem. */
ldso_file *ldso_file_open(ldso_world *world, const char *path);

/* A sound file with no content, to stand for a program that is not known. */
ldso_file *ldso_file_blank(ldso_world *world, const char *name);

/* Whether both are one file, or copies of it. One may be loaded. */
bool ldso_files_alike(const ldso_file *a, const ldso_file *b);

/* These are machine_path() and machine_real_path() for the world's machine. */
const char *ldso_path(const ldso_world *world, const char *inner);
const char *ldso_real_path(const ldso_world *world, const char *path);

/* The number that the world's tunables give `name`, such as "glibc.rtld.nns", or else `usual`. */
uint64_t ldso_tunable(const ldso_world *world, const char *name, uint64_t usual);

#endif
