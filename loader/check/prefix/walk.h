/* Walks the directories of a prefix, and tells its ELF files from the rest by their first bytes. */
#ifndef CHECK_PREFIX_WALK_H
#define CHECK_PREFIX_WALK_H

#include "hosts/preset_file.h"
#include "hosts/target.h"

/* Why something in a prefix is not judged. */
typedef enum prefix_omission {
    OMITTED_STATIC,
    OMITTED_FOREIGN,
    OMITTED_UNREADABLE,
    OMITTED_NOT_ELF,
    OMITTED_DANGLING,
    OMITTED_LINK,
    OMITTED_STUBS,
    OMITTED_INSTALLATION,
    OMITTED_NO_SOFTWARE,
    OMITTED_KINDS
} prefix_omission;

typedef struct prefix_omissions {
    string_vec paths[OMITTED_KINDS];
    string_vec gaps; /* why directories that should have been judged were not */
} prefix_omissions;

/* A name that leads to an ELF program or shared object, or that should. */
typedef struct walk_name {
    const char *path;
    uint64_t identity[2]; /* device and inode */
    uint16_t processor;   /* e_machine; 0 unless it is 64-bit and little-endian */
} walk_name;

typedef struct walk_omission {
    prefix_omission why;
    const char *path;
} walk_omission;

typedef struct walk_folder {
    folder_listing listing;
    VEC(walk_name) names;
    string_vec entered;           /* hidden directories and links that the walk enters too */
    VEC(walk_omission) omissions; /* the folder itself, or what is in it */
    const char *gap;              /* may be NULL */
} walk_folder;

typedef VEC(walk_folder *) walk_folders;

/* Returns the folders, nearest first, and adds what it leaves out to `omitted`. */
walk_folders walk_prefix(arena *memory, const target_request *request, const preset_list *presets,
                         const char *path, prefix_omissions *omitted);

/* Returns what follows the prefix in one of its paths, and what follows /usr in a whole root. */
const char *walk_inner_path(const char *prefix, const char *path);

#endif
