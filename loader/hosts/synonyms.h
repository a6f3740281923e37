/* The other ways in which Open MPI lets a list be given: by a longer name, in a tune file, and with
 * old names of components. */
#ifndef HOSTS_SYNONYMS_H
#define HOSTS_SYNONYMS_H

#include "hosts/target.h"

/* Reads the files that the preset's tune parameters name. `tuned` also gets the warnings of `all`.
 */
mcaload_status synonyms_read_tune_files(arena *memory, const check_preset *preset,
                                        const settings *all, settings *tuned, mcaload_error *error);

/* The setting that the host takes for the framework's list, or NULL. */
const setting *synonyms_find_list(arena *memory, const check_preset *preset, const settings *all,
                                  const settings *tuned, const char *framework);

/* Replaces each old name in the list that no plugin has any more. */
void synonyms_resolve_aliases(arena *memory, const check_preset *preset,
                              check_framework *framework);

#endif
