/* --compare: merges records, and tells how they differ. */
#ifndef CLI_COMPARE_H
#define CLI_COMPARE_H

#include "cli/command.h"

cli_action cli_compare;

#endif
