/* The check before loading: chooses among the ways to load a file, or says why none will do. */
#ifndef ISOLATE_PLAN_H
#define ISOLATE_PLAN_H

#include "isolate/ways.h"

/* Returns the first plan that the policy allows and that has no error, or else the least bad. An
 * entry whose namespace the file may join is added to the `needs` of `entry`. Test the arenas'
 * `failed` and the world's `late_defect` before trusting the plan. */
load_plan plan_choose(self_model *self, load_entry *entry, const isolate_policy *policy);

#endif
