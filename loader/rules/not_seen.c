#include "rules/not_seen.h"

#include "rules/phrase.h"

extern const rule rule_not_seen;

static const struct reason_row {
    const char *cause, *way;
} rows[] = {
    [UNSEEN_STATIC] = {"linked statically",
                       "nothing is needed, unless it calls dlopen; then link it dynamically"},
    [UNSEEN_PRIVILEGED] = {"set-uid, set-gid or with capabilities",
                           "as root, read it with --pid while it runs"},
    [UNSEEN_FOREIGN] = {"built for another machine",
                        "use an mcaload that is built for that machine"},
    [UNSEEN_CUT_OFF] = {"started without mcaload's environment, as another user or in a container",
                        "put mcaload --run directly before it, or read it with --pid"},
    [UNSEEN_BEHIND] = {"started without mcaload's environment, or static or set-uid",
                       "put mcaload --run directly before it, or read it with --pid"},
    [UNSEEN_IN_PART] = {"the recorder stopped early",
                        "run less of the job under one mcaload, or read it with --pid"},
};

void not_seen_record(rules_pass *pass, const unseen_program *program)
{
    link_object *object = ARENA_NEW(pass->memory, link_object);
    if (!object)
        return;
    *object = (link_object){.file = link_file_blank(pass->process->world, program->path),
                            .path = program->path};
    rules_record(pass, &rule_not_seen, "",
                 (rule_case){.object = object,
                             .modes = IN_ANY_MODE,
                             .verdict = program->ran ? VERDICT_USUAL : VERDICT_HARMLESS,
                             .kind = (unsigned char)program->reason,
                             .observed = program->ran});
}

static void word_not_seen(rules_pass *pass, rule_finding *finding)
{
    const rule_case *one = finding->cases.items;
    const string_vec files = phrase_pick(pass, finding, pick_file);
    finding->headline =
        SAY("%s%s %s not seen%s%s: %s", one->kind == UNSEEN_BEHIND ? "a program run by " : "",
            phrase_list(pass, &files, 3), files.count == 1 ? "was" : "were",
            one->kind == UNSEEN_IN_PART ? " in full" : "", one->observed ? "" : ", if run",
            rows[one->kind].cause);
    phrase_add_row(pass, finding, "file", "%s", phrase_list(pass, &finding->files, 3));
    finding->avoid = rows[one->kind].way;
    finding->fix = "--check judges a program's files without running it";
}

const rule rule_not_seen = {
    .name = "not-seen", .severity = MCALOAD_SEVERITY_WARNING, .word = word_not_seen};
