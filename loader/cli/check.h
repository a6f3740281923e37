/* mcaload --check. */
#ifndef CLI_CHECK_H
#define CLI_CHECK_H

#include "cli/command.h"

cli_action cli_check;

#endif
