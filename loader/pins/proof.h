/* Chooses pins, and proves them: the rules are applied again, under the very text that is to be
 * written, until they find nothing more that a pin cures. */
#ifndef PINS_PROOF_H
#define PINS_PROOF_H

#include "baseline/baseline.h"
#include "pins/compose.h"

typedef struct pins_finding {
    rules_pass *pass;
    rule_finding *finding;
} pins_finding;

typedef VEC(pins_finding) pins_findings;

typedef struct pins_uncured {
    pins_finding judged;
    const char *obstacle;
} pins_uncured;

/* Set the first group of members, with the draft's arena, and zero the rest. */
typedef struct pins_proof {
    pins_draft draft;
    /* Applies the rules to the subject as if it had these pins. */
    mcaload_status (*judge)(void *subject, ldso_pins *pins, pins_findings *found,
                            mcaload_error *error);
    void *subject;
    const baseline *accepted;
    VEC(ldso_world *) worlds; /* the subject's; pins that they have are kept unless stale */

    text content;
    VEC(pins_uncured) uncured; /* the errors and warnings that remain */
} pins_proof;

mcaload_status pins_proof_make(pins_proof *proof, mcaload_error *error);

/* Adds to `draft` the pins that the subject has already, unless they are stale. */
void pins_proof_keep_earlier(const pins_proof *proof, pins_draft *draft);

typedef VEC(const pin_file *) pins_stale_files;

/* Lists the builds that the subject's pins name, and that others have replaced. */
pins_stale_files pins_proof_list_stale(const pins_proof *proof);

#endif
