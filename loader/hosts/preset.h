/* A known host: how it names its plugins, opens them and is told to leave one out. The members are
 * the keys of a preset file, which docs/presets.md explains. */
#ifndef HOSTS_PRESET_H
#define HOSTS_PRESET_H

#include "model/process.h"

/* How a host reads its one variable for all frameworks. */
typedef enum preset_style {
    PRESET_PLAIN,     /* a,b or ^a,b */
    PRESET_NESTED,    /* of globs; module a_b is named b, and only module a loads it */
    PRESET_QUALIFIED, /* of framework_name or name; including affects only those frameworks */
    PRESET_SUBSTRING  /* leaves out each plugin whose file name occurs in it */
} preset_style;

/* A string that the file does not set is NULL. */
typedef struct host_preset {
    const char *name, *title;

    string_vec files, name_prefixes, entry, needed_libraries, used_symbols;
    const char *name_end, *directory_stem, *framework, *user_directory;
    bool entry_required, recursive;

    const char *library; /* its usual soname; any other major version will do */
    string_vec programs, global_frameworks;
    mcaload_mode mode;
    process_habits habits;

    const char *project, *variable_prefix, *sysconfdir_variable;
    const char *mca_prefix; /* no key: "OMPI_MCA_" if `variable_prefix` is OMPI, else "" */
    string_vec tune_parameters, aliases, long_names;

    const char *list_variable, *list_marker;
    preset_style list_style;
    string_vec list_files;
} host_preset;

/* The preset for no particular host: any shared object is a plugin, and settings are mcaload's. */
extern const host_preset preset_none;

/* Whether the file is named like one of the host's plugins. */
bool preset_matches(const host_preset *preset, const char *file_name);

/* Returns what stands between the prefix and the end of a plugin's file name, or NULL. */
const char *preset_stem(arena *memory, const host_preset *preset, const char *file_name);

/* Returns the stem after which the entry of the plugin at that path is named, or NULL. */
const char *preset_entry_stem(arena *memory, const host_preset *preset, const char *path);

/* Whether the object defines the entry symbol for that stem, or the host looks for none. */
bool preset_has_entry(arena *memory, const host_preset *preset, const char *stem,
                      const elf_object *object);

/* Whether the file's symbols and libraries show it to be a plugin of this host. */
bool preset_recognises(arena *memory, const host_preset *preset, const char *path,
                       const ldso_file *file);

typedef struct preset_names {
    const char *framework, *name; /* NULL if the file's name does not have the host's form */
} preset_names;

/* Returns the framework and component that a plugin's file name stands for. */
preset_names preset_names_of(arena *memory, const host_preset *preset, const char *file_name);

#endif
