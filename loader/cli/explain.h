/* mcaload --explain: prints a rule's entry in the manual, or lists the rules. */
#ifndef CLI_EXPLAIN_H
#define CLI_EXPLAIN_H

#include "cli/command.h"

cli_action cli_explain;

/* The text of docs/rules.md, without its links and emphasis. The build generates it. */
extern const char explain_page[];

#endif
