#include "isolate/findings.h"

#include "isolate/registry.h"
#include "rules/capture.h"
#include "rules/duplicate.h"
#include "rules/engine/pass.h"
#include "rules/engine/phrase.h"

#include <stdlib.h>
#include <strings.h>

static rule_weight weight_of(const rules_pass *pass, const rule *broken, const rule_case *one)
{
    static const rule_weight as_checked[] = {[MCALOAD_SEVERITY_NOTE] = WEIGHT_NOTE,
                                             [MCALOAD_SEVERITY_WARNING] = WEIGHT_WARNING,
                                             [MCALOAD_SEVERITY_ERROR] = WEIGHT_ERROR};
    const mcaload_severity severity = rule_case_severity(broken, one);
    return broken->loading.weigh && severity != MCALOAD_SEVERITY_NOTE
               ? broken->loading.weigh(pass, one)
               : as_checked[severity];
}

/* By the referrer's name, which a second copy of it has too. */
static const char *move_key(arena *memory, const link_object *referrer, const char *what)
{
    const char *soname = referrer->file->elf.soname;
    return text_format(memory, "%s %s", soname ? soname : path_name(referrer->path), what);
}

static const char *pair_key(arena *memory, const link_object *referrer, const link_object *from,
                            const link_object *to)
{
    return move_key(memory, referrer,
                    text_format(memory, "%zu to %zu", from->file->number, to->file->number));
}

/* Two builds of one library clash as wholes, so all names may go back to the build that was meant.
 */
static void note_movable(concerns *all, rules_pass *pass, const rule *broken, const rule_case *one,
                         rule_weight weight)
{
    arena *memory = pass->memory;
    if (!one->subject || !one->object || !one->landed.object ||
        (weight < WEIGHT_ERROR && !capture_is_stateless(broken, one)))
        return;
    if (!capture_may_be_shared(broken, one))
        map_put_string(memory, &all->movable, move_key(memory, one->object, one->subject), all);
    bool known;
    if (weight >= WEIGHT_ERROR && one->meant.symbol &&
        duplicate_are_related(pass, one->meant.object, one->landed.object, &known))
        map_put_string(memory, &all->movable,
                       pair_key(memory, one->object, one->landed.object, one->meant.object), all);
}

bool concerns_allow_move(arena *memory, const concerns *all, const link_binding *moved,
                         const link_object *from)
{
    return map_get_string(&all->movable, move_key(memory, moved->referrer, moved->query.name)) ||
           map_get_string(&all->movable,
                          pair_key(memory, moved->referrer, from, moved->landed.object));
}

static void add_case(concerns *all, rules_pass *pass, const rule *broken, const rule_case *one)
{
    const rule_weight weight = weight_of(pass, broken, one);
    if (weight == WEIGHT_NONE)
        return;
    note_movable(all, pass, broken, one, weight);
    const char *line = broken->loading.line(pass, one);
    const char *key = broken->about_symbols
                          ? SAY("%s %d %s %s", broken->name, weight, pick_file(one),
                                process_name_of(one->landed.object))
                          : line;
    VEC_EACH(known, all)
        if (text_equal(known->key, key)) {
            known->more += !text_equal(known->text, line);
            return;
        }
    const link_file *file = one->object ? one->object->file : NULL;
    link_object *referrer = one->plugin ? link_scope_member(&one->plugin->load->scope, file) : NULL;
    VEC_PUSH(pass->memory, all,
             (concern){broken, weight, line, referrer,
                       one->landed.object ? one->landed.object->file : NULL, key, 0});
}

static bool is_set_to(const char *variable, const char *value)
{
    const char *set = getenv(variable);
    return set && strcasecmp(set, value) == 0;
}

process_hooks concerns_know_hooks(arena *memory, const process_plugin *plugin)
{
    const link_object *library = hooks_find_library(&plugin->load->added, NULL);
    if (!library)
        return (process_hooks){0};
    return (process_hooks){.elsewhere = records_find_hooking(memory, library->file->elf.dynamic),
                           .switched_off = is_set_to("UCX_MEM_MMAP_HOOK_MODE", "none")};
}

static process_hooks find_hooks(arena *memory, const process_plugin *plugin)
{
    process_hooks hooks = concerns_know_hooks(memory, plugin);
    const patch_list placed = !plugin->observed && hooks_find_library(&plugin->load->added, NULL)
                                  ? patches_find(memory)
                                  : (patch_list){0};
    VEC_EACH(one, &placed.all)
        VEC_PUSH(memory, &hooks.taken, patch_name(memory, one));
    return hooks;
}

void concerns_add(concerns *all, process *whole, process_plugin *plugin, concern_subject subject)
{
    const process_hooks *given = whole->hooks;
    const process_hooks found = given ? *given : find_hooks(whole->memory, plugin);
    whole->hooks = &found;
    rules_pass pass = rules_begin(whole);
    pass.loading = subject.path;
    pass.foreign = subject.foreign;
    pass.foretold = subject.foretold;
    rules_apply_to_plugin(&pass, plugin);
    rules_finish(&pass);
    VEC_EACH(finding, &pass.findings)
        VEC_EACH(one, &(*finding)->cases)
            add_case(all, &pass, (*finding)->broken, one);
    whole->hooks = given;
}

/* The wrong copy of a library explains the missing versions and symbols that follow from it. */
static int rank_of(const concern *one)
{
    return 2 * (int)one->weight + (one->broken->loading.remedy == REMEDY_OWN_COPY);
}

const concern *concerns_worst(const concerns *all, rule_weight least)
{
    const concern *worst = NULL;
    VEC_EACH(one, all)
        if (one->weight >= least && (!worst || rank_of(one) > rank_of(worst)))
            worst = one;
    return worst;
}

const char *concern_tell(arena *memory, const concern *one)
{
    return text_format(memory, "%s%s [%s]", one->text,
                       one->more ? text_format(memory, " (and %zu more)", one->more) : "",
                       one->broken->name);
}
