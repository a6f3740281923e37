/* The report of --check for a program. docs/checking.md gives the schema. */
#ifndef CLI_CHECK_JSON_H
#define CLI_CHECK_JSON_H

#include "check/verdict.h"
#include "report/why.h"

void print_check_json(const check_stack *stack, const check_verdict *verdict,
                      const why_answer *why);

#endif
