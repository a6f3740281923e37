#include "hosts/other_programs.h"

#include "hosts/candidates.h"
#include "hosts/constants.h"
#include "hosts/flags.h"
#include "hosts/preview.h"

static bool is_of_package(const check_target *target, const check_layout *layout, const char *path)
{
    const char *directory =
        path_directory(target->memory, ldso_real_path(&target->files.world, path));
    VEC_EACH(place, &layout->places)
        if (!place->shared && text_equal(place->path, directory))
            return true;
    return layout_is_namesake(layout, path_name(path));
}

/* A plugin is for the program if that defines most of what it lacks, by at least `margin` names. */
static void mark_served(const check_target *target, const host_needs *needs, const char *path,
                        ptrdiff_t margin, preview *look)
{
    ptrdiff_t *balances = ARENA_ARRAY(&look->scratch, ptrdiff_t, needs->sample.count);
    if (!balances)
        return;
    VEC_EACH(one, &needs->wanted) {
        const int weight = elf_lookup(&look->elf, &(*one)->query) ? 1 : (*one)->lent ? 0 : -1;
        VEC_EACH(user, &(*one)->users)
            balances[*user] += weight;
    }
    for (size_t i = 0; i < needs->sample.count; i++)
        if (balances[i] >= margin && !needs->sample.items[i]->other_program)
            needs->sample.items[i]->other_program = ldso_real_path(&target->files.world, path);
}

/* Another package's program may embed this host, as Irssi does Perl. One name could be chance. */
static void find_programs(check_target *target, const check_layout *layout, const host_needs *needs)
{
    candidate_search search = {.target = target, .layout = *layout, .needs = needs};
    candidates_find_near(&search);
    candidates_find_distant(&search);
    VEC_EACH(one, &search.found) {
        if (!one->program || !one->supply.own_names)
            continue;
        preview look;
        if (preview_begin(&target->files.world.machine, one->path, target->files.world.arch, &look))
            mark_served(target, needs, one->path, one->near || one->namesake ? 1 : 3, &look);
        preview_end(target->memory, &look);
    }
}

static bool is_looked_up(const process *model, const char *entry, uint64_t *budget)
{
    VEC_EACH(object, &model->host->global)
        if (elf_imports(&(*object)->file->elf, "dlopen") &&
            !elf_lookup_name(&(*object)->file->elf, entry) &&
            constants_hold(&(*object)->file->elf, (constants_pattern){"", entry, ""}, budget))
            return true;
    return false;
}

static void find_strangers(const process *model, const host_needs *needs)
{
    uint64_t budget = 32 << 20;
    const string_vec common = needs_entry_points(model->memory, needs);
    string_vec entries = {0};
    VEC_EACH(name, &common)
        if (is_looked_up(model, *name, &budget))
            VEC_PUSH(model->memory, &entries, *name);
    for (size_t i = 0; entries.count && i < needs->sample.count; i++) {
        process_plugin *plugin = needs->sample.items[i];
        bool has_entry = false;
        VEC_EACH(name, &entries)
            has_entry = has_entry || elf_lookup_name(&plugin->load->root->file->elf, *name);
        plugin->lacked_entry = has_entry ? NULL : entries.items[0];
    }
}

/* Perl and QEMU open a module RTLD_GLOBAL if it asks for that, and all the others local. */
static void find_global_opens(process *model, const host_needs *needs)
{
    bool any_lent = false;
    VEC_EACH(one, &needs->wanted)
        any_lent |= (*one)->lent;
    const flags_seen seen = any_lent ? flags_read(model) : (flags_seen){0};
    model->habits.some_global = seen.global || seen.unread;
}

void other_programs_find(check_target *target)
{
    process *model = &target->files.model;
    if (!model->host_roots.count || model->host_assumed || target->preset != &check_no_preset ||
        model->mode == MCALOAD_MODE_NAMESPACE)
        return;
    const check_layout layout =
        layout_read(&target->files.world, target->part->directories.items[0]);
    const host_needs needs = layout.package ? needs_gather(model) : (host_needs){0};
    if (!needs.wanted.count)
        return;
    const bool akin = is_of_package(target, &layout, model->host_roots.items[0]->path);
    if (akin && model->mode == MCALOAD_MODE_LOCAL)
        find_global_opens(model, &needs);
    if (!needs_any_unlent(&needs))
        return;
    if (akin)
        find_programs(target, &layout, &needs);
    if (!target->part->entries.items[0].given)
        find_strangers(model, &needs);
}
