/* The files that a model of ld.so can see, each parsed once however many paths lead to it.
 *
 * Everything in ldso/ lives in the world's arena, and goes on as best it can when that runs out:
 * test `memory->failed` before trusting a result. */
#ifndef LDSO_WORLD_H
#define LDSO_WORLD_H

#include "base/map.h"
#include "elf/symbols.h"
#include "ldso/machine.h"
#include "ldso/processor.h"

typedef struct ldso_inode {
    dev_t device;
    ino_t number; /* 0 if it is not known */
} ldso_inode;

typedef struct ldso_file {
    size_t number;     /* its place in the world's `files` */
    const char *path;  /* the first that led to it */
    elf_defect defect; /* unless that is ELF_SOUND, the rest is unset, or read in part */
    elf_source source;
    elf_object elf;
    elf_references references; /* none for a loaded object, which is relocated already */
    string_vec aliases;        /* of a loaded object: further names that ld.so knows it by */
    ldso_inode *inode; /* of a loaded object: where ldso_path_holds() notes it; may be NULL */
    bool suited;       /* ldso_refuse_unsuited() has passed it */
    size_t listed;     /* the mark of the latest closure that has it */
    struct ldso_likeness *likeness;   /* the latest result of ldso_files_alike(); may be NULL */
    const struct ldso_file *original; /* on the world's shelf, if it was taken from there */
} ldso_file;

/* Sound files that were parsed beforehand, for many worlds and threads. Nothing writes to them. */
typedef struct ldso_shelf {
    map by_path, by_inode;
} ldso_shelf;

/* The one closure that is being listed, as far as it has been asked for. */
typedef struct ldso_walk {
    VEC(struct ldso_object *) list;
    size_t settled; /* the objects before it have their needs in the list, and their final place */
    const struct ldso_object *from;
    size_t mark;
} ldso_walk;

/* What ld.so knows from its build and its machine. Read it through ldso/system.h. */
typedef struct ldso_system {
    string_vec directories; /* each ends with a slash */
    const char *lib;        /* $LIB */
    const char *cache_path, *preload_path;
    int glibc_minor; /* 36 for 2.36; 0 if it is older than 2.33, which is the first to say */
    elf_span cache;
    map cached; /* the cache's earlier answers */
    processor cpu;
} ldso_system;

/* Set the first group of members and zero the rest. */
typedef struct ldso_world {
    arena *memory;
    const elf_arch *arch;
    machine machine;
    const char *library_path; /* LD_LIBRARY_PATH; may be NULL */
    const char *tunables;     /* GLIBC_TUNABLES; may be NULL */
    const ldso_file *loader;  /* ld.so, for its build constants; NULL assumes the usual ones */
    const ldso_shelf *shelf;  /* may be NULL */
    map *parsed; /* sound files by inode, which worlds in one arena lend each other; may be NULL */
    struct ldso_pins *pins; /* may be NULL */
    const char *pins_error; /* why a process did not have the pins that it was given, or NULL */
    bool heeds_mounts; /* noexec counts: the files run where they lie, and no dlopen is tried */

    VEC(ldso_file *) files;
    map by_path, by_inode;
    map live_by_path;   /* the answers of ldso_path_holds() that were yes */
    ldso_file *missing; /* stands for every missing file, since searches meet thousands */
    const elf_defect *late_defect; /* resources ran out, or a file changed: trust no result */
    ldso_system system;
    map directory_lists, directories;
    map runnable; /* directories that are not mounted noexec, with their devices */
    size_t visit; /* the mark of the latest walk over objects */
    ldso_walk walk;
} ldso_world;

/* Never returns NULL: a file that cannot be used has a defect. */
ldso_file *ldso_file_open(ldso_world *world, const char *path);

/* Parses an open source, for a shelf. The file has a defect unless it is sound. */
void ldso_file_parse(arena *memory, const elf_arch *arch, const elf_defect **late_defect,
                     ldso_file *file);

/* Puts the file on the shelf under a path that leads to it. */
void ldso_shelve(arena *memory, ldso_shelf *shelf, const char *path, ldso_file *file);

/* Returns a sound file with no content, to stand for a program that is not known. */
ldso_file *ldso_file_blank(ldso_world *world, const char *name);

/* Whether a file of this process's memory was loaded from the one with that image, or at that path.
 * The second reads only the headers. */
bool ldso_was_loaded_from(const ldso_file *live, const elf_image *stored);
bool ldso_path_holds(ldso_world *world, const char *path, const ldso_file *live);

/* Whether both are one file, or copies of it. One may be loaded. */
bool ldso_files_alike(const ldso_file *a, const ldso_file *b);

/* These are machine_path() and machine_real_path() for the world's machine. */
const char *ldso_path(const ldso_world *world, const char *inner);
const char *ldso_real_path(const ldso_world *world, const char *path);

/* Returns the value of a tunable such as "glibc.rtld.nns", or `usual` if it is not set. */
uint64_t ldso_tunable(const ldso_world *world, const char *name, uint64_t usual);

/* Fails if memory or descriptors ran out, or a file changed while it was read. */
mcaload_status ldso_status(const ldso_world *world, mcaload_error *error);

#endif
