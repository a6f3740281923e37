/* mcaload --bindings: the model's prediction for one load order. */
#ifndef CLI_BINDINGS_H
#define CLI_BINDINGS_H

#include "cli/command.h"

cli_action cli_bindings;

#endif
