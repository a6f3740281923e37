/* What a check is aimed at: one host's plugins, their lists, and the process that they make; or one
 * program. */
#ifndef HOSTS_TARGET_H
#define HOSTS_TARGET_H

#include "config/list.h"
#include "hosts/preset.h"
#include "model/from_files.h"

enum {
    CHECK_MOST_PLUGINS = 20000
};

typedef struct check_request {
    string_vec paths, hosts, preloads;
    const assignment *settings;
    size_t setting_count;
    const char *preset; /* may be NULL */
    machine machine;
    mcaload_mode mode;
    bool lazy, deepbind, recursive;
} check_request;

/* A file among the paths. */
typedef struct check_entry {
    const char *path;
    bool given;         /* by name, and not found in a directory */
    const char *origin; /* the path of the request that led to it, if one did */
} check_entry;

typedef VEC(check_entry) check_entries;

/* The share of a request that is one process. */
typedef struct check_part {
    const check_preset *preset;
    const char *program; /* if set, there are no entries */
    check_entries entries;
    string_vec directories; /* that hold the entries */
    string_vec below;       /* shared objects in subdirectories, which are not judged */
    bool shares_settings;   /* with other hosts, so some may be in their spelling */
} check_part;

typedef struct check_framework {
    const char *name;
    component_list list;
    const char *source; /* of the list; NULL if there is none */
    string_vec names;   /* of all its plugins, excluded or not */
} check_framework;

typedef struct check_plugin {
    size_t number; /* its place in the target's list, and the number of its `modelled` */
    const char *path;
    const char *name;           /* the component's, or else the file's */
    check_framework *framework; /* NULL if no list can name it */
    bool given, excluded;
    bool has_links;           /* other names in the directory lead to the same file */
    process_plugin *modelled; /* NULL if it is excluded */
} check_plugin;

typedef VEC(check_plugin *) check_plugins;

/* What showed that a file is the host. */
typedef enum check_clue {
    CLUE_NONE,
    CLUE_DEFINES,   /* what the plugins use and do not bring */
    CLUE_DIRECTORY, /* its strings name their directory */
    CLUE_LINKED,    /* the plugins link it, and it calls dlopen */
} check_clue;

typedef struct check_target {
    arena *memory;
    const check_request *request;
    const check_part *part;
    const check_preset *preset;
    files_process files;

    /* By name within each directory, excluded ones too. The numbers go on through `providers`,
     * which supply names and are not judged. */
    check_plugins plugins;
    VEC(check_framework *) frameworks;
    string_vec passed_over; /* files that are no plugins, or another name of one */
    check_plugins providers;
    const char *user_directory; /* if some of the plugins are from there */
    string_vec warnings;        /* about settings */
    string_vec heeded;          /* the names on the command line that mean something here */
    string_vec list_items;      /* of the preset's one variable, if that excludes */

    check_clue clue;
    size_t names_supplied;   /* for CLUE_DEFINES */
    const char *unstartable; /* why a likely host was not assumed, or NULL */
    const char *opener;      /* the file whose call of dlopen was read, or NULL */
} check_target;

#endif
