/* The model of one process: its objects, its global order, its environment, and the plugins that it
 * opens. Nothing in it is an address, so the process need not be ours. */
#ifndef MODEL_PROCESS_H
#define MODEL_PROCESS_H

#include "base/parallel.h"
#include "ldso/bind.h"
#include "model/observed.h"

#include <mcaload/check.h>

/* A set of mcaload_mode. */
typedef enum process_modes {
    IN_GLOBAL = 1 << MCALOAD_MODE_GLOBAL,
    IN_LOCAL = 1 << MCALOAD_MODE_LOCAL,
    IN_NAMESPACE = 1 << MCALOAD_MODE_NAMESPACE,
    IN_ONE_NAMESPACE = IN_GLOBAL | IN_LOCAL,
    IN_ANY_MODE = IN_GLOBAL | IN_LOCAL | IN_NAMESPACE
} process_modes;

typedef enum probe_end {
    PROBE_NOT_RUN,
    PROBE_LOADED,
    PROBE_SKIPPED,
    PROBE_CRASHED,
    PROBE_HUNG
} probe_end;

typedef struct process_plugin process_plugin;

/* Something that a file's constructors left behind. */
typedef struct probe_trace {
    const char *what, *library;
} probe_trace;

typedef VEC(probe_trace) probe_traces;

/* What was seen when a plugin was loaded and unloaded in a child. */
typedef struct process_probe {
    probe_end end;
    const char *how;     /* why it was skipped, or how it ended: "dies of SIGILL" */
    const char *library; /* the file that was being relocated, initialised or finalised then */
    const char *said;    /* the last line that it printed, or NULL */
    bool relocating, unloading;
    bool loads_lazily;     /* it died under RTLD_NOW, and not under RTLD_LAZY */
    probe_traces handlers; /* signals whose handlers point at unmapped code */
    probe_traces float_changes;
    string_vec made_global;
    bool loads_with_others;
    const struct probe_clash *clash; /* NULL unless it loads alone and died with others */
} process_probe;

typedef struct probe_clash {
    process_probe death;
    VEC(process_plugin *) group; /* as loaded, the victim included; empty if it died only once */
    process_modes modes;
} probe_clash;

/* A list of plugins that shares its older part with other lists, so that a thousand faults of the
 * same five hundred plugins store them once. NULL is the empty list. */
typedef struct process_group {
    process_plugin *newest, *oldest;
    struct process_group *older;
    struct process_group *grown; /* the latest list that was made from this one */
} process_group;

#define GROUP_EACH(member, group)                                                                  \
    for (const process_group *member = (group); member; member = member->older)

/* One dlopen, or the start of the program. */
struct process_plugin {
    size_t number;
    const char *path;
    const char *name;          /* the component's, or else the file's */
    const char *framework;     /* may be NULL */
    ldso_load *load;           /* its `added` are this plugin's own objects */
    ldso_scope reach;          /* what it would put into the global scope under RTLD_GLOBAL */
    ldso_scope exposed;        /* what it puts there even under RTLD_LOCAL */
    bool stays_local;          /* a pin makes its dlopen RTLD_LOCAL, whatever the mode */
    const char *other_program; /* if the plugin is for that one, and not for the host */
    const char *lacked_entry;  /* an entry point that it lacks, so that it may be no plugin */

    bool observed; /* the bindings of its own objects are in `bindings`, and not predicted */
    ldso_bindings bindings; /* also those of libraries that it found loaded, where they matter */
    observed_load seen;
    process_probe probe;
    process_group alone;
};

typedef VEC(process_plugin *) process_plugins;

/* How a host treats its plugins, besides its mode. All false assumes nothing. */
typedef struct process_habits {
    bool lazy, deepbind; /* RTLD_LAZY and RTLD_DEEPBIND */
    bool mode_unknown;   /* RTLD_GLOBAL is only the worst case of a host that the files hint at */
    bool some_global; /* though its mode is local, it may open a plugin that others extend global */
    bool keeps_no_order; /* so no plugin may rely on another having been loaded */
    bool stays_global;   /* its libraries are global under any program, Python included */
    bool is_embedded;    /* it is a library that Python or Java programs open RTLD_LOCAL */
    bool overrides_data; /* a plugin's variable is a placeholder, meant to lose to the host's */
    bool has_other_platforms; /* a package has builds of one plugin for several, and picks one */
    bool several_programs;    /* share these plugins, each using only those that it can serve */
} process_habits;

typedef struct prefix_library {
    const char *path;
    bool is_public; /* it is in a lib directory, and not in one that is some package's own */
    size_t copies;  /* of that name, this one included */
} prefix_library;

/* The installation that is checked as a whole, and that a process is one of many in. Its files are
 * those on the shelf. */
typedef struct process_prefix {
    const char *path; /* with its links resolved */
    const elf_arch *arch;
    ldso_shelf shelf;
    VEC(const ldso_file *) files;
    map listings;  /* a folder_listing for the path of each directory */
    map libraries; /* a prefix_library for each name of a shared object */
    map removed; /* the names of the libraries that a package installed in lib, and that are gone */
    shared_map *twins; /* what comparing two definitions has shown, for all its processes */
} process_prefix;

typedef struct process {
    arena *memory;
    ldso_world *world;     /* its files and environment */
    ldso_space *host;      /* its main namespace. A resident that a plugin brought is a `sibling` */
    ldso_scope host_roots; /* the program if it is known, then the libraries named or assumed */
    ldso_object *program;  /* NULL if it is not known */
    bool host_assumed;     /* the roots were deduced, so the real host may hold more */
    string_vec host_names; /* if known, how all names start that another build of it could add */
    bool host_unknown;     /* the plugins are some real host's, which was not found */
    mcaload_mode mode;
    process_habits habits;
    const process_prefix *prefix;      /* may be NULL */
    string_vec externals;              /* globs for the libraries that the site supplies */
    const struct process_hooks *hooks; /* what is known of the C library's text; may be NULL */

    const process_observed *observed; /* NULL unless the pass is about these facts alone */

    /* With `any_order` each plugin's load starts from the host alone, and any of them may come
     * first. Otherwise each starts from what was loaded before it. */
    bool any_order;
    process_plugins plugins;
    size_t numbered; /* no plugin's number reaches this */

    struct name_index *index; /* made on first use */
    ldso_space *shared;       /* what a new namespace may share; made on first use */
} process;

/* Adds a plugin with the next number. Returns NULL if memory ran out or `load` is NULL. */
process_plugin *process_add_plugin(process *model, const char *path, ldso_load *load);

/* Returns NULL unless the model stands for the history of a real process. */
static inline const process_history *process_history_of(const process *model)
{
    return model->observed ? model->observed->history : NULL;
}

/* Returns a copy of the model without the plugins that are marked, by number. */
process process_without(const process *model, const bool *left_out);

static inline bool process_can_load(const process_plugin *plugin)
{
    return !plugin->load->broken;
}

/* Whether the object is in the global scope, and no plugin brought it. */
bool process_is_hosts(const process *model, ldso_object *object);

/* Whether LD_PRELOAD, or /etc/ld.so.preload, has put the object right behind the program. */
bool process_space_preloads(const ldso_space *space, const ldso_object *object);

static inline bool process_is_preloaded(const process *model, const ldso_object *object)
{
    return process_space_preloads(model->host, object);
}

static inline bool process_is_program(const elf_object *object)
{
    return object->program || (object->interpreter && !object->soname);
}

/* Whether the load is the start of the program, and not a dlopen. */
static inline bool process_is_start(const ldso_load *load)
{
    return load->root && load->root == load->space->program;
}

/* Whether the load is a shared object on its own, in the place of a program that would link it. */
static inline bool process_is_library_alone(const ldso_load *load)
{
    return process_is_start(load) && !process_is_program(&load->root->file->elf);
}

/* Returns a key that is equal for two files that are never loaded together: they have only a soname
 * conflict. A plugin is opened by its path, so its soname keeps no other file out. */
const char *process_identity_of(const ldso_object *object);

/* Returns the file's name, or "the program". */
const char *process_name_of(const ldso_object *object);

/* Returns the list with `plugin` added, or unchanged if that is its newest or memory ran out. */
process_group *process_group_add(arena *memory, process_group *group, process_plugin *plugin);

const char *process_mode_name(mcaload_mode mode);
mcaload_mode process_mode_named(const char *name); /* MCALOAD_MODE_DEFAULT if there is none */

#endif
