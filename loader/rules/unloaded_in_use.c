/* A real process that crashed after it had unloaded code. Nothing shows a watcher where it crashed,
 * so the rule looks for what that code may have left behind. */
#include "model/known.h"
#include "rules/engine/phrase.h"

#include <inttypes.h>

extern const rule rule_unloaded_in_use;

typedef enum unloaded_kind {
    LEFT_BEHIND, /* the object made a call that leaves a pointer to its code, and none that undoes
                    it */
    LAST_ACT,    /* the process loaded nothing after it unloaded the object */
    UNMAPPED     /* a core file shows a jump to where nothing is */
} unloaded_kind;

/* Returns the function by which the object left something behind, or NULL. A call that is bound
 * eagerly counts as made. */
static const char *find_leftover(const process_history *history, const ldso_object *object)
{
    for (const known_row *row = NULL; (row = known_next(KNOWN_LEFTOVER, row));) {
        const char *made = NULL;
        bool undone = false;
        VEC_EACH(binding, &history->bindings) {
            const char *name = binding->reference->query.name;
            if (binding->referrer != object || binding->uncalled ||
                binding->landed.object == object || known_listing(KNOWN_LEFTOVER, name) != row)
                continue;
            const bool is_first = strncmp(name, row->names, strcspn(row->names, "* ")) == 0;
            made = is_first ? name : made;
            undone |= !is_first;
        }
        if (made && !undone)
            return made;
    }
    return NULL;
}

static bool may_have_crash_handler(const process_history *history)
{
    VEC_EACH(binding, &history->bindings) {
        const known_row *row = binding->uncalled
                                   ? NULL
                                   : known_listing(KNOWN_LEFTOVER, binding->reference->query.name);
        if (row && text_equal(row->title, known_listing(KNOWN_LEFTOVER, "signal")->title))
            return true;
    }
    return false;
}

static void detect(rules_pass *pass)
{
    const process_history *history = process_history_of(pass->process);
    if (!history || !history->objects.count ||
        !(history->crashed || (history->cut_short && may_have_crash_handler(history))))
        return;
    rule_case the_case = {.object = history->objects.items->object,
                          .kind = UNMAPPED,
                          .observed = true,
                          .at_end = true};
    if (history->unmapped_at)
        rules_add_case(pass, &rule_unloaded_in_use, "", the_case);
    bool any_left = false;
    rule_cases last_acts = {0};
    VEC_EACH(item, &history->objects) {
        const bool at_end =
            item->closed_at > history->last_load && item->closed_at > history->last_work;
        if (!item->closed_at || (!history->crashed && !at_end))
            continue;
        the_case = (rule_case){.object = item->object,
                               .user = item->closed_with,
                               .subject = find_leftover(history, item->object),
                               .observed = true,
                               .at_end = at_end};
        the_case.kind = the_case.subject ? LEFT_BEHIND : LAST_ACT;
        any_left |= the_case.subject && the_case.at_end;
        if (the_case.subject)
            rules_add_case(pass, &rule_unloaded_in_use, "", the_case);
        else if (the_case.at_end)
            VEC_PUSH(pass->memory, &last_acts, the_case);
    }
    for (size_t i = last_acts.count; !any_left && i-- > 0;)
        rules_add_case(pass, &rule_unloaded_in_use, "", last_acts.items[i]);
}

static void explain_unmapped(rules_pass *pass, rule_finding *finding)
{
    finding->headline =
        SAY("the process jumped to 0x%" PRIx64 ", where nothing is mapped, as after a dlclose",
            process_history_of(pass->process)->unmapped_at);
    phrase_add_row(pass, finding, "settle",
                   "a core file does not show what was unloaded; a damaged pointer does the same");
    finding->avoid = "run the job under mcaload --run, which names what was unloaded";
    finding->fix = "take handlers, callbacks and threads back before dlclose";
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    if (first->kind == UNMAPPED) {
        explain_unmapped(pass, finding);
        return;
    }
    const char *names = phrase_list(pass, &finding->names, 2);
    finding->headline =
        first->kind == LAST_ACT
            ? SAY("the job %s after dlclose had unloaded %s",
                  process_history_of(pass->process)->crashed ? "crashed"
                                                             : "ended as by a crash handler,",
                  names)
            : SAY("%s may have left %s behind when dlclose unloaded it", pick_file(first),
                  known_listing(KNOWN_LEFTOVER, first->subject)->title);
    for (size_t i = 0; i < finding->cases.count &&
                       phrase_has_room(pass, finding, "unloaded", i, PHRASE_MOST_ROWS);
         i++) {
        const rule_case *the_case = &first[i];
        const known_row *row = known_listing(KNOWN_LEFTOVER, the_case->subject);
        phrase_add_row(
            pass, finding, "unloaded", "%s%s%s", pick_file(the_case),
            the_case->user != the_case->object
                ? SAY(", by the dlclose of %s", process_name_of(the_case->user))
                : "",
            row ? SAY(", which calls %s: %s", phrase_symbol(pass, the_case->subject), row->reason)
                : "");
    }
    phrase_add_row(pass, finding, "settle",
                   "it is the cause if a handler, callback, thread or pointer still led there; "
                   "--cure tries keeping it loaded");
    finding->avoid = SAY("keep %s loaded, with a `keep` pin or LD_PRELOAD", names);
    finding->fix = SAY("link %s with -z nodelete, or have it undo its work before it is unloaded",
                       phrase_each(finding));
}

const rule rule_unloaded_in_use = {
    .name = "unloaded-in-use",
    .summary = "A job crashed after it had unloaded code that may still have been in use.",
    .severity = MCALOAD_SEVERITY_WARNING,
    .on_process = detect,
    .explain = explain,
    .job = {.weight = JOB_SUSPECT},
    .pins = {.obstacle = "only a run shows whether keeping the file cures it; use --cure"}};
