#include "rules/evidence/tree.h"

#include "model/name_index.h"
#include "rules/evidence/interposition.h"
#include "rules/evidence/overlap.h"

bool tree_is_component(const rules_pass *pass, const process_plugin *plugin)
{
    return pass->loading ? !pass->no_manifest : plugin && plugin->framework;
}

bool tree_is_lone_library(const rules_pass *pass, const ldso_object *object)
{
    const process_plugins *plugins = &pass->process->plugins;
    return !pass->loading && plugins->count == 1 && !plugins->items[0]->observed &&
           !plugins->items[0]->framework && plugins->items[0]->load->root == object &&
           object->file->elf.soname;
}

/* Two libraries that an earlier plugin brought together were bound within that plugin's tree. */
bool tree_makes_capture(const rule_binding *binding, const rule_case *the_case)
{
    const ldso_load *load = binding->load;
    if (the_case->object->resident && the_case->landed.object->linked &&
        !ldso_is_global(load->space, the_case->landed.object))
        return true;
    const ldso_definition own =
        load->root ? ldso_find_linked(load->space->world, load->root, &binding->link.query)
                   : (ldso_definition){0};
    const ldso_object *first = ldso_behind_program(load->space, own).object;
    return first && first->file == the_case->landed.object->file;
}

/* Whether the captor may well hold a copy of the code that was meant, or a replacement for it. What
 * is left is a few names that two unrelated libraries use for different things. */
static bool may_be_a_copy(rules_pass *pass, const rule_case *the_case, overlap common)
{
    ldso_object *captor = the_case->landed.object;
    /* A plugin's exports reach the libraries that it shares only if it is loaded first. */
    if (!overlap_is_library(captor) && !tree_is_lone_library(pass, captor) && !captor->loader)
        return false;
    if (common.kind != OVERLAP_LITTLE)
        return common.kind == OVERLAP_BUNDLE;
    return the_case->undecided || known_name(the_case->subject) || common.shared >= OVERLAP_MANY ||
           ldso_closure_has(pass->process->world, captor, the_case->meant.object->file);
}

void tree_weigh(rules_pass *pass, const rule *row, rule_case *the_case)
{
    if (the_case->verdict == VERDICT_HARMLESS || the_case->kind == EVIDENCE_TWICE ||
        symbol_shapes_differ(the_case->meant.symbol, the_case->landed.symbol))
        return;
    const overlap common = overlap_of(pass, the_case->meant.object, the_case->landed.object);
    if (the_case->kind == EVIDENCE_TWIN_STATE ||
        (the_case->kind == EVIDENCE_PROGRAM && common.shared >= OVERLAP_MANY) ||
        (the_case->kind == EVIDENCE_ALLOCATOR &&
         tree_is_lone_library(pass, the_case->landed.object))) {
        the_case->verdict = VERDICT_HARMLESS;
    } else if (the_case->kind == EVIDENCE_NONE && row->severity == MCALOAD_SEVERITY_ERROR &&
               may_be_a_copy(pass, the_case, common)) {
        the_case->kind = EVIDENCE_ONE_TREE;
        the_case->verdict = VERDICT_DOUBTFUL;
    }
}
