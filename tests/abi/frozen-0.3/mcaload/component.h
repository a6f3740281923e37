/* What a component includes. It links nothing of mcaload and exports one symbol.
 *
 * The file mca_coll_ring.so says, in one of its sources:
 *
 *     MCALOAD_MANIFEST(coll, ring, "1.0", 1, 20, "Ring algorithms");
 *     MCALOAD_PARAM_SIZE(coll, ring, chunk, "64k", "Bytes sent in one step");
 *     MCALOAD_ENTRY(coll, ring, ring_open, ring_query, ring_release, ring_close);
 *
 * The manifest and the parameters become ELF notes, which hosts read without loading the file.
 * Macros that end in an underscore are not for direct use. */
#ifndef MCALOAD_COMPONENT_H
#define MCALOAD_COMPONENT_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Errors and warnings always reach the host's log. INFO needs <framework>_base_verbose of 1 or
 * more, DEBUG of 20 or more. */
typedef enum mcaload_log_level {
    MCALOAD_LOG_ERROR = 0,
    MCALOAD_LOG_WARNING = 1,
    MCALOAD_LOG_INFO = 2,
    MCALOAD_LOG_DEBUG = 3
} mcaload_log_level;

typedef enum mcaload_param_type {
    MCALOAD_TYPE_INT = 1,    /* signed, 64 bits */
    MCALOAD_TYPE_SIZE = 2,   /* as INT, but never negative */
    MCALOAD_TYPE_BOOL = 3,   /* its number is 0 or 1 */
    MCALOAD_TYPE_STRING = 4, /* has no number */
    MCALOAD_TYPE_ENUM = 5,   /* its number is the position among the choices, from 0 */
    MCALOAD_TYPE_REAL = 6    /* a finite double, which `real` gives; has no number */
} mcaload_param_type;

/* Why a component declined or failed. Fill it with mcaload_decline() or mcaload_fail(). */
typedef struct mcaload_reason {
    char text[256];
} mcaload_reason;

typedef struct mcaload_library mcaload_library;
typedef struct mcaload_library_info mcaload_library_info; /* in mcaload.h */
typedef struct mcaload_module mcaload_module;
typedef struct mcaload_module_info mcaload_module_info; /* in mcaload.h */

/* Whether a struct of the host's has a member: `if (MCALOAD_HAS(answer, extension))`. A component
 * that may meet a host with an earlier release tests this before it uses a newer member. */
#define MCALOAD_HAS(pointer, member) ((pointer)->size > offsetof(__typeof__(*(pointer)), member))

/* Gives the optional interface of that name, usually a table of functions, or NULL. Any thread may
 * call. Put the vendor and a version in the name, as in "acme.statistics/1". */
typedef const void *mcaload_extension_fn(void *data, const char *name);

/* What the host does for a component. The host owns the table and every string that it returns;
 * all stay valid and unchanged until `close` returns. Any thread may call. `param` is the short
 * name from the manifest ("chunk"); any other name logs an error and gives 0 or "". */
typedef struct mcaload_services mcaload_services;
struct mcaload_services {
    size_t size; /* of the host's table; see MCALOAD_HAS */
    int64_t (*number)(const mcaload_services *host, const char *param);
    const char *(*text)(const mcaload_services *host, const char *param);
    void (*log)(const mcaload_services *host, mcaload_log_level level, const char *line);

    /* Since 0.2: mcaload_library_open() and its kin, which mcaload.h describes. A name is searched
     * for as from the component's file, and a file that links what is in the component's namespace
     * is loaded there. On failure it gives NULL, fills `reason` unless that is NULL, and logs the
     * whole message at verbosity 1. The component closes each library before `close` returns. */
    mcaload_library *(*library_open)(const mcaload_services *host, const char *name,
                                     mcaload_reason *reason);
    void *(*library_symbol)(const mcaload_library *library, const char *name);
    const mcaload_library_info *(*library_describe)(const mcaload_library *library);
    void (*library_close)(mcaload_library *library);

    /* Since 0.3: the value of a real parameter; of any other, its number. */
    double (*real)(const mcaload_services *host, const char *param);

    /* Since 0.3: the host's optional interface of that name, or NULL. */
    const void *(*extension)(const mcaload_services *host, const char *name);

    /* Since 0.3: the host's module of a framework that MCALOAD_REQUIRES names. It is there before
     * `open` and until `close` returns, and the component does not release it. Any other name logs
     * an error and gives NULL. The other three are mcaload_module_get() and its kin in mcaload.h.
     */
    const mcaload_module *(*required)(const mcaload_services *host, const char *framework);
    void *(*module_get)(const mcaload_module *module);
    const mcaload_module_info *(*module_describe)(const mcaload_module *module);
    const void *(*module_extension)(const mcaload_module *module, const char *name);
};

/* What the host's module of a required framework put in its answer. It is NULL if the host has a
 * release before 0.3, which takes no notice of MCALOAD_REQUIRES. */
__attribute__((unused)) static inline void *mcaload_required(const mcaload_services *host,
                                                             const char *framework)
{
    return MCALOAD_HAS(host, required) ? host->module_get(host->required(host, framework)) : NULL;
}

typedef enum mcaload_result {
    MCALOAD_ACCEPT = 0,
    MCALOAD_DECLINE = 1, /* nothing is wrong, but the component does not apply here */
    MCALOAD_FAIL = 2     /* it should have worked; an error if an include list asked for it */
} mcaload_result;

/* What `query` offers. The host owns the struct, which lives for the call only. */
typedef struct mcaload_answer {
    size_t size;  /* of the host's struct */
    int priority; /* arrives as the ceiling; may be lowered, and 0 or less turns the offer down */
    void *module; /* the framework's interface, usually a table of functions */
    /* Since 0.3, and optional. Its `data` is `module`, and its results last as long as that. */
    mcaload_extension_fn *extension;
} mcaload_answer;

/* The entry table. Only `query` is required. No C++ exception may leave these functions. */
typedef struct mcaload_component {
    size_t size;
    const char *framework;
    const char *name;

    /* Called first, for each open framework that needs the component. Several may share one loaded
     * file and open it at once, so keep what changes in `*state` and not in globals. Threads that
     * first need it at the same moment may each open it, and the spare states are closed at once.
     * Unless it accepts, nothing else is called. Without `open`, the state is the mcaload_services
     * table. */
    mcaload_result (*open)(const mcaload_services *host, void **state, mcaload_reason *reason);

    /* Offers a module for `request`, whose type the framework defines. The request is NULL if the
     * module is selected for a component that requires it. It may run on several threads at once,
     * and must not communicate with other ranks. */
    mcaload_result (*query)(void *state, const void *request, mcaload_answer *answer,
                            mcaload_reason *reason);

    /* Called once for each `query` that accepted, used or not, on any thread. */
    void (*release)(void *state, void *module);

    /* Called last, after every `release`. Leave no thread, handler or callback behind. */
    void (*close)(void *state);
} mcaload_component;

/* For `return mcaload_decline(reason, "no device under %s", path);`. Long text is cut. */
#define mcaload_decline(reason, ...) mcaload_explain_(MCALOAD_DECLINE, reason, __VA_ARGS__)
#define mcaload_fail(reason, ...) mcaload_explain_(MCALOAD_FAIL, reason, __VA_ARGS__)

__attribute__((format(printf, 3, 4), unused)) static inline mcaload_result
mcaload_explain_(mcaload_result result, mcaload_reason *reason, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason->text, sizeof reason->text, format, arguments);
    va_end(arguments);
    return result;
}

#ifdef __cplusplus
}
#define MCALOAD_EXTERN_ extern "C"
#else
#define MCALOAD_EXTERN_ extern
#endif

/* Once per component. `framework` and `name` are bare words, and a framework's has no underscore.
 * `interface_version` is that of the framework's interface. `priority` is the default ceiling: at 0
 * the component is never loaded until a user raises it. Strings must be literals. */
#define MCALOAD_MANIFEST(framework, name, release, interface_version, priority, summary)           \
    MCALOAD_NOTE_(mcaload_manifest_##framework##_##name, 1, interface_version, priority,           \
                  #framework "\0" #name "\0" release "\0" summary)

/* The component needs a module of the framework `other`, a bare word, and is not loaded without
 * one. It may require up to 16. */
#define MCALOAD_REQUIRES(framework, name, other)                                                   \
    MCALOAD_NOTE_(mcaload_requires_##framework##_##name##_##other, 5, 0, 0,                        \
                  #framework "\0" #name "\0" #other "\0\0")

/* Each declares <framework>_<name>_<param>. The default is a string literal, spelt as a user would
 * set it: "4", "64k", "true". `choices` is a comma list: "auto,ring,tree". */
#define MCALOAD_PARAM_INT(framework, name, param, default_value, help)                             \
    MCALOAD_PARAM_(mcaload_param_##framework##_##name##_##param, MCALOAD_TYPE_INT,                 \
                   #framework "\0" #name "\0" #param, default_value, "", help)
#define MCALOAD_PARAM_SIZE(framework, name, param, default_value, help)                            \
    MCALOAD_PARAM_(mcaload_param_##framework##_##name##_##param, MCALOAD_TYPE_SIZE,                \
                   #framework "\0" #name "\0" #param, default_value, "", help)
#define MCALOAD_PARAM_REAL(framework, name, param, default_value, help)                            \
    MCALOAD_PARAM_(mcaload_param_##framework##_##name##_##param, MCALOAD_TYPE_REAL,                \
                   #framework "\0" #name "\0" #param, default_value, "", help)
#define MCALOAD_PARAM_BOOL(framework, name, param, default_value, help)                            \
    MCALOAD_PARAM_(mcaload_param_##framework##_##name##_##param, MCALOAD_TYPE_BOOL,                \
                   #framework "\0" #name "\0" #param, default_value, "", help)
#define MCALOAD_PARAM_STRING(framework, name, param, default_value, help)                          \
    MCALOAD_PARAM_(mcaload_param_##framework##_##name##_##param, MCALOAD_TYPE_STRING,              \
                   #framework "\0" #name "\0" #param, default_value, "", help)
#define MCALOAD_PARAM_ENUM(framework, name, param, default_value, choices, help)                   \
    MCALOAD_PARAM_(mcaload_param_##framework##_##name##_##param, MCALOAD_TYPE_ENUM,                \
                   #framework "\0" #name "\0" #param, default_value, choices, help)

/* Refuses the values of an integer, a size or a real that are outside these bounds. They are
 * literals, spelt as values are, and are themselves allowed; "" leaves a side open. */
#define MCALOAD_RANGE(framework, name, param, minimum, maximum)                                    \
    MCALOAD_NOTE_(mcaload_range_##framework##_##name##_##param, 6, 0, 0,                           \
                  #framework "\0" #name "\0" #param "\0" minimum "\0" maximum)

/* Refuses the values of a string unless `pattern`, a POSIX extended regular expression, matches all
 * of it. `form` ends the message "... is not valid; write ". Both are literals. */
#define MCALOAD_PATTERN(framework, name, param, pattern, form)                                     \
    MCALOAD_NOTE_(mcaload_pattern_##framework##_##name##_##param, 8, 0, 0,                         \
                  #framework "\0" #name "\0" #param "\0" pattern "\0" form)

/* A former name of a parameter, or of `priority`, still sets it, with a warning. `former` is a bare
 * word: the name in full, which starts with the framework's, as in coll_loop_chunk_size. */
#define MCALOAD_DEPRECATED(framework, name, param, former)                                         \
    MCALOAD_NOTE_(mcaload_deprecated_##framework##_##name##_##former, 7, 0, 0,                     \
                  #framework "\0" #name "\0" #param "\0" #former "\0")

/* Ranks that select together must have the same value of every parameter, except those named
 * here: a device, a directory, a spin count. */
#define MCALOAD_PER_RANK(framework, name, param)                                                   \
    MCALOAD_NOTE_(mcaload_per_rank_##framework##_##name##_##param, 3, 0, 0,                        \
                  #framework "\0" #name "\0" #param)

/* At most once per component. `isolation` is one of the bare words auto, local and namespace, and
 * holds unless a user sets <framework>_<name>_isolation or mcaload_isolation. Components that get a
 * namespace and name the same `group` get the same one, and so one copy of each library; "" names
 * none. It is the default of <framework>_<name>_isolation_group. */
#define MCALOAD_ISOLATE(framework, name, isolation, group)                                         \
    MCALOAD_NOTE_(mcaload_isolate_##framework##_##name, 4, MCALOAD_WISH_##isolation##_, 0,         \
                  #framework "\0" #name);                                                          \
    MCALOAD_PARAM_(mcaload_param_##framework##_##name##_isolation_group, MCALOAD_TYPE_STRING,      \
                   #framework "\0" #name "\0isolation_group", group, "",                           \
                   "Components that name the same group here share one namespace")

/* Defines the one export, mcaload_entry_<framework>_<name>. */
#define MCALOAD_ENTRY(framework, name, open, query, release, close)                                \
    MCALOAD_EXTERN_ __attribute__((visibility("default")))                                         \
    const mcaload_component mcaload_entry_##framework##_##name;                                    \
    const mcaload_component mcaload_entry_##framework##_##name = {                                 \
        sizeof(mcaload_component), #framework, #name, open, query, release, close}

#define MCALOAD_WISH_auto_ 0
#define MCALOAD_WISH_local_ 1
#define MCALOAD_WISH_namespace_ 2

#define MCALOAD_PARAM_(id, type, names, default_value, choices, help)                              \
    MCALOAD_NOTE_(id, 2, type, 0, names "\0" default_value "\0" choices "\0" help)

/* Clang's AddressSanitizer would put padding between the notes. */
#ifdef __clang__
#define MCALOAD_UNPADDED_ __attribute__((no_sanitize("address")))
#else
#define MCALOAD_UNPADDED_
#endif

/* An ELF note header, the owner, then the body: the size of its fixed part, two integers, and
 * strings that each end in NUL. Nothing in it needs a relocation. */
#define MCALOAD_NOTE_(id, type, first, second, strings)                                            \
    __attribute__((used, aligned(4), section(".note.mcaload")))                                    \
    MCALOAD_UNPADDED_ static const struct {                                                        \
        uint32_t mcaload_header[3];                                                                \
        char mcaload_owner[8];                                                                     \
        int32_t mcaload_fixed[3];                                                                  \
        char mcaload_strings[(sizeof(strings) + 3) / 4 * 4];                                       \
    } id = {{8, 12 + sizeof(strings), type}, "mcaload", {12, first, second}, strings}

#endif
