/* One release of a library that is installed twice, built with different options. */
#ifndef RULES_VARIANTS_H
#define RULES_VARIANTS_H

#include "rules/rule.h"

/* Whether the two are named as such, like libsrt.so.1.5 and libsrt-gnutls.so.1.5, and most of the
 * functions that they share are twins. The name alone would also fit builds whose integers differ
 * in size. It reads code. */
bool variants_of_one_release(rules_pass *pass, ldso_object *a, ldso_object *b);

#endif
