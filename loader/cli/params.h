/* mcaload --params. */
#ifndef CLI_PARAMS_H
#define CLI_PARAMS_H

#include "cli/command.h"

cli_action cli_params;

#endif
