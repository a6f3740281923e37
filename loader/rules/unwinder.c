/* glibc ends a thread with libgcc_s's unwinder, which it opens by name. If the functions that read
 * an unwinder's context come from another, they are handed a context of the wrong layout. */
#include "rules/engine/phrase.h"

extern const rule rule_second_unwinder;

static bool reads_context(const char *name)
{
    return text_starts(name, "_Unwind_Get") || text_starts(name, "_Unwind_Set") ||
           text_equal(name, "_Unwind_Resume");
}

static bool is_named(const ldso_object *object, const char *start)
{
    return object && object->file->elf.soname && text_starts(object->file->elf.soname, start);
}

static bool detect(rules_pass *pass, const rule_binding *binding)
{
    const rule_case *the_case = &binding->facts;
    if (!reads_context(the_case->subject) || !is_named(the_case->meant.object, "libgcc_s.so.") ||
        !is_named(the_case->landed.object, "libunwind.so."))
        return false;
    rules_add_by_file(pass, &rule_second_unwinder, the_case->landed.object, *the_case);
    return true;
}

static const char *case_line(const rules_pass *pass, const rule_case *the_case)
{
    return SAY("%s gets %s from %s and not from %s, so pthread_exit and cancellation may crash",
               pick_file(the_case), the_case->subject, pick_landed(the_case), pick_meant(the_case));
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    finding->headline = SAY("%s comes before %s, so there are two unwinders", pick_landed(first),
                            pick_meant(first));
    phrase_add_symbols(pass, finding, NULL);
    finding->when =
        "if a thread with cleanups to run calls pthread_exit or is cancelled; exceptions are safe";
    finding->avoid =
        SAY("preload the usual one: %s", phrase_preload(pass, first->meant.object->path));
    finding->fix = SAY("link -lgcc_s ahead of %s", pick_landed(first));
}

const rule rule_second_unwinder = {
    .name = "second-unwinder",
    .summary = "The process has two unwinders, so pthread_exit and cancellation may crash.",
    .severity = MCALOAD_SEVERITY_WARNING,
    .on_binding = detect,
    .explain = explain,
    .about_symbols = true,
    .loading = {.line = case_line},
    .pins = {.obstacle = "the whole process must agree on one unwinder, as a preload makes it"}};
