/* The settings, in one layer for each source: parameter files, the environment and the program.
 * Values are text here; param.h gives them types, and list.h reads include and exclude lists. */
#ifndef CONFIG_LAYERS_H
#define CONFIG_LAYERS_H

#include "base/error.h"
#include "base/map.h"
#include "ldso/machine.h"

#define PARAM_FILES_NAME "mca_base_param_files"

/* Weakest first. */
typedef enum source_kind {
    SOURCE_SITE_FILE,
    SOURCE_USER_FILE,
    SOURCE_NAMED_FILE,
    SOURCE_ENVIRONMENT,
    SOURCE_PROGRAM,
    SOURCE_COMMAND_LINE,
    SOURCE_OVERRIDE_FILE,
    SOURCE_KINDS
} source_kind;

typedef struct setting {
    const char *name, *value;
    source_kind kind;
    const char *place;  /* the file or the variable, else NULL */
    unsigned line;      /* in the file, else 0 */
    const char *source; /* for messages: "/etc/x.conf:3", "ACME_MCA_coll", "the command line" */
    const struct setting *shadowed; /* the next weaker setting of this name */
} setting;

typedef struct assignment {
    const char *name, *value;
} assignment;

typedef struct settings_origin {
    /* "openmpi" reads ~/.openmpi/mca-params.conf and <sysconfdir>/openmpi-mca-params*.conf. */
    const char *project;
    const char *prefix;     /* "OMPI" reads OMPI_MCA_*; NULL means the project in capitals */
    const char *sysconfdir; /* NULL means mcaload's own */
    /* NULL, or the name of another host, such as "Open MPI". Files and lists are then read as that
     * host reads them, and what it would misread or refuse is a warning. */
    const char *foreign_host;
    machine machine; /* whose files are read */
    bool site_only;  /* ignore the environment and the user's files; implied when set-uid */
} settings_origin;

typedef struct settings_file {
    const char *path;
    source_kind kind;
    bool found;
} settings_file;

typedef struct settings {
    settings_origin origin; /* with `prefix` and `sysconfdir` filled in */
    const char *home;       /* NULL if unknown, or not to be trusted */
    VEC(setting) layers[SOURCE_KINDS];
    map by_name;
    VEC(const setting *) in_force; /* the strongest of each name */
    VEC(settings_file) files;      /* all that were looked for */
    string_vec warnings;           /* for the caller to report; not yet made printable */
} settings;

/* Returns the setting in force, or NULL. */
const setting *settings_find(const settings *all, const char *name);

/* Returns a copy of `value` in which "~/" at the start, or after a colon, starts with `home`. */
const char *settings_expand_home(arena *memory, const char *home, const char *value);

/* Returns our spelling of a path that the setting names. */
const char *settings_named_path(arena *memory, const settings *all, const setting *set,
                                const char *path);

/* Adds a setting to the layer of its kind. Copies the name and the value. */
void settings_add(arena *memory, settings *all, setting added);

/* Appends a warning, unless it is there already or there are too many to read. */
PRINTF_LIKE(3, 4) void warn(arena *memory, string_vec *warnings, const char *format, ...);

/* Returns true if warn() would add no more. */
bool warnings_full(const string_vec *warnings);

/* Logs the warnings from the index `first` on. */
void warnings_log(const log_sink *log, const string_vec *warnings, size_t first);

#endif
