/* mcaload --version: the release, and with --verbose what a bug report needs. */
#ifndef CLI_VERSION_H
#define CLI_VERSION_H

#include "cli/command.h"

cli_action cli_version;

#endif
