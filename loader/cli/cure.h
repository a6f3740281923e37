/* --cure. */
#ifndef CLI_CURE_H
#define CLI_CURE_H

#include "cli/command.h"

cli_action cli_cure;

#endif
