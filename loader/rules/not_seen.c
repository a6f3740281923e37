/* Programs of a job that the recorder could not enter, or had to leave. */
#include "rules/engine/phrase.h"

extern const rule rule_not_seen;

enum {
    GAP_UNIT = UNSEEN_FORK + 1 /* a case's kind is its reason plus its gap times this */
};

#define RUN_INSIDE                                                                                 \
    "run mcaload inside the container: bind its prefix in, and put PREFIX/bin/mcaload --run "      \
    "directly before the program there"

static const struct advice {
    const char *cause, *avoid;
} reasons[] = {
    [UNSEEN_STATIC] = {"linked statically",
                       "nothing is needed, unless it calls dlopen; then link it dynamically"},
    [UNSEEN_PRIVILEGED] = {"set-uid, set-gid or with capabilities",
                           "as root, read it with --pid while it runs"},
    [UNSEEN_FOREIGN] = {"built for another machine",
                        "use an mcaload that is built for that machine"},
    [UNSEEN_CUT_OFF] = {"started without mcaload's environment, as another user or "
                        "under the job's own seccomp filter",
                        "put mcaload --run directly before it, or read it with --pid"},
    [UNSEEN_BEHIND] = {"started without mcaload's environment or under the job's own seccomp "
                       "filter, or static or set-uid",
                       "put mcaload --run directly before it, or read it with --pid"},
    [UNSEEN_CONTAINED] =
        {"in a container that lacks mcaload's library, variables, /proc or network", RUN_INSIDE},
    [UNSEEN_LAUNCHED] =
        {"static, or in a container that lacks mcaload's library, variables, /proc or network",
         RUN_INSIDE},
    [UNSEEN_OUT_OF_REACH] = {"only the container has some of the files", RUN_INSIDE},
};

static const char *const gaps[] = {
    [WATCH_NO_ROOM] = "the recorder stopped early",
    [WATCH_CONFINED] = "it confined itself with seccomp",
    [WATCH_CUT_OFF] = "it changed its root or its user",
    [WATCH_NO_STATIC_TLS] = "it was left alone, with all that it started, for its static TLS",
    [WATCH_UNFIT_LOADER] = "it was left alone, with all that it started, for its ld.so",
    [WATCH_OLD_DLMOPEN] =
        "it was left alone, since dlmopen crashes under an auditor before glibc 2.35",
};

static void detect(rules_pass *pass)
{
    if (!pass->process->observed)
        return;
    VEC_EACH(program, &pass->process->observed->unseen) {
        ldso_file *file = ldso_file_blank(pass->process->world, program->path);
        rules_add_case(
            pass, &rule_not_seen, "",
            (rule_case){.object = rules_new_object(pass, file, program->path, NULL),
                        .remark = program->detail,
                        .kind = (unsigned char)(program->reason + program->gap * GAP_UNIT),
                        .observed = true});
    }
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const unseen_reason reason = first->kind % GAP_UNIT;
    const watch_gap gap = first->kind / GAP_UNIT;
    finding->headline =
        SAY("%s%s %s not %s: %s",
            reason == UNSEEN_BEHIND || reason == UNSEEN_LAUNCHED ? "a program run by "
            : reason == UNSEEN_FORK                              ? "a fork of "
                                                                 : "",
            phrase_list(pass, &finding->names, 3), finding->names.count == 1 ? "was" : "were",
            reason == UNSEEN_OUT_OF_REACH ? "judged in full"
            : gap                         ? "seen in full"
                                          : "seen",
            gap ? gaps[gap] : reasons[reason].cause);
    phrase_add_row(pass, finding, "file", "%s", phrase_list(pass, &finding->files, 3));
    const string_vec needed = phrase_pick(pass, finding, pick_remark);
    if (needed.count) {
        phrase_add_row(pass, finding, "unread", "%s", phrase_list(pass, &needed, 3));
        phrase_add_row(
            pass, finding, "or else",
            "if those are the image's, unpack it, and give --run that directory as --sysroot");
    }
    finding->avoid = !gap ? reasons[reason].avoid
                     : gap == WATCH_NO_ROOM
                         ? "run less of the job under one mcaload, or read it with --pid"
                         : "read it with --pid while it runs";
    finding->fix = "--check judges a program's files without running it";
}

const rule rule_not_seen = {.name = "not-seen",
                            .summary =
                                "A program of the job could not be recorded, or only in part.",
                            .severity = MCALOAD_SEVERITY_WARNING,
                            .on_process = detect,
                            .explain = explain};
