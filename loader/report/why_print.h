/* The answer to --why, for a reader and for a program. Neither writes anything if none was asked.
 */
#ifndef REPORT_WHY_PRINT_H
#define REPORT_WHY_PRINT_H

#include "base/json.h"
#include "report/why.h"

void why_render(text *out, const why_answer *answer, bool verbose);

/* The member "why". */
void why_write(json *out, const why_answer *answer);

#endif
