/* `mcaload --check` for programs: judges plugin files without running any of them.
 *
 * The conventions of mcaload.h hold. Checks are independent of each other and of any context; a
 * finished one may be read by several threads. The check of a prefix starts threads of its own,
 * which take no signals and end before it returns. */
#ifndef MCALOAD_CHECK_H
#define MCALOAD_CHECK_H

#include <mcaload/mcaload.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum mcaload_severity {
    MCALOAD_SEVERITY_NOTE = 0,
    MCALOAD_SEVERITY_WARNING = 1,
    MCALOAD_SEVERITY_ERROR = 2
} mcaload_severity;

/* How the host opens its plugins. */
typedef enum mcaload_mode {
    MCALOAD_MODE_DEFAULT = 0, /* the preset's, else the host's own, else global */
    MCALOAD_MODE_GLOBAL = 1,
    MCALOAD_MODE_LOCAL = 2,
    MCALOAD_MODE_NAMESPACE = 3
} mcaload_mode;

typedef enum mcaload_check_flag {
    MCALOAD_CHECK_LAZY = 1,     /* the host passes RTLD_LAZY */
    MCALOAD_CHECK_DEEPBIND = 2, /* the host passes RTLD_DEEPBIND */
    MCALOAD_CHECK_RECURSIVE = 4 /* judge the plugins in subdirectories too */
} mcaload_check_flag;

/* Each member means what the command's option of that name does. Lists end with NULL. Only `paths`
 * is required. */
typedef struct mcaload_check_options {
    size_t size;
    const char *const *paths; /* directories, prefixes, plugins or programs */
    const char *const *hosts;
    const char *const *preloads;
    const char *const *settings; /* "coll=^ml"; the environment and parameter files are read too */
    const char *preset;          /* a name or a path; NULL recognises one, "none" uses none */
    const char *sysroot;
    const char *baseline; /* the findings that this file lists are left out */
    mcaload_mode mode;
    mcaload_log_fn *log; /* for warnings that are no findings, during the call only */
    void *log_data;
    unsigned long flags; /* a set of mcaload_check_flag; since 0.2 */
} mcaload_check_options;

typedef struct mcaload_check mcaload_check;
typedef struct mcaload_finding mcaload_finding;

/* A broken plugin is a finding, not a failure. The call fails when it cannot do the job: a
 * directory that is missing or unreadable, or one with no plugins, a host that cannot start, a bad
 * setting or baseline. Free the result with mcaload_check_free(), which accepts NULL. */
MCALOAD_API_ mcaload_status mcaload_check_run(const mcaload_check_options *options,
                                              mcaload_check **check, mcaload_error *error);
MCALOAD_API_ void mcaload_check_free(mcaload_check *check);

/* Each finding in turn, the most severe first; NULL past the last. The check owns its findings and
 * their strings, and none of the calls below can fail. */
MCALOAD_API_ const mcaload_finding *mcaload_check_finding(const mcaload_check *check, size_t index);

MCALOAD_API_ mcaload_severity mcaload_finding_severity(const mcaload_finding *finding);

/* "sibling-capture" and so on. Later releases may add rules. */
MCALOAD_API_ const char *mcaload_finding_rule(const mcaload_finding *finding);

/* As the command prints it: a headline, then indented evidence and cures, each line printable and
 * ending in a newline. The wording may change between releases. */
MCALOAD_API_ const char *mcaload_finding_text(const mcaload_finding *finding);

/* The paths of the files involved, and the names of the symbols, byte for byte as found; NULL past
 * the last. */
MCALOAD_API_ const char *mcaload_finding_file(const mcaload_finding *finding, size_t index);
MCALOAD_API_ const char *mcaload_finding_symbol(const mcaload_finding *finding, size_t index);

#ifdef __cplusplus
}
#endif

#endif
