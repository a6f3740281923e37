#include "isolate/findings.h"

#include "isolate/registry.h"
#include "rules/capture.h"
#include "rules/duplicate.h"
#include "rules/engine/pass.h"
#include "rules/engine/phrase.h"

#include <stdlib.h>

static rule_weight weight_of(const rules_pass *pass, const rule *row, const rule_case *the_case)
{
    static const rule_weight as_checked[] = {[MCALOAD_SEVERITY_NOTE] = WEIGHT_NOTE,
                                             [MCALOAD_SEVERITY_WARNING] = WEIGHT_WARNING,
                                             [MCALOAD_SEVERITY_ERROR] = WEIGHT_ERROR};
    const mcaload_severity severity = rule_case_severity(row, the_case);
    return row->loading.weigh && severity != MCALOAD_SEVERITY_NOTE
               ? row->loading.weigh(pass, the_case)
               : as_checked[severity];
}

/* Keys a move by the referrer's name, which a second copy of the referrer has too. */
static const char *move_key(arena *memory, const ldso_object *referrer, const char *what)
{
    const char *soname = referrer->file->elf.soname;
    return text_format(memory, "%s %s", soname ? soname : path_name(referrer->path), what);
}

static const char *pair_key(arena *memory, const ldso_object *referrer, const ldso_object *from,
                            const ldso_object *to)
{
    return move_key(memory, referrer,
                    text_format(memory, "%zu to %zu", from->file->number, to->file->number));
}

/* Notes that the case's reference may be bound elsewhere. Two builds of one library clash as
 * wholes, so all their names may go back to the build that was meant. */
static void note_movable(load_findings *findings, rules_pass *pass, const rule *row,
                         const rule_case *the_case, rule_weight weight)
{
    arena *memory = pass->memory;
    if (!the_case->subject || !the_case->object || !the_case->landed.object ||
        (weight < WEIGHT_ERROR && !capture_is_stateless(row, the_case)))
        return;
    if (!capture_may_be_shared(row, the_case))
        map_put_string(memory, &findings->movable,
                       move_key(memory, the_case->object, the_case->subject), findings);
    bool decided;
    if (weight >= WEIGHT_ERROR && the_case->meant.symbol &&
        duplicate_are_related(pass, the_case->meant.object, the_case->landed.object, &decided))
        map_put_string(
            memory, &findings->movable,
            pair_key(memory, the_case->object, the_case->landed.object, the_case->meant.object),
            findings);
}

bool load_findings_allow_move(arena *memory, const load_findings *findings,
                              const ldso_binding *moved, const ldso_object *from)
{
    return map_get_string(&findings->movable,
                          move_key(memory, moved->referrer, moved->query.name)) ||
           map_get_string(&findings->movable,
                          pair_key(memory, moved->referrer, from, moved->landed.object));
}

static void add_case(load_findings *findings, rules_pass *pass, const rule *row,
                     const rule_case *the_case)
{
    const rule_weight weight = weight_of(pass, row, the_case);
    if (weight == WEIGHT_NONE)
        return;
    note_movable(findings, pass, row, the_case, weight);
    const char *line = row->loading.line(pass, the_case);
    const char *key = row->about_symbols
                          ? SAY("%s %d %s %s", row->name, weight, pick_file(the_case),
                                process_name_of(the_case->landed.object))
                          : line;
    VEC_EACH(earlier, findings)
        if (text_equal(earlier->key, key)) {
            earlier->more += !text_equal(earlier->text, line);
            return;
        }
    const ldso_file *file = the_case->object ? the_case->object->file : NULL;
    ldso_object *referrer =
        the_case->plugin ? ldso_scope_member(&the_case->plugin->load->scope, file) : NULL;
    VEC_PUSH(pass->memory, findings,
             (load_finding){row, weight, line, referrer,
                            the_case->landed.object ? the_case->landed.object->file : NULL, key,
                            0});
}

process_hooks load_findings_known_hooks(arena *memory, const process_plugin *plugin)
{
    const ldso_object *library = hooks_find_library(&plugin->load->added, NULL);
    if (!library)
        return (process_hooks){0};
    const char *mode = getenv("UCX_MEM_MMAP_HOOK_MODE");
    return (process_hooks){.elsewhere = registry_find_hooking(memory, library->file->elf.dynamic),
                           .switched_off = mode && strcasecmp(mode, "none") == 0};
}

static process_hooks find_hooks(arena *memory, const process_plugin *plugin)
{
    process_hooks hooks = load_findings_known_hooks(memory, plugin);
    if (plugin->observed || !hooks_find_library(&plugin->load->added, NULL))
        return hooks;
    const patch_list placed = patches_find(memory);
    VEC_EACH(hook, &placed.patches)
        VEC_PUSH(memory, &hooks.taken, patch_name(memory, hook));
    return hooks;
}

void load_findings_add(load_findings *findings, process *model, process_plugin *plugin,
                       load_subject subject)
{
    const process_hooks *given = model->hooks;
    const process_hooks found = given ? *given : find_hooks(model->memory, plugin);
    model->hooks = &found;
    rules_pass pass = rules_begin(model);
    pass.loading = subject.path;
    pass.no_manifest = subject.no_manifest;
    pass.tree_was_judged = subject.tree_was_judged;
    pass.is_brief = subject.is_brief;
    rules_apply_to_plugin(&pass, plugin);
    rules_finish(&pass);
    VEC_EACH(finding, &pass.findings)
        VEC_EACH(the_case, &(*finding)->cases)
            add_case(findings, &pass, (*finding)->rule, the_case);
    model->hooks = given;
}

/* The wrong copy of a library explains the missing versions and symbols that follow from it. */
static int rank_of(const load_finding *finding)
{
    return 2 * (int)finding->weight + (finding->rule->loading.remedy == REMEDY_OWN_COPY);
}

const load_finding *load_findings_worst(const load_findings *findings, rule_weight least)
{
    const load_finding *worst = NULL;
    VEC_EACH(finding, findings)
        if (finding->weight >= least && (!worst || rank_of(finding) > rank_of(worst)))
            worst = finding;
    return worst;
}

const char *load_finding_text(arena *memory, const load_finding *finding)
{
    const char *more = finding->more ? text_format(memory, " (and %zu more)", finding->more) : "";
    return text_format(memory, "%s%s [%s]", finding->text, more, finding->rule->name);
}
