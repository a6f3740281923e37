/* mcaload --params: every parameter, with its value and where that was set. */
#ifndef CLI_PARAMS_H
#define CLI_PARAMS_H

#include "cli/command.h"

cli_action cli_params;

#endif
