/* mcaload --list: each framework's components, in the order of selection. */
#ifndef CLI_LIST_H
#define CLI_LIST_H

#include "cli/command.h"

cli_action cli_list;

#endif
