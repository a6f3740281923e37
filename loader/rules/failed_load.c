/* A dlopen that was seen to fail, for a reason that the files do not show. */
#include "rules/phrase.h"

static void word_failed_load(rules_pass *pass, rule_finding *finding)
{
    finding->headline =
        SAY("dlopen of %s failed, though its files look sound", pick_file(finding->cases.items));
    phrase_add_row(pass, finding, "cause",
                   "perhaps a lack of memory, descriptors or namespaces, or a security policy");
    finding->avoid = "run the job with LD_DEBUG=files, which shows ld.so's own message";
    finding->fix = "have the program print dlerror()";
}

const rule rule_failed_load = {
    .name = "failed-load", .severity = MCALOAD_SEVERITY_ERROR, .word = word_failed_load};
