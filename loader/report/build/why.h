/* Gathers the answer to --why from the objects and bindings of any number of processes. */
#ifndef REPORT_BUILD_WHY_H
#define REPORT_BUILD_WHY_H

#include "model/process.h"
#include "report/report.h"

/* Set `memory` and the answer's name, and zero the rest. With no name, nothing is gathered. */
typedef struct why_search {
    arena *memory;
    why_answer answer;
    map added;   /* what the answer holds, so that nothing is added twice */
    map openers; /* from the root of a dlopen to its caller */
} why_search;

/* What is known of the dlopen that made a load. Members that are not known are zero. */
typedef struct why_opening {
    const ldso_object *opener;
    const char *asked;
    bool is_start; /* so it was no dlopen */
} why_opening;

/* Adds a load's objects and faults. The world must have the environment of the load's process. */
void why_add_load(why_search *search, const ldso_load *load, why_opening opening);
void why_add_binding(why_search *search, const ldso_binding *binding, bool observed);

/* Adds every load and binding of a process that was modelled from files. */
void why_add_predicted(why_search *search, process *model);

#endif
