/* Files that are no longer the ones that a real process loaded. */
#include "elf/notes.h"
#include "rules/engine/phrase.h"

#include <string.h>

extern const rule rule_changed_file;

/* By the case's kind. */
static const struct doubt_words {
    const char *singular, *plural;
} doubts[] = {
    [IDENTITY_UNPROVEN] = {"may have changed since it was loaded",
                           "may have changed since they were loaded"},
    [IDENTITY_REPLACED] = {"has been replaced since it was loaded",
                           "have been replaced since they were loaded"},
    [IDENTITY_GONE] = {"has been deleted, or is on another machine",
                       "have been deleted, or are on another machine"},
    [IDENTITY_UNREADABLE] = {"cannot be read now", "cannot be read now"},
    [IDENTITY_IN_MEMORY] = {"was loaded from a descriptor", "were loaded from descriptors"},
};

static const char *spell_id(const rules_pass *pass, elf_span id)
{
    return id.size ? SAY("build id %s", text_hex(pass->memory, id.bytes, id.size)) : "no build id";
}

static void add_file(rules_pass *pass, const observed_file *seen)
{
    const identity_result *identity = &seen->identity;
    const char *remark = SAY("had %s", spell_id(pass, seen->build_id));
    if (identity->doubt == IDENTITY_REPLACED)
        remark = SAY("%s, and the file there now has %s", remark,
                     spell_id(pass, elf_build_id(&identity->found->elf.image)));
    else if (identity->doubt == IDENTITY_UNREADABLE)
        remark = SAY("%s, and now %s", remark, identity->found->defect.cause);
    rules_add_case(pass, &rule_changed_file, identity->held ? "held" : "",
                   (rule_case){.object = rules_new_object(pass, identity->file, seen->path, NULL),
                               .remark = remark,
                               .verdict = identity->doubt == IDENTITY_IN_MEMORY ? VERDICT_HARMLESS
                                                                                : VERDICT_USUAL,
                               .kind = (unsigned char)identity->doubt,
                               .observed = true});
}

static void detect(rules_pass *pass)
{
    if (pass->process->observed)
        VEC_EACH(file, &pass->process->observed->changed)
            if (rules_first_time(pass, &rule_changed_file, file->path, strlen(file->path)))
                add_file(pass, file);
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const struct doubt_words *words = &doubts[first->kind];
    const size_t count = finding->cases.count;
    const char *outcome = first->kind == IDENTITY_UNPROVEN   ? "judged all the same"
                          : first->object->file->elf.symbols ? "judged as the process holds it"
                                                             : "not judged";
    finding->headline = count == 1 ? SAY("%s %s; %s", pick_file(first), words->singular, outcome)
                                   : SAY("%zu files %s; %s", count, words->plural, outcome);
    for (size_t i = 0; i < count && phrase_has_room(pass, finding, "file", i, 3); i++)
        phrase_add_row(pass, finding, "file", "%s %s", first[i].object->path, first[i].remark);
    finding->avoid = "keep the files until the report is written; for --pid and --core, put all "
                     "that were loaded under a directory, and name it with --sysroot";
    finding->fix = "restart a job after its libraries have changed";
}

const rule rule_changed_file = {.name = "changed-file",
                                .summary =
                                    "A file was replaced or deleted after a process loaded it.",
                                .severity = MCALOAD_SEVERITY_WARNING,
                                .on_process = detect,
                                .explain = explain};
