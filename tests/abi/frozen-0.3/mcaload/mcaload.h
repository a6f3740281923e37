/* What a host includes: create a context, open a framework, select modules.
 *
 * Errors   A call that can fail returns a status and, if `error` is not NULL, writes a message
 *          there. A failed call changes nothing and sets its output pointer to NULL.
 * Owners   Strings and option structs passed in are copied. Contexts, frameworks, selections and
 *          modules may be let go in any order, and each of those calls accepts NULL.
 * Threads  Contexts, frameworks and modules may be shared between threads; a selection belongs to
 *          one thread at a time. No lock is held while a component or a callback runs. A thread may
 *          fork while others are in these calls, and the child can load.
 * Growth   An option struct starts with `size`: set it to sizeof the struct and zero what you do
 *          not use. Enumerations and library-owned structs may gain members at the end. */
#ifndef MCALOAD_MCALOAD_H
#define MCALOAD_MCALOAD_H

#include <mcaload/component.h>

#include <stdbool.h>

#define MCALOAD_VERSION_MAJOR 0
#define MCALOAD_VERSION_MINOR 3
#define MCALOAD_VERSION_PATCH 0

#define MCALOAD_API_ __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum mcaload_status {
    MCALOAD_OK = 0,
    MCALOAD_ERR_MEMORY = 1,
    MCALOAD_ERR_USAGE = 2,     /* a bad argument */
    MCALOAD_ERR_SETTING = 3,   /* a bad value, list or parameter file */
    MCALOAD_ERR_SYSTEM = 4,    /* a file, directory or system call failed */
    MCALOAD_ERR_COMPONENT = 5, /* a component that was asked for by name failed or was refused */
    MCALOAD_ERR_NONE = 6,      /* there is no component to offer */
    MCALOAD_ERR_RANKS = 7      /* ranks differ, another rank failed, or `agree` did */
} mcaload_status;

/* One line of UTF-8 with no control characters. */
typedef struct mcaload_error {
    char message[1024];
} mcaload_error;

/* The release of the library in use, as "0.3.0". Static; any thread. */
MCALOAD_API_ const char *mcaload_version(void);

/* ---- Contexts: settings, built-in components and a log ---- */

typedef struct mcaload_context mcaload_context;

/* Receives one printable line with no newline, on any thread. */
typedef void mcaload_log_fn(void *data, mcaload_log_level level, const char *line);

/* A log for hosts that have none: writes each line to standard error at once. Ignores `data`. */
MCALOAD_API_ void mcaload_log_to_stderr(void *data, mcaload_log_level level, const char *line);

typedef struct mcaload_context_options {
    size_t size;
    /* "acme" reads ACME_MCA_*, ~/.acme/mca-params.conf and <sysconfdir>/acme-mca-params*.conf.
     * NULL means "mcaload". */
    const char *project;
    /* The default of mca_base_component_path, a colon list. NULL means <libdir>/mcaload. */
    const char *component_path;
    /* Where the site's parameter files are. NULL means mcaload's own <sysconfdir>. */
    const char *sysconfdir;
    /* NULL drops every line, warnings about misspelt settings too. It may be called until the last
     * framework, selection and module of the context is gone. */
    mcaload_log_fn *log;
    void *log_data;
    /* Since 0.3, and optional: answers the components that ask for an extension of the host's. It
     * may be called for as long as `log`, and its results must last that long. */
    mcaload_extension_fn *extension;
    void *extension_data;
} mcaload_context_options;

/* Reads the environment and the parameter files. `options` may be NULL. Fails with
 * MCALOAD_ERR_SETTING on a bad line. Free the result with mcaload_context_free(). */
MCALOAD_API_ mcaload_status mcaload_context_new(const mcaload_context_options *options,
                                                mcaload_context **context, mcaload_error *error);
MCALOAD_API_ void mcaload_context_free(mcaload_context *context);

/* Sets a parameter for the frameworks opened from now on; only the site's override file is
 * stronger. A value whose type is not known yet is checked when its framework opens. */
MCALOAD_API_ mcaload_status mcaload_context_set(mcaload_context *context, const char *name,
                                                const char *value, mcaload_error *error);

/* Takes back what mcaload_context_set() gave the name, for the frameworks opened from now on: the
 * environment, the files or the default then hold again. It is no error if nothing was set. Fails
 * with MCALOAD_ERR_SETTING if the name, or the value that would then hold, is bad. */
MCALOAD_API_ mcaload_status mcaload_context_unset(mcaload_context *context, const char *name,
                                                  mcaload_error *error);

/* Declares mcaload_entry_<framework>_<name>, for a component that is linked into the host. */
#define MCALOAD_DECLARE_BUILTIN(framework, name)                                                   \
    MCALOAD_EXTERN_ const mcaload_component mcaload_entry_##framework##_##name

/* Offers a linked-in component to the frameworks opened from now on. It hides a file of the same
 * name. `entry` is not copied. Fails with MCALOAD_ERR_USAGE if it has no manifest. */
MCALOAD_API_ mcaload_status mcaload_context_add_builtin(mcaload_context *context,
                                                        const mcaload_component *entry,
                                                        mcaload_error *error);

/* ---- Frameworks: the components of one interface, and their settings ---- */

typedef struct mcaload_framework mcaload_framework;

/* Declares <framework>_base_<name>. This struct will not grow. */
typedef struct mcaload_param {
    const char *name;
    const char *default_value; /* as a user would set it */
    const char *choices;       /* a comma list for MCALOAD_TYPE_ENUM, else NULL */
    const char *help;
    mcaload_param_type type;
    bool per_rank; /* ranks that select together may differ in it */
} mcaload_param;

typedef struct mcaload_framework_options {
    size_t size;
    const char *name; /* letters and digits */
    /* Components must implement a version from `oldest_interface_version` (0: the current one
     * only) to `interface_version`. */
    int interface_version;
    int oldest_interface_version;
    const mcaload_param *params;
    size_t param_count;
    /* Sonames of loaded libraries that every namespace shares with the host, even with a component
     * that does not link them. Ends with NULL; may be NULL. */
    const char *const *shared_libraries;
    /* Since 0.3. MCALOAD_FRAMEWORK sets it, to an address in the file that holds its notes. */
    const void *declared_in;
} mcaload_framework_options;

/* Since 0.3, in one source of a host. Declares a framework in ELF notes, and defines the static
 * options mcaload_options_<framework> that open it. Beside it, the macros of component.h declare
 * its parameters, with `base` for the component's name. A framework that is opened on demand takes
 * its declaration from the file that declared the one that requires it. A symbolic link
 * mca_<framework>.framework in the component path, to the declaring file, shows it to the command.
 */
#define MCALOAD_FRAMEWORK(framework, interface_version, oldest_interface_version)                  \
    MCALOAD_NOTE_(mcaload_declare_##framework, 10, interface_version, oldest_interface_version,    \
                  #framework "\0base");                                                            \
    __attribute__((unused)) static const mcaload_framework_options mcaload_options_##framework = { \
        sizeof(mcaload_framework_options),                                                         \
        #framework,                                                                                \
        interface_version,                                                                         \
        oldest_interface_version,                                                                  \
        NULL,                                                                                      \
        0,                                                                                         \
        NULL,                                                                                      \
        &mcaload_options_##framework}

/* Since 0.3, beside MCALOAD_FRAMEWORK. Each module serves its own request alone, as one of coll's
 * serves a communicator, so no component can require the framework. */
#define MCALOAD_UNSHARED(framework)                                                                \
    MCALOAD_NOTE_(mcaload_unshared_##framework, 9, 0, 0, #framework "\0base\0\0\0")

/* Reads the manifests and fixes the framework's settings; loads nothing. Fails with
 * MCALOAD_ERR_SETTING on a bad value, or an include list that names an unknown or priority-0
 * component, here or in a framework that is required; and with MCALOAD_ERR_COMPONENT if
 * requirements form a cycle. Components that it loads stay until it and its selections and modules
 * are gone. */
MCALOAD_API_ mcaload_status mcaload_framework_open(mcaload_context *context,
                                                   const mcaload_framework_options *options,
                                                   mcaload_framework **framework,
                                                   mcaload_error *error);
MCALOAD_API_ void mcaload_framework_close(mcaload_framework *framework);

/* The framework's own services: its parameters by short name ("verbose" too), and its log. Valid
 * until the framework and all its selections and modules are gone. */
MCALOAD_API_ const mcaload_services *mcaload_framework_services(const mcaload_framework *framework);

typedef struct mcaload_param_info {
    const char *name;      /* in full: "coll_ring_chunk" */
    const char *component; /* NULL for the framework's own */
    const char *value;
    const char *source; /* "ACME_MCA_coll", "/etc/acme-mca-params.conf:3"; NULL for the default */
    int64_t number;     /* as mcaload_services gives it */
    mcaload_param declared; /* with the short name */
    /* Since 0.3: */
    double real;                   /* as mcaload_services gives it */
    const char *minimum, *maximum; /* NULL for no bound */
} mcaload_param_info;

/* Each parameter in turn: the list, the framework's own, then those of each component whose
 * manifest was read. Past the last it succeeds with NULL. The framework owns the record, which is
 * valid as long as its services. Any thread. Fails only with MCALOAD_ERR_MEMORY or
 * MCALOAD_ERR_USAGE. */
MCALOAD_API_ mcaload_status mcaload_framework_param(mcaload_framework *framework, size_t index,
                                                    const mcaload_param_info **info,
                                                    mcaload_error *error);

/* ---- Selection: modules from the highest priority down ----
 *
 * A component that requires another framework gets the host's module of it: the first that the host
 * was given in this context and still holds. If there is none, one is selected with no request, and
 * the framework is opened for that unless the host has it open: under the settings that the
 * requiring framework was opened with. Other components share that module,
 * and a later selection of the host's with no request gives it too. It outlives them all. */

typedef struct mcaload_selection mcaload_selection;

/* Replaces each value with its minimum over all ranks. Returns false if it could not. All ranks
 * pass the same `count`, at most 64. While they agree, it is called once for the selection and once
 * for each component that is reached, and a few times more for each framework that such a one
 * requires. */
typedef bool mcaload_agree_fn(void *data, int64_t *values, size_t count);

typedef struct mcaload_selection_options {
    size_t size;
    const void *request; /* handed to each `query`; must outlive the selection */
    /* With `agree`, every rank must make the same calls on the selection. All of them then get the
     * same components in the same order, or all get an error. */
    mcaload_agree_fn *agree;
    void *agree_data;
} mcaload_selection_options;

/* Starts a selection and loads nothing. `options` may be NULL. Fails with MCALOAD_ERR_RANKS, naming
 * the difference, if ranks have different candidates or parameters, and with MCALOAD_ERR_COMPONENT
 * if an include list names a file that cannot be used. A rank whose framework did not open may pass
 * NULL with its `agree`: the call then fails on every rank, and none is left waiting. */
MCALOAD_API_ mcaload_status mcaload_selection_new(mcaload_framework *framework,
                                                  const mcaload_selection_options *options,
                                                  mcaload_selection **selection,
                                                  mcaload_error *error);
MCALOAD_API_ void mcaload_selection_free(mcaload_selection *selection);

/* Gives the best module not given yet, loading only components that could still beat it. At the
 * end it succeeds with NULL. A component that fails is skipped, unless an include list named it:
 * that is MCALOAD_ERR_COMPONENT. After any error, later calls repeat it. The caller releases the
 * module. */
MCALOAD_API_ mcaload_status mcaload_selection_next(mcaload_selection *selection,
                                                   mcaload_module **module, mcaload_error *error);

/* The first module of a new selection. If there is none: MCALOAD_ERR_NONE, with the reasons. */
MCALOAD_API_ mcaload_status mcaload_select_one(mcaload_framework *framework,
                                               const mcaload_selection_options *options,
                                               mcaload_module **module, mcaload_error *error);

typedef enum mcaload_outcome {
    MCALOAD_OUTCOME_NOT_REACHED = 0, /* wanted, but nothing has needed it so far */
    MCALOAD_OUTCOME_SELECTED = 1,    /* its module was given out */
    MCALOAD_OUTCOME_OUTRANKED = 2,   /* it offered a module that has not been given out */
    MCALOAD_OUTCOME_EXCLUDED = 3,    /* by a list; the file was not opened */
    MCALOAD_OUTCOME_DISABLED = 4,    /* by a priority of 0 or less; the file was not loaded */
    MCALOAD_OUTCOME_DECLINED = 5,    /* here or on another rank; or a required framework's did */
    MCALOAD_OUTCOME_FAILED = 6,      /* a bad file or interface version, or `open` or `query` */
    MCALOAD_OUTCOME_REFUSED = 7,     /* it would not load, or would not run its own code */
    MCALOAD_OUTCOME_UNMET = 8        /* a required framework has no component; it was not loaded */
} mcaload_outcome;

typedef struct mcaload_candidate {
    const char *name;
    const char *path; /* NULL for a built-in */
    const char *reason;
    int priority; /* its answer, or before that its ceiling; 0 if the file was not read */
    mcaload_outcome outcome;
} mcaload_candidate;

/* Each component of the framework in turn, wanted ones first; NULL past the last. The selection
 * owns the record, which is valid until the next mcaload_selection_next() or _free(). */
MCALOAD_API_ const mcaload_candidate *
mcaload_selection_candidate(const mcaload_selection *selection, size_t index);

/* ---- Modules: each keeps its component loaded ---- */

typedef enum mcaload_isolation {
    MCALOAD_ISOLATION_BUILTIN = 0,
    MCALOAD_ISOLATION_LOCAL = 1,            /* RTLD_NOW | RTLD_LOCAL */
    MCALOAD_ISOLATION_DEPENDENCY_FIRST = 2, /* the same, after opening a dependency by itself */
    MCALOAD_ISOLATION_NAMESPACE = 3         /* dlmopen, sharing the host's C library */
} mcaload_isolation;

struct mcaload_module_info {
    const char *name;
    const char *release;
    const char *isolation_reason;
    mcaload_isolation isolation;
    int priority;
    int interface_version;
    bool required; /* an include list named it, so its failure should be the host's too */
};

/* What `query` put in its answer, or NULL if it put nothing. Calls through it go straight to the
 * component. Both this and the description are valid until the module is released, and neither call
 * can fail. */
MCALOAD_API_ void *mcaload_module_get(const mcaload_module *module);
MCALOAD_API_ const mcaload_module_info *mcaload_module_describe(const mcaload_module *module);

/* Since 0.3. The module's optional interface of that name, valid until the module is released; NULL
 * if it has none, or for NULL. Any thread. */
MCALOAD_API_ const void *mcaload_module_extension(const mcaload_module *module, const char *name);

/* Judges the files that the component has opened, and its changes to the C library's text, as is
 * done after its constructors, `open` and `query`. It covers the time since the component was
 * loaded, or since this last succeeded. Outside a namespace the host's own dlopen calls in that
 * time count too, so call it right after the call into the module that may have opened something.
 * Fails with MCALOAD_ERR_COMPONENT; the module is then still the caller's to release. Any thread.
 */
MCALOAD_API_ mcaload_status mcaload_module_verify(const mcaload_module *module,
                                                  mcaload_error *error);

/* No call into the module may be running, this thread's included: its code may be unmapped here. */
MCALOAD_API_ void mcaload_module_release(mcaload_module *module);

/* ---- Libraries: a safe dlopen, for files with no manifest. Any thread may call. ---- */

typedef struct mcaload_library_options {
    size_t size;
    const char *const *shared_libraries; /* as in mcaload_framework_options */
} mcaload_library_options;

struct mcaload_library_info {
    const char *path;
    const char *isolation_reason;
    mcaload_isolation isolation;
};

/* dlopen(name, RTLD_NOW | RTLD_LOCAL), with a component's prediction, isolation and verification
 * under mcaload_isolation and mcaload_verify. A name with no slash is searched for as dlopen would.
 * `options` may be NULL. So may `context`, for one with no log and the usual settings; the library
 * keeps its context alive. Fails with MCALOAD_ERR_SYSTEM if there is no such file, and with
 * MCALOAD_ERR_COMPONENT if it would not load or would not run its own code. Close the result. */
MCALOAD_API_ mcaload_status mcaload_library_open(mcaload_context *context, const char *name,
                                                 const mcaload_library_options *options,
                                                 mcaload_library **library, mcaload_error *error);

/* As dlsym: NULL if neither the file nor its libraries export the name. The address and the
 * description are valid until the library is closed. Both calls give NULL for NULL. */
MCALOAD_API_ void *mcaload_library_symbol(const mcaload_library *library, const char *name);
MCALOAD_API_ const mcaload_library_info *mcaload_library_describe(const mcaload_library *library);

/* As mcaload_module_verify(). */
MCALOAD_API_ mcaload_status mcaload_library_verify(const mcaload_library *library,
                                                   mcaload_error *error);

/* Accepts NULL. No call into the library may be running: its code may be unmapped here. */
MCALOAD_API_ void mcaload_library_close(mcaload_library *library);

#ifdef __cplusplus
}
#endif

#endif
