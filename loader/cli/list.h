/* mcaload --list. */
#ifndef CLI_LIST_H
#define CLI_LIST_H

#include "cli/command.h"

cli_action cli_list;

#endif
