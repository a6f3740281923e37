/* What a check is aimed at: the plugins that were found, their lists, and the process that they
 * make. */
#ifndef CHECK_TARGET_H
#define CHECK_TARGET_H

#include "check/preset.h"
#include "config/list.h"
#include "process/files.h"

enum {
    CHECK_MOST_PLUGINS = 20000
};

typedef struct check_request {
    string_vec paths, hosts, preloads;
    const assignment *settings;
    size_t setting_count;
    const char *preset, *sysroot; /* may be NULL */
    mcaload_mode mode;
    bool lazy, deepbind, recursive;
} check_request;

/* A file among the paths. */
typedef struct check_entry {
    const char *path;
    bool given; /* by name, and not found in a directory */
} check_entry;

typedef VEC(check_entry) check_entries;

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
    bool excluded;
    bool has_links;           /* other names in the directory lead to the same file */
    process_plugin *modelled; /* NULL if it is excluded */
} check_plugin;

typedef VEC(check_plugin *) check_plugins;

typedef struct check_target {
    arena *memory;
    const check_request *request;
    const check_preset *preset;
    files_process files;

    check_plugins plugins; /* by name within each path, excluded ones too */
    VEC(check_framework *) frameworks;
    string_vec passed_over; /* files that are no plugins, or another name of one */
    string_vec warnings;    /* about settings */
} check_target;

#endif
