/* A framework's include or exclude list: coll=a,b or coll=^a,b. */
#ifndef CONFIG_LIST_H
#define CONFIG_LIST_H

#include "config/settings.h"

/* All zeroes admits everything. */
typedef struct component_list {
    const setting *set; /* NULL if there is none */
    bool excludes;
    string_vec names; /* sorted */
} component_list;

/* Reads the setting named `framework`. A bad list is MCALOAD_ERR_SETTING. For a foreign host it is
 * a warning instead, and the list holds only the names that the host would really act on. */
mcaload_status list_read(arena *memory, const settings *all, const char *framework,
                         component_list *list, string_vec *warnings, mcaload_error *error);

/* Parses the value of one setting, by mcaload's own rules. */
mcaload_status list_parse(arena *memory, const setting *set, component_list *list,
                          mcaload_error *error);

bool list_admits(const component_list *list, const char *name);

/* Returns true if the list is an include list with that name in it. */
bool list_requests(const component_list *list, const char *name);

/* Compares the list with the components that exist. An unknown included name is
 * MCALOAD_ERR_SETTING, an unknown excluded one a warning. Do not call it for a foreign host, whose
 * stock files exclude components that are not installed, and whose built-in ones have no file. */
mcaload_status list_check_names(arena *memory, const component_list *list,
                                const string_vec *existing, string_vec *warnings,
                                mcaload_error *error);

#endif
