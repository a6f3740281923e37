/* Two libraries that would both hook a function of the C library. The second takes the hook, and
 * the first goes on trusting memory that has been unmapped. */
#include "model/libc_hooks.h"
#include "rules/engine/phrase.h"

extern const rule rule_hook_conflict;

typedef enum conflict {
    CONFLICT_SECOND_COPY, /* a second UCX; `remark` is the path of the first */
    CONFLICT_TAKEN,       /* the plugin would hook `subject`, which is hooked already */
    CONFLICT_OVERWRITTEN, /* the plugin has replaced the hook on `subject` */
    CONFLICT_NONE_YET     /* the plugin has hooked `subject`, which was free */
} conflict;

/* Returns the first of the functions that UCX hooks too, or NULL. */
static const char *find_wanted_by_ucx(const string_vec *functions)
{
    VEC_EACH(function, functions)
        if (known_lists(KNOWN_HOOKED, *function))
            return *function;
    return NULL;
}

static void predict(rules_pass *pass, const process_hooks *hooks, rule_case the_case)
{
    const ldso_load *load = the_case.plugin->load;
    if (hooks->switched_off || !(the_case.object = hooks_find_library(&load->added, NULL)))
        return;
    const ldso_object *first = hooks_find_library(&pass->process->host->objects, the_case.object);
    first = first ? first : hooks_find_library(&load->scope, the_case.object);
    the_case.remark = first ? first->path : hooks->elsewhere;
    the_case.subject = the_case.remark ? NULL : find_wanted_by_ucx(&hooks->taken);
    the_case.kind = the_case.remark ? CONFLICT_SECOND_COPY : CONFLICT_TAKEN;
    if (the_case.remark || the_case.subject)
        rules_add_case(pass, &rule_hook_conflict, "", the_case);
}

static void add_each(rules_pass *pass, rule_case the_case, const string_vec *functions)
{
    VEC_EACH(function, functions) {
        the_case.subject = *function;
        rules_add_case(pass, &rule_hook_conflict, "", the_case);
    }
}

static void detect(rules_pass *pass, process_plugin *plugin)
{
    static const process_hooks none;
    const process_hooks *hooks = pass->process->hooks ? pass->process->hooks : &none;
    rule_case the_case = {.plugin = plugin, .object = plugin->load->root};
    predict(pass, hooks, the_case);
    the_case.observed = true;
    the_case.kind = CONFLICT_OVERWRITTEN;
    add_each(pass, the_case, &hooks->overwritten);
    the_case.kind = CONFLICT_NONE_YET;
    const bool by_ucx =
        hooks->added.count && (hooks_find_library(&plugin->load->scope, NULL) ||
                               (hooks->ucx_is_loaded && find_wanted_by_ucx(&hooks->added)));
    the_case.verdict = by_ucx ? VERDICT_HARMLESS : VERDICT_DOUBTFUL;
    add_each(pass, the_case, &hooks->added);
}

static const char *case_line(const rules_pass *pass, const rule_case *the_case)
{
    switch ((conflict)the_case->kind) {
    case CONFLICT_SECOND_COPY:
        return SAY("%s would be a second UCX beside %s, and only one can hook munmap",
                   the_case->object->path, the_case->remark);
    case CONFLICT_TAKEN:
        return SAY("%s would take the hook that another library has placed on %s",
                   the_case->object->path, the_case->subject);
    case CONFLICT_OVERWRITTEN:
        return SAY("%s took the hook that another library had placed on %s", pick_file(the_case),
                   the_case->subject);
    case CONFLICT_NONE_YET:
        break;
    }
    return SAY("%s changed %s in the C library's text, so it will stay loaded", pick_file(the_case),
               the_case->subject);
}

/* Open MPI hooks these functions itself, and then tells UCX to do without. A host that is built for
 * dlopen may do the like, so for a file with no manifest a predicted takeover only warns. */
static rule_weight weigh(const rules_pass *pass, const rule_case *the_case)
{
    return the_case->verdict == VERDICT_DOUBTFUL ||
                   (pass->no_manifest && the_case->kind == CONFLICT_TAKEN)
               ? WEIGHT_WARNING
               : WEIGHT_ERROR;
}

static const char cure[] = "use one copy of the hooking library for the whole process, or switch "
                           "its hooks off (for UCX, UCX_MEM_MMAP_HOOK_MODE=none)";

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    finding->headline = case_line(pass, first);
    phrase_add_row(pass, finding, "effect",
                   "the other misses unmaps, and may send from or into stale pages");
    phrase_add_files(pass, finding);
    finding->when = "once both have placed their hooks, even from different namespaces";
    finding->fix = cure;
}

const rule rule_hook_conflict = {
    .name = "hook-conflict",
    .summary = "Two libraries hook one function of the C library.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .on_plugin = detect,
    .explain = explain,
    .about_symbols = true,
    .loading = {.line = case_line, .weigh = weigh, .cure = cure, .about_hooks = true}};
