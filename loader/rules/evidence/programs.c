#include "rules/evidence/programs.h"

#include "rules/engine/cases.h"

static const char services; /* owner of memos */

bool programs_include(const process *whole, const link_object *object)
{
    const elf_object *elf = &object->file->elf;
    return object == whole->program || ((elf->program || (elf->interpreter && !elf->soname)) &&
                                        link_scope_member(&whole->host_roots, object->file));
}

bool programs_link(const process *whole, const link_object *library)
{
    VEC_EACH(root, &whole->host_roots)
        if (programs_include(whole, *root) && link_closure_has(whole->world, *root, library->file))
            return true;
    return false;
}

static bool needs_another(const process *whole, const process_plugin *plugin,
                          const link_object *program)
{
    VEC_EACH(reference, &plugin->load->root->file->references) {
        const elf_query *query = &reference->query;
        if (reference->symbol->st_shndx != SHN_UNDEF || elf_symbol_is_weak(reference->symbol) ||
            elf_lookup(&program->file->elf, query))
            continue;
        link_object *definer = link_find_global(whole->host, query).object;
        if (definer && programs_include(whole, definer) &&
            !link_find(&plugin->load->scope, query).object)
            return true;
    }
    return false;
}

bool programs_never_meet(rules_pass *pass, const process_plugin *plugin, const elf_query *query)
{
    const process *whole = pass->process;
    VEC_EACH(root, &whole->host_roots) {
        if (!elf_lookup(&(*root)->file->elf, query))
            continue;
        const void *const key[] = {plugin, *root};
        bool fresh, *apart = rules_recall(pass, &services, key, sizeof key, sizeof *apart, &fresh);
        if (fresh)
            *apart = programs_include(whole, *root) && needs_another(whole, plugin, *root);
        if (!apart || !*apart)
            return false;
    }
    return true;
}
