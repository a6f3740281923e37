/* Puts a capture into words: what the evidence is, and which advice is safe. */
#ifndef RULES_CAPTURE_WORDS_H
#define RULES_CAPTURE_WORDS_H

#include "rules/rule.h"

void capture_explain(rules_pass *pass, rule_finding *finding, const rule_case *first);

#endif
