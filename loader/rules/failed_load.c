/* A dlopen of a real process that went wrong for a reason that the files do not show. */
#include "rules/engine/phrase.h"

extern const rule rule_failed_load;

typedef enum failed_load_kind {
    FAILED_LOAD_UNEXPLAINED,
    FAILED_LOAD_LAST /* nothing shows that it returned */
} failed_load_kind;

static void add_load(rules_pass *pass, process_plugin *plugin, const ldso_object *root,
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

static void detect_unexplained(rules_pass *pass, process_plugin *plugin)
{
    if (plugin->seen.failed_unexplained)
        add_load(pass, plugin, plugin->load->root, FAILED_LOAD_UNEXPLAINED);
}

static void detect_last(rules_pass *pass)
{
    const process_observed *observed = pass->process->observed;
    if (observed && observed->last_load)
        add_load(pass, NULL, observed->last_load, FAILED_LOAD_LAST);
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
    .name = "failed-load",
    .summary = "A dlopen failed or never returned, and the files show no reason.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .on_plugin = detect_unexplained,
    .on_process = detect_last,
    .word = word_failed_load,
    .job = {.explains_failure = true}};
