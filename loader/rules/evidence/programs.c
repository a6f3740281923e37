#include "rules/evidence/programs.h"

#include "rules/engine/cases.h"

bool programs_include(const process *model, const ldso_object *object)
{
    const elf_object *elf = &object->file->elf;
    return object == model->program || ((elf->program || (elf->interpreter && !elf->soname)) &&
                                        ldso_scope_member(&model->host_roots, object->file));
}

bool programs_link(const process *model, const ldso_object *library)
{
    VEC_EACH(root, &model->host_roots)
        if (programs_include(model, *root) && ldso_closure_has(model->world, *root, library->file))
            return true;
    return false;
}

/* Whether the plugin needs a name that `program` lacks and another of the programs defines. */
static bool needs_another(const process *model, const process_plugin *plugin,
                          const ldso_object *program)
{
    VEC_EACH(reference, &plugin->load->root->file->references) {
        const elf_query *query = &reference->query;
        if (reference->symbol->st_shndx != SHN_UNDEF || elf_symbol_is_weak(reference->symbol) ||
            elf_lookup(&program->file->elf, query))
            continue;
        ldso_object *definer = ldso_find_global(model->host, query).object;
        if (definer && programs_include(model, definer) &&
            !ldso_find(&plugin->load->scope, query).object)
            return true;
    }
    return false;
}

bool programs_never_meet(rules_pass *pass, const process_plugin *plugin, const elf_query *query)
{
    static const char memo_owner;
    const process *model = pass->process;
    VEC_EACH(root, &model->host_roots) {
        if (!elf_lookup(&(*root)->file->elf, query))
            continue;
        const void *const key[] = {plugin, *root};
        bool fresh, *apart = rules_memo(pass, &memo_owner, key, sizeof key, sizeof *apart, &fresh);
        if (fresh)
            *apart = programs_include(model, *root) && needs_another(model, plugin, *root);
        if (!apart || !*apart)
            return false;
    }
    return true;
}
