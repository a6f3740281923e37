/* Programs of a job that the recorder could not enter, or had to leave. */
#include "rules/engine/phrase.h"

extern const rule rule_not_seen;

enum {
    GAP_UNIT = UNSEEN_FORK + 1 /* a case's kind is the reason, plus the gap in these units */
};

static const struct reason_row {
    const char *cause, *way;
} rows[] = {
    [UNSEEN_STATIC] = {"linked statically",
                       "nothing is needed, unless it calls dlopen; then link it dynamically"},
    [UNSEEN_PRIVILEGED] = {"set-uid, set-gid or with capabilities",
                           "as root, read it with --pid while it runs"},
    [UNSEEN_FOREIGN] = {"built for another machine",
                        "use an mcaload that is built for that machine"},
    [UNSEEN_CUT_OFF] = {"started without mcaload's environment, as another user, in a container or "
                        "under the job's own seccomp filter",
                        "put mcaload --run directly before it, or read it with --pid"},
    [UNSEEN_BEHIND] = {"started without mcaload's environment or under the job's own seccomp "
                       "filter, or static or set-uid",
                       "put mcaload --run directly before it, or read it with --pid"},
};

static const struct reason_row gaps[] = {
    [WATCH_NO_ROOM] = {"the recorder stopped early",
                       "run less of the job under one mcaload, or read it with --pid"},
    [WATCH_CONFINED] = {"it confined itself with seccomp", "read it with --pid while it runs"},
    [WATCH_CUT_OFF] = {"it changed its root or its user", "read it with --pid while it runs"},
    [WATCH_NO_STATIC_TLS] = {"it was left alone, with all that it started, for its static TLS",
                             "read it with --pid while it runs"},
    [WATCH_UNFIT_LOADER] = {"it was left alone, with all that it started, for its ld.so",
                            "read it with --pid while it runs"},
    [WATCH_OLD_DLMOPEN] =
        {"it was left alone, since dlmopen crashes under an auditor before glibc 2.35",
         "read it with --pid while it runs"},
};

static void add_program(rules_pass *pass, const unseen_program *program)
{
    ldso_object *object = ARENA_NEW(pass->memory, ldso_object);
    if (!object)
        return;
    *object = (ldso_object){.file = ldso_file_blank(pass->process->world, program->path),
                            .path = program->path};
    rules_add_case(pass, &rule_not_seen, "",
                   (rule_case){.object = object,
                               .modes = IN_ANY_MODE,

                               .kind = (unsigned char)(program->reason + program->gap * GAP_UNIT),
                               .observed = true});
}

static void detect(rules_pass *pass)
{
    if (pass->process->observed)
        VEC_EACH(program, &pass->process->observed->unseen)
            add_program(pass, program);
}

static void word_not_seen(rules_pass *pass, rule_finding *finding)
{
    const rule_case *the_case = finding->cases.items;
    const string_vec files = phrase_pick(pass, finding, pick_file);
    const unseen_reason reason = the_case->kind % GAP_UNIT;
    const struct reason_row *row =
        the_case->kind >= GAP_UNIT ? &gaps[the_case->kind / GAP_UNIT] : &rows[reason];
    finding->headline = SAY("%s%s %s not seen%s: %s",
                            reason == UNSEEN_BEHIND ? "a program run by "
                            : reason == UNSEEN_FORK ? "a fork of "
                                                    : "",
                            phrase_list(pass, &files, 3), files.count == 1 ? "was" : "were",
                            reason >= UNSEEN_IN_PART ? " in full" : "", row->cause);
    phrase_add_row(pass, finding, "file", "%s", phrase_list(pass, &finding->files, 3));
    finding->avoid = row->way;
    finding->fix = "--check judges a program's files without running it";
}

const rule rule_not_seen = {.name = "not-seen",
                            .summary =
                                "A program of the job could not be recorded, or only in part.",
                            .severity = MCALOAD_SEVERITY_WARNING,
                            .on_process = detect,
                            .word = word_not_seen};
