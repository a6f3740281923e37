#include "rules/evidence/order.h"

#include "model/name_index.h"
#include "rules/engine/phrase.h"
#include "rules/evidence/constants.h"

enum {
    MOST_ASKED = 16,
    MOST_BYTES = 256 << 20
};

static const char budgets, askers; /* owners of memos */

bool order_imports_dlopen(const ldso_object *object)
{
    VEC_EACH(reference, &object->file->references)
        if (reference->symbol->st_shndx == SHN_UNDEF && text_equal(reference->query.name, "dlopen"))
            return true;
    return false;
}

static bool has_manifest(const rules_pass *pass, const process_plugin *plugin)
{
    return plugin->framework &&
           elf_lookup_name(&plugin->load->root->file->elf,
                           SAY("mcaload_entry_%s_%s", plugin->framework, plugin->name));
}

static bool brings_an_opener(const process_plugin *plugin)
{
    VEC_EACH(object, &plugin->load->added)
        if (order_imports_dlopen(*object))
            return true;
    return false;
}

static bool extends(const process_plugin *plugin, const process_plugin *base)
{
    VEC_EACH(reference, &plugin->load->root->file->references)
        if (reference->symbol->st_shndx == SHN_UNDEF &&
            elf_lookup(&base->load->root->file->elf, &reference->query) &&
            !ldso_bind(plugin->load, plugin->load->root, reference, true).landed.object)
            return true;
    return false;
}

/* NULL where no file's strings are to be read. */
static uint64_t *budget_of(rules_pass *pass)
{
    if (!pass->process->any_order || pass->process->mode == MCALOAD_MODE_NAMESPACE)
        return NULL;
    bool fresh;
    uint64_t *budget = rules_recall(pass, &budgets, "", 0, sizeof *budget, &fresh);
    if (fresh)
        *budget = MOST_BYTES;
    return budget;
}

/* An X driver asks the server for "glamoregl"; Java's libawt opens its back end by the file's name.
 */
static bool asks_for(rules_pass *pass, const process_plugin *plugin, const process_plugin *base)
{
    const process_plugin *const key[] = {plugin, base};
    uint64_t *budget = budget_of(pass);
    bool fresh, *asks = rules_recall(pass, &askers, key, sizeof key, sizeof *asks, &fresh);
    if (!fresh || !budget)
        return asks && *asks;
    *asks = constants_name_plugin(pass->memory, &plugin->load->root->file->elf, base->path, budget);
    VEC_EACH(object, &plugin->load->added)
        *asks = *asks || (order_imports_dlopen(*object) &&
                          constants_name_file(&(*object)->file->elf, base->path, budget));
    return *asks;
}

bool order_may_be_kept(rules_pass *pass, rule_case *the_case, bool at_call)
{
    const process *model = pass->process;
    if (model->habits.keeps_no_order || has_manifest(pass, the_case->plugin))
        return false;
    const bool global = model->mode == MCALOAD_MODE_GLOBAL || model->habits.some_global ||
                        (at_call && brings_an_opener(the_case->plugin));
    const process_uses *uses = name_index_uses(model->index, the_case->landed.object->file);
    for (size_t i = 0; i < uses->count; i++) {
        const process_use *use = &uses->items[i];
        const bool asked = i < MOST_ASKED;
        const bool is_base =
            use->position == 0 || (asked && extends(the_case->plugin, use->plugin));
        if ((is_base && global) || (asked && asks_for(pass, the_case->plugin, use->plugin))) {
            the_case->other = use->plugin;
            the_case->landed.object = use->object;
            return true;
        }
    }
    return false;
}
