/* Known hosts: how each names its plugins, opens them and is told to leave one out. */
#ifndef CHECK_PRESET_H
#define CHECK_PRESET_H

#include "link/world.h"

#include <mcaload/check.h>

/* Lists are separated by spaces. */
typedef struct check_preset {
    const char *name, *title;
    const char *patterns;  /* of plugin files */
    const char *prefixes;  /* what comes before <framework>_<name> in them */
    const char *framework; /* for a host whose file names have none */

    /* A plugin is recognised if it defines the entry symbol, which is its file's stem between these
     * two, and needs one of the libraries or uses a symbol with one of the prefixes. */
    const char *entry_prefix, *entry_suffix; /* NULL if there is no such symbol */
    const char *libraries, *symbol_prefixes;

    const char *host; /* its usual soname; any other major version will do */
    mcaload_mode mode;
    const char *global_framework; /* is opened RTLD_GLOBAL whatever the mode */

    const char *project, *variable_prefix; /* for MCA parameters, as in settings_origin */
    const char *list_variable;             /* or else one variable for all frameworks */
    const char *list_prefix;               /* before each name that it excludes; NULL for ^a,b */
} check_preset;

/* No particular host: any shared object is a plugin, and the settings are mcaload's. */
extern const check_preset check_no_preset;

const check_preset *check_preset_at(size_t index); /* NULL past the last */
const check_preset *check_preset_named(const char *name);

bool check_preset_takes(const check_preset *preset, const char *file_name);
bool check_preset_recognises(arena *memory, const check_preset *preset, const char *file_name,
                             const link_file *file);

typedef struct check_component {
    const char *framework, *name; /* NULL if the file's name does not have the host's form */
} check_component;

check_component check_preset_component(arena *memory, const check_preset *preset,
                                       const char *file_name);

#endif
