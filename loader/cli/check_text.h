/* The report of --check for a reader. */
#ifndef CLI_CHECK_TEXT_H
#define CLI_CHECK_TEXT_H

#include "check/verdict.h"
#include "cli/command.h"

void print_check_text(const check_stack *stack, const check_verdict *verdict,
                      const cli_options *options);

#endif
