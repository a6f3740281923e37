#include "hosts/other_programs.h"

#include "hosts/candidates.h"
#include "hosts/flags.h"
#include "hosts/preview.h"
#include "rules/evidence/constants.h"
#include "rules/evidence/order.h"

static bool is_of_package(arena *memory, const check_layout *layout, const char *path)
{
    const char *directory = path_directory(memory, link_real_path(memory, path));
    VEC_EACH(place, &layout->places)
        if (!place->shared && text_equal(place->path, directory))
            return true;
    return layout_is_namesake(layout, path_name(path));
}

/* A plugin is for the program if that defines most of what it lacks, by at least `margin` names. */
static void mark_served(arena *memory, const check_wants *wants, const char *path, ptrdiff_t margin,
                        glance *look)
{
    ptrdiff_t *balances = ARENA_ARRAY(&look->scratch, ptrdiff_t, wants->sample.count);
    if (!balances)
        return;
    VEC_EACH(one, &wants->wanted) {
        const int weight = elf_lookup(&look->elf, &(*one)->query) ? 1 : (*one)->lent ? 0 : -1;
        VEC_EACH(user, &(*one)->users)
            balances[*user] += weight;
    }
    for (size_t i = 0; i < wants->sample.count; i++)
        if (balances[i] >= margin && !wants->sample.items[i]->other_program)
            wants->sample.items[i]->other_program = link_real_path(memory, path);
}

/* Another package's program may embed this host, as Irssi does Perl. One name could be chance. */
static void find_programs(check_target *target, const check_layout *layout,
                          const check_wants *wants)
{
    candidate_search search = {.target = target, .layout = *layout, .wants = wants};
    candidates_find_near(&search);
    candidates_find_distant(&search);
    VEC_EACH(one, &search.found) {
        if (!one->program || !one->supply.own_names)
            continue;
        glance look;
        if (glance_begin(one->path, target->files.world.machine, &look))
            mark_served(target->memory, wants, one->path, one->near || one->namesake ? 1 : 3,
                        &look);
        glance_end(target->memory, &look);
    }
}

static bool is_looked_up(const process *whole, const char *entry, uint64_t *budget)
{
    VEC_EACH(object, &whole->host->global)
        if (order_imports_dlopen(*object) && !elf_lookup_name(&(*object)->file->elf, entry) &&
            constants_hold(&(*object)->file->elf, (constants_pattern){"", entry, ""}, budget))
            return true;
    return false;
}

static void find_strangers(const process *whole, const check_wants *wants)
{
    uint64_t budget = 32 << 20;
    const string_vec common = wants_entry_points(whole->memory, wants);
    string_vec entries = {0};
    VEC_EACH(name, &common)
        if (is_looked_up(whole, *name, &budget))
            VEC_PUSH(whole->memory, &entries, *name);
    for (size_t i = 0; entries.count && i < wants->sample.count; i++) {
        process_plugin *plugin = wants->sample.items[i];
        bool has_entry = false;
        VEC_EACH(name, &entries)
            has_entry = has_entry || elf_lookup_name(&plugin->load->root->file->elf, *name);
        plugin->lacked_entry = has_entry ? NULL : entries.items[0];
    }
}

/* Perl and QEMU open a module RTLD_GLOBAL if it asks for that, and all the others local. */
static void find_global_opens(process *whole, const check_wants *wants)
{
    bool any_lent = false;
    VEC_EACH(one, &wants->wanted)
        any_lent |= (*one)->lent;
    const flags_seen seen = any_lent ? flags_read(whole) : (flags_seen){0};
    whole->habits.some_global = seen.global || seen.unread;
}

void others_find(check_target *target)
{
    arena *memory = target->memory;
    process *whole = &target->files.whole;
    if (!whole->host_roots.count || whole->host_assumed || target->preset != &check_no_preset ||
        whole->mode == MCALOAD_MODE_NAMESPACE)
        return;
    const check_layout layout =
        layout_read(memory, whole->world->machine, target->part->directories.items[0]);
    const check_wants wants = layout.package ? wants_gather(whole) : (check_wants){0};
    if (!wants.wanted.count)
        return;
    const bool akin = is_of_package(memory, &layout, whole->host_roots.items[0]->path);
    if (akin && whole->mode == MCALOAD_MODE_LOCAL)
        find_global_opens(whole, &wants);
    if (!wants_any_unlent(&wants))
        return;
    if (akin)
        find_programs(target, &layout, &wants);
    if (!target->part->entries.items[0].given)
        find_strangers(whole, &wants);
}
