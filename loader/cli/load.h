/* mcaload --load: prints what happens when each component of a framework is loaded. */
#ifndef CLI_LOAD_H
#define CLI_LOAD_H

#include "cli/command.h"

cli_action cli_load;

#endif
