/* The target of a check: one host with its plugins and their lists, or one program. */
#ifndef HOSTS_TARGET_H
#define HOSTS_TARGET_H

#include "base/parallel.h"
#include "config/list.h"
#include "hosts/installation.h"
#include "hosts/preset.h"
#include "ldso/folder.h"
#include "model/from_files.h"

enum {
    TARGET_MOST_PLUGINS = 20000
};

/* What the user asked to have checked. */
typedef struct target_request {
    string_vec paths, hosts, preloads;
    string_vec externals; /* globs for the libraries that the site supplies */
    const assignment *settings;
    size_t setting_count;
    const char *preset; /* may be NULL */
    machine machine;
    struct ldso_pins *pins; /* to judge as if they applied; may be NULL */
    mcaload_mode mode;
    bool lazy, deepbind, recursive;
    bool probes;                 /* so the rules must wait for what the probe sees */
    parallel_progress *progress; /* of the work on a prefix; may be NULL */
} target_request;

/* A file that the request's paths lead to, and that may be a plugin. */
typedef struct target_entry {
    const char *path;
    bool given;         /* by name, and not found in a directory */
    bool by_content;    /* it is known to be a shared object, whatever its name */
    const char *origin; /* the path of the request that led to it, if one did */
} target_entry;

typedef VEC(target_entry) target_entries;

/* What showed that a file is the host. */
typedef enum host_evidence {
    HOST_NO_EVIDENCE,
    HOST_DEFINES_NAMES,   /* that the plugins use and do not load */
    HOST_NAMES_DIRECTORY, /* of the plugins, in its strings */
    HOST_IS_LINKED,       /* the plugins link it, and it calls dlopen */
} host_evidence;

/* The hosts that some plugins were found to have. */
typedef struct target_hosts {
    string_vec paths;
    host_evidence evidence;
    size_t names_supplied; /* for HOST_DEFINES_NAMES */
} target_hosts;

/* The files of a request that belong to one process. */
typedef struct target_part {
    const host_preset *preset;
    const char *program; /* if set, there are no entries */
    target_entries entries;
    string_vec directories;       /* that hold the entries */
    string_vec below;             /* shared objects in subdirectories, which are not judged */
    const process_prefix *prefix; /* that it is in, if that is checked as a whole */
    target_hosts found;           /* beforehand; with no paths they are looked for */
    bool is_shared;               /* the directory is a prefix's lib, and not the plugins' own */
    bool shares_settings;         /* with other hosts, so some may be in their spelling */
} target_part;

typedef struct target_framework {
    const char *name;
    component_list list;
    const char *source; /* of the list; NULL if there is none */
    string_vec names;   /* of all its plugins, excluded or not */
} target_framework;

typedef struct target_plugin {
    size_t number; /* its place in the target's list, and the number of its `modelled` */
    const char *path;
    const char *name;            /* the component's, or else the file's */
    target_framework *framework; /* NULL if no list can name it */
    bool given, excluded;
    bool skipped;             /* it is excluded by a pin, and by no list */
    bool has_links;           /* other names in the directory lead to the same file */
    process_plugin *modelled; /* NULL if it is excluded */
} target_plugin;

typedef VEC(target_plugin *) target_plugins;

typedef struct check_target {
    arena *memory;
    const target_request *request;
    const target_part *part;
    const host_preset *preset;
    files_process files;
    ldso_world *world;    /* that of `files` */
    installation install; /* around the first directory; unset for a program */

    /* Sorted by name within each directory, with the excluded ones. Their numbers go on through
     * `providers`, which define names for the plugins and are not judged. */
    target_plugins plugins;
    VEC(target_framework *) frameworks;
    string_vec passed_over; /* files that are no plugins, or another name of one */
    target_plugins providers;
    const char *user_directory; /* if some of the plugins are from there */
    string_vec warnings;        /* about settings */
    string_vec settings_used;   /* the names on the command line that mean something here */
    string_vec list_items;      /* of the preset's one variable, if that excludes */

    host_evidence evidence;
    size_t names_supplied;    /* for HOST_DEFINES_NAMES */
    const char *host_refused; /* why a likely host was not assumed, or NULL */
    const char *broken_host;  /* one that cannot start, so that there is no model; else NULL */
    const char *opener;       /* the file whose call of dlopen was read, or NULL */

    struct rules_pass *pass; /* finished; NULL until the rules have been applied */
    /* Its "plugins" are a prefix's programs and libraries, each the start of a process of its own.
     */
    bool is_trees;
} check_target;

/* Lists a directory of the target's machine. One that cannot be read is empty. Other threads
 * may have the same listing, so it must not be changed. */
static inline folder_listing target_folder(const check_target *target, const char *path)
{
    const process_prefix *prefix = target->part->prefix;
    const folder_listing *listed = prefix ? map_get_string(&prefix->listings, path) : NULL;
    if (listed)
        return *listed;
    folder_listing folder;
    folder_read(target->memory, &target->world->machine, path, &folder, NULL);
    return folder;
}

static inline const char *target_variable(const check_target *target, const char *name)
{
    return machine_variable(&target->world->machine, name);
}

#endif
