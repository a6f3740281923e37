/* A part of a job about which nothing can be said. */
#ifndef RULES_NOT_SEEN_H
#define RULES_NOT_SEEN_H

#include "job/trace/unseen.h"
#include "rules/rule.h"

void not_seen_record(rules_pass *pass, const unseen_program *program);

#endif
