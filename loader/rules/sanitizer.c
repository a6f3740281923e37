/* The runtimes of AddressSanitizer and its kin must be there from the start of a process. One that
 * comes with a plugin ends the process, or cannot be loaded. */
#include "model/known.h"
#include "model/runtime.h"
#include "rules/engine/phrase.h"

extern const rule rule_late_sanitizer;

static bool must_come_first(const elf_object *library)
{
    return runtime_is_sanitizer(library) &&
           known_is_defined_by(known_first(KNOWN_EARLY_RUNTIME), library);
}

static void detect(rules_pass *pass, process_plugin *plugin)
{
    const process *model = pass->process;
    /* A sanitizer that comes late ends the process in its constructor, unless told not to. */
    if ((plugin->observed && !plugin->seen.may_have_died) || process_is_start(plugin->load))
        return;
    const bool host_is_known = model->program && !model->host_assumed;
    VEC_EACH(object, &plugin->load->added)
        if ((*object)->loader && must_come_first(&(*object)->file->elf))
            rules_add_by_file(
                pass, &rule_late_sanitizer, *object,
                (rule_case){.plugin = plugin,
                            .object = plugin->load->root,
                            .landed = {*object, NULL},
                            .verdict = host_is_known ? VERDICT_USUAL : VERDICT_DOUBTFUL});
}

static const char *case_line(const rules_pass *pass, const rule_case *the_case)
{
    return SAY("%s needs %s, which the program did not start with", pick_file(the_case),
               pick_landed(the_case));
}

static rule_weight weigh(const rules_pass *pass, const rule_case *the_case)
{
    (void)pass, (void)the_case;
    return WEIGHT_FATAL;
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    finding->headline = SAY("%s %s, which the program does not start with",
                            phrase_agree(pass, finding, "needs", "need"), pick_landed(first));
    phrase_add_files(pass, finding);
    finding->avoid = SAY("preload it: %s", phrase_preload(pass, first->landed.object->path));
    finding->fix = "build the program with the same sanitizer, or the plugin with none";
}

const rule rule_late_sanitizer = {
    .name = "late-sanitizer",
    .summary = "A plugin needs a sanitizer's runtime that the program did not start with.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .on_plugin = detect,
    .explain = explain,
    .loading = {.line = case_line, .weigh = weigh, .cure = "put that in LD_PRELOAD"}};
