/* A dlopen of a real process that went wrong for a reason that the files do not show. */
#include "rules/engine/phrase.h"

extern const rule rule_failed_load;

static void detect_unexplained(rules_pass *pass, process_plugin *plugin)
{
    if (plugin->seen.failed_unexplained)
        rules_add_by_file(
            pass, &rule_failed_load, plugin->load->root,
            (rule_case){.plugin = plugin,
                        .object = plugin->load->root,
                        .verdict = plugin->seen.has_blanks ? VERDICT_DOUBTFUL : VERDICT_USUAL,
                        .observed = true});
}

/* Adds a warning for a process's last dlopen, if nothing shows that it returned. */
static void detect_last(rules_pass *pass)
{
    const ldso_object *root = pass->process->observed ? pass->process->observed->last_load : NULL;
    if (root)
        rules_add_by_file(
            pass, &rule_failed_load, root,
            (rule_case){.object = root, .verdict = VERDICT_DOUBTFUL, .observed = true});
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    if (first->plugin && first->plugin->seen.has_blanks) {
        finding->headline =
            SAY("dlopen of %s failed, and mcaload cannot read the files that would show why",
                pick_file(first));
        finding->avoid = "run mcaload where those files are, and while they are there";
        finding->fix = "have the program print dlerror()";
        return;
    }
    if (first->verdict == VERDICT_DOUBTFUL) {
        finding->headline = SAY("a process may have died while loading %s", pick_file(first));
        phrase_add_row(pass, finding, "cause", "that was its last dlopen, and no dlsym followed");
        finding->avoid = SAY("keep %s out of the job; --check --probe shows whether it loads alone",
                             pick_file(first));
        finding->fix = "look at its constructors and IFUNC resolvers, and those of its libraries";
        return;
    }
    finding->headline = SAY("dlopen of %s failed, though its files look sound", pick_file(first));
    phrase_add_row(pass, finding, "cause",
                   "perhaps a lack of memory, descriptors or namespaces, or a security policy");
    finding->avoid = "run the job with LD_DEBUG=files, which shows how far ld.so gets";
    finding->fix = "have the program print dlerror()";
}

const rule rule_failed_load = {
    .name = "failed-load",
    .summary = "A dlopen failed or never returned, and the files show no reason.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .on_plugin = detect_unexplained,
    .on_process = detect_last,
    .explain = explain,
    .job = {.explains_failure = true}};
