/* What a check works on: the plugins, the host, and how each plugin loads by itself. */
#ifndef CHECK_JOB_H
#define CHECK_JOB_H

#include "check/preset.h"
#include "config/list.h"
#include "link/space.h"

enum {
    CHECK_MOST_PLUGINS = 20000
};

typedef struct check_request {
    string_vec paths, hosts, preloads;
    const assignment *settings;
    size_t setting_count;
    const char *preset, *sysroot; /* may be NULL */
    mcaload_mode mode;
} check_request;

typedef enum probe_end {
    PROBE_NOT_RUN,
    PROBE_LOADED,
    PROBE_SKIPPED,
    PROBE_CRASHED,
    PROBE_HUNG
} probe_end;

typedef struct probe_handler {
    const char *signal, *library;
} probe_handler;

/* What was seen when a plugin was really loaded. The command fills this in. */
typedef struct check_probe {
    probe_end end;
    const char *how;     /* why it was skipped, or how it ended: "dies of SIGILL" */
    const char *library; /* the file whose code was running then */
    const char *said;    /* the last line that it printed, or NULL */
    bool unloading;
    VEC(probe_handler) handlers; /* left pointing at unmapped code */
    string_vec made_global;
} check_probe;

typedef struct check_framework {
    const char *name;
    component_list list;
    const char *source; /* of the list; NULL if there is none */
    string_vec names;   /* of all its plugins, excluded or not */
} check_framework;

typedef struct check_plugin {
    size_t number;
    const char *path;
    const char *name;           /* the component's, or else the file's */
    check_framework *framework; /* NULL if no list can name it */
    bool excluded;
    bool has_links;     /* other names in the directory lead to the same file */
    link_load *load;    /* NULL if it is excluded */
    link_scope reach;   /* what it would put into the global scope under RTLD_GLOBAL */
    link_scope exposed; /* what it puts there even under RTLD_LOCAL */
    check_probe probe;
} check_plugin;

typedef VEC(check_plugin *) check_plugins;

typedef struct check_job {
    arena *memory;
    const check_request *request;
    link_world world;
    const check_preset *preset;
    mcaload_mode mode;

    link_space host;
    link_space isolated;   /* a fresh namespace beside the host */
    link_scope host_roots; /* the program if one was given, then the libraries named or assumed */
    link_object *program;  /* NULL if none was given */

    check_plugins plugins; /* by name within each path, excluded ones too */
    VEC(check_framework *) frameworks;
    string_vec passed_over; /* files that are no plugins, or another name of one */
    string_vec warnings;    /* about settings */
} check_job;

/* Finds the plugins, applies the lists and models each load. Call check_job_close() whatever the
 * result. The request must outlive the job, and the job must not move. */
mcaload_status check_job_open(arena *memory, const check_request *request, check_job *job,
                              mcaload_error *error);

/* Only the preset, the mode and the host, taking the paths for files: enough to predict bindings.
 */
mcaload_status check_job_open_host(arena *memory, const check_request *request, check_job *job,
                                   mcaload_error *error);

/* Takes in what the probes saw become global. */
void check_job_learn(check_job *job);

/* MCALOAD_OK unless memory or descriptors ran out. */
mcaload_status check_job_status(const check_job *job, mcaload_error *error);
void check_job_close(check_job *job);

const char *check_mode_name(mcaload_mode mode);
mcaload_mode check_mode_named(const char *name); /* MCALOAD_MODE_DEFAULT if there is none */

/* The steps of opening a job, each in a file of its own. */

typedef struct check_entry {
    const char *path;
    bool given; /* by name, and not found in a directory */
} check_entry;

typedef VEC(check_entry) check_entries;

mcaload_status check_list_paths(check_job *job, check_entries *entries, mcaload_error *error);
mcaload_status check_choose_preset(check_job *job, const check_entries *entries,
                                   mcaload_error *error);
mcaload_status check_gather_plugins(check_job *job, const check_entries *entries,
                                    mcaload_error *error);
mcaload_status check_apply_lists(check_job *job, mcaload_error *error);
void check_choose_machine(check_job *job, const check_entries *entries, bool follow_files);
mcaload_status check_start_host(check_job *job, const check_entries *entries, bool relocate,
                                mcaload_error *error);

#endif
