#include "hosts/other_programs.h"

#include "hosts/candidates.h"
#include "hosts/constants.h"
#include "hosts/flags.h"
#include "hosts/preview.h"
#include "rules/evidence/harmless.h"

enum {
    MOST_ENTRY_POINTS = 4
};

/* Marks the plugins that are for this program: those of whose undefined names it defines at least
 * `margin` more than it lacks. */
static void mark_served(const check_target *target, const host_needs *needs, const char *path,
                        ptrdiff_t margin, preview *file)
{
    ptrdiff_t *balances = ARENA_ARRAY(&file->scratch, ptrdiff_t, needs->sample.count);
    if (!balances)
        return;
    VEC_EACH(need, &needs->list) {
        const int weight = elf_lookup(&file->elf, &(*need)->query) ? 1
                           : (*need)->in_sibling                   ? 0
                                                                   : -1;
        VEC_EACH(user, &(*need)->users)
            balances[*user] += weight;
    }
    for (size_t i = 0; i < needs->sample.count; i++)
        if (balances[i] >= margin && !needs->sample.items[i]->other_program)
            needs->sample.items[i]->other_program = ldso_real_path(target->world, path);
}

/* Marks the plugins that are for other programs. One of another package may embed this host, as
 * Irssi does Perl, but needs a wider margin, since one name could be chance. */
static void find_programs(check_target *target, const host_needs *needs)
{
    candidate_search search = {.target = target, .needs = *needs};
    candidates_find_near(&search);
    candidates_find_distant(&search);
    VEC_EACH(found, &search.found) {
        if (!found->program || !found->supply.host_only)
            continue;
        preview file;
        if (preview_begin(target->world, found->path, &file))
            mark_served(target, needs, found->path, found->near || found->namesake ? 1 : 3, &file);
        preview_end(target->memory, &file);
    }
}

/* Whether a file of the host that calls dlopen has the name as a string, and does not define it. */
static bool is_looked_up(const process *model, const char *entry, uint64_t *budget)
{
    VEC_EACH(object, &model->host->global)
        if (elf_imports(&(*object)->file->elf, "dlopen") &&
            !elf_lookup_name(&(*object)->file->elf, entry) &&
            constants_hold(&(*object)->file->elf, entry, MATCH_WHOLE, budget))
            return true;
    return false;
}

static bool is_defined_by_most(const process_plugins *plugins, const char *name)
{
    size_t missing = 0;
    VEC_EACH(plugin, plugins)
        if (!elf_lookup_name(&(*plugin)->load->root->file->elf, name) &&
            ++missing * 4 > plugins->count)
            return false;
    return true;
}

/* Marks the files that have no entry point: a name that most define and the host looks up. */
static void find_non_plugins(const process *model, const process_plugins *plugins)
{
    uint64_t budget = 32 << 20;
    string_vec entries = {0};
    const elf_object *elf = &plugins->items[plugins->count / 2]->load->root->file->elf;
    for (size_t i = elf->hash.first; i < elf->hash.end && entries.count < MOST_ENTRY_POINTS; i++) {
        const Elf64_Sym *symbol = &elf->symbols[i];
        const char *name = elf_symbol_name(elf, symbol);
        if (symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
            !elf_symbol_is_weak(symbol) && !harmless_is_linker_made(name, symbol) &&
            is_defined_by_most(plugins, name))
            VEC_PUSH(model->memory, &entries, name);
    }
    VEC_KEEP(name, &entries, is_looked_up(model, *name, &budget));
    for (size_t i = 0; entries.count && i < plugins->count; i++) {
        process_plugin *plugin = plugins->items[i];
        bool has_entry = false;
        VEC_EACH(name, &entries)
            has_entry = has_entry || elf_lookup_name(&plugin->load->root->file->elf, *name);
        plugin->lacked_entry = has_entry ? NULL : entries.items[0];
    }
}

void other_programs_find(check_target *target)
{
    process *model = &target->files.model;
    if (!model->host_roots.count || model->host_assumed || target->preset != &preset_none ||
        model->mode == MCALOAD_MODE_NAMESPACE || !target->install.package)
        return;
    const host_needs needs = needs_gather(model);
    const bool host_of_package =
        installation_owns(target->world, &target->install, model->host_roots.items[0]->path);
    /* Perl and QEMU open a module RTLD_GLOBAL if it asks for that, and all the others local. */
    if (needs.any_in_sibling && host_of_package && model->mode == MCALOAD_MODE_LOCAL) {
        const dlopen_flags flags = flags_read(model);
        model->habits.some_global = flags.global || flags.unknown;
    }
    if (needs.any_host_only && host_of_package)
        find_programs(target, &needs);
    if (needs.any_host_only && needs.sample.count > 1 && !target->part->entries.items[0].given)
        find_non_plugins(model, &needs.sample);
}
