/* mcaload --write-index */
#ifndef CLI_WRITE_INDEX_H
#define CLI_WRITE_INDEX_H

#include "cli/command.h"

cli_action cli_write_index;

#endif
