/* Works out from the model what a child of --probe is to load, and in what environment. */
#ifndef PROBE_SETUP_H
#define PROBE_SETUP_H

#include "hosts/target.h"

/* What is the same for every child. */
typedef struct probe_setup {
    check_target *target;
    double timeout;
    const char *preloads;     /* for LD_PRELOAD; may be empty */
    const char *library_path; /* for LD_LIBRARY_PATH; may be empty */
    string_vec variables;     /* more of the environment, as NAME=VALUE */
    ldso_scope libraries;     /* of the host, in its global order */
    ldso_scope programs;
} probe_setup;

/* One dlopen. */
typedef struct probe_file {
    process_plugin *plugin;
    const char *path; /* the plugin's, or that of one of its libraries */
    bool global;
} probe_file;

typedef VEC(probe_file) probe_files;

probe_setup probe_setup_of(check_target *target, double timeout);

/* Returns the plugin's dlopen, with the scope that the host gives it. */
probe_file probe_file_of(const probe_setup *setup, process_plugin *plugin);

/* Returns the plan that probe/inside.h describes. */
text probe_plan(arena *memory, const probe_setup *setup, const probe_files *files);

#endif
