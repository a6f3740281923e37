/* mcaload --write-index: writes the index of a directory of components. */
#ifndef CLI_WRITE_INDEX_H
#define CLI_WRITE_INDEX_H

#include "cli/command.h"

cli_action cli_write_index;

#endif
