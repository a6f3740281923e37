#include "rules/evidence/order.h"

#include "disasm/calls.h"
#include "model/name_index.h"
#include "rules/engine/phrase.h"

#include <dlfcn.h>

enum {
    MOST_ASKED = 16
};

static bool has_manifest(const rules_pass *pass, const process_plugin *plugin)
{
    return plugin->framework &&
           elf_lookup_name(&plugin->load->root->file->elf,
                           SAY("mcaload_entry_%s_%s", plugin->framework, plugin->name));
}

static bool brings_an_opener(const process_plugin *plugin)
{
    VEC_EACH(object, &plugin->load->added)
        if (elf_imports(&(*object)->file->elf, "dlopen"))
            return true;
    return false;
}

/* Whether the object's code calls dlopen with RTLD_GLOBAL. */
static bool opens_globally(rules_pass *pass, const ldso_file *file)
{
    static const char owner;
    bool fresh, *opens = rules_memo(pass, &owner, &file, sizeof file, sizeof *opens, &fresh);
    const calls_result calls =
        fresh ? calls_find(pass->memory, &file->elf, CALLS_DLOPEN) : (calls_result){0};
    VEC_EACH(site, &calls.sites)
        VEC_EACH(flags, &site->values)
            *opens = *opens || (*flags & RTLD_GLOBAL);
    return opens && *opens;
}

/* Whether the plugin links a sibling that makes files global, and that the host may load first. */
static bool links_a_global_opener(rules_pass *pass, const process_plugin *plugin)
{
    VEC_EACH(object, &plugin->load->added)
        VEC_EACH(use, name_index_uses(pass->process->index, (*object)->file))
            if (use->position == 0 && use->plugin != plugin &&
                opens_globally(pass, (*object)->file))
                return true;
    return false;
}

/* Whether the plugin uses a name that `base` itself defines, and that is otherwise undefined. */
static bool extends(const process_plugin *plugin, const process_plugin *base)
{
    VEC_EACH(reference, &plugin->load->root->file->references)
        if (reference->symbol->st_shndx == SHN_UNDEF &&
            elf_lookup(&base->load->root->file->elf, &reference->query) &&
            !ldso_bind(plugin->load, plugin->load->root, reference, true).landed.object)
            return true;
    return false;
}

bool order_may_be_kept(rules_pass *pass, rule_case *the_case, bool at_call)
{
    const process *model = pass->process;
    if (model->habits.keeps_no_order || has_manifest(pass, the_case->plugin))
        return false;
    const bool global = model->mode == MCALOAD_MODE_GLOBAL || model->habits.some_global ||
                        (at_call && brings_an_opener(the_case->plugin)) ||
                        (model->any_order && model->mode == MCALOAD_MODE_LOCAL &&
                         links_a_global_opener(pass, the_case->plugin));
    const name_uses *uses = name_index_uses(model->index, the_case->landed.object->file);
    for (size_t i = 0; global && i < uses->count; i++) {
        const name_use *use = &uses->items[i];
        if (use->position == 0 || (i < MOST_ASKED && extends(the_case->plugin, use->plugin))) {
            the_case->sibling = use->plugin;
            the_case->landed.object = use->object;
            return true;
        }
    }
    return false;
}
