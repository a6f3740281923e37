/* Where this copy of mcaload is installed. It is found from the running library or command, so a
 * build tree and a moved installation work as they are. */
#ifndef CONFIG_PLACES_H
#define CONFIG_PLACES_H

#include "base/arena.h"

const char *place_of_components(arena *memory); /* <libdir>/mcaload */
const char *place_of_site_files(arena *memory); /* <sysconfdir> */

/* Returns true if the process is set-uid, set-gid or has file capabilities, so that whoever started
 * it is not to be trusted. */
bool process_is_privileged(void);

#endif
