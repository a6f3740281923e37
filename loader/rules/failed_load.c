#include "rules/failed_load.h"

#include "rules/engine/phrase.h"

extern const rule rule_failed_load;

void failed_load_record(rules_pass *pass, process_plugin *plugin, const ldso_object *root,
                        failed_load_kind kind)
{
    rules_add_by_file(
        pass, &rule_failed_load, root,
        (rule_case){.plugin = plugin,
                    .object = root,
                    .modes = IN_ANY_MODE,
                    .verdict = kind == FAILED_LOAD_LAST ? VERDICT_DOUBTFUL : VERDICT_USUAL,
                    .kind = (unsigned char)kind,
                    .observed = true});
}

static void word_failed_load(rules_pass *pass, rule_finding *finding)
{
    const rule_case *the_case = finding->cases.items;
    if (the_case->kind == FAILED_LOAD_LAST) {
        finding->headline = SAY("a process may have died while loading %s", pick_file(the_case));
        phrase_add_row(pass, finding, "cause", "that was its last dlopen, and no dlsym followed");
        finding->avoid = SAY("keep %s out of the job; --check --probe shows whether it loads alone",
                             pick_file(the_case));
        finding->fix = "look at its constructors and IFUNC resolvers, and those of its libraries";
        return;
    }
    finding->headline =
        SAY("dlopen of %s failed, though its files look sound", pick_file(the_case));
    phrase_add_row(pass, finding, "cause",
                   "perhaps a lack of memory, descriptors or namespaces, or a security policy");
    finding->avoid = "run the job with LD_DEBUG=files, which shows how far ld.so gets";
    finding->fix = "have the program print dlerror()";
}

const rule rule_failed_load = {
    .name = "failed-load", .severity = MCALOAD_SEVERITY_ERROR, .word = word_failed_load};
