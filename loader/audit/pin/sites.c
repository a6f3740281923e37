#include "audit/pin/sites.h"

#include "audit/kernel.h"
#include "audit/pin/message.h"
#include "audit/pin/variables.h"

enum {
    FEWEST_SITES = 8
};

static bool add_site(pin_sites *sites, pin_site site)
{
    if (sites->count == sites->capacity) {
        const size_t capacity = sites->capacity ? 4 * sites->capacity : FEWEST_SITES;
        pin_site *items = kernel_allocate(capacity * sizeof *items);
        if (!items)
            return false;
        for (size_t i = 0; i < sites->count; i++)
            items[i] = sites->items[i];
        *sites = (pin_sites){items, sites->count, capacity};
    }
    sites->items[sites->count++] = site;
    return true;
}

/* Makes a site, with the entry's own pin, or else any that it may share, or else none. */
static pin_site site_for(const pin_set *set, const pin_object *referrer, Elf64_Sym *entry)
{
    const char *name = referrer->tables.strings + entry->st_name;
    /* The program's code reaches its own definitions with no lookup. */
    const bool is_programs = !*referrer->map->l_name && entry->st_shndx != SHN_UNDEF;
    const bool may_share =
        !is_programs && (ELF64_ST_TYPE(entry->st_info) != STT_FUNC || pin_is_inline(name, entry));
    pin_site site = {.entry = entry, .original = *entry};
    if (ELF64_ST_BIND(entry->st_info) == STB_LOCAL || !(may_share || referrer->file))
        return site;
    for (const pin_entry *pin = NULL; !site.is_own && (pin = pin_set_next(set, name, pin));) {
        site.is_own =
            pin->referrer == referrer->file &&
            string_equal(pin->reference_version, tables_version(&referrer->tables, entry));
        if (site.is_own || (may_share && !site.pin && pin->referrer != referrer->file))
            site.pin = pin;
    }
    return site;
}

void pin_sites_find(pin_process *process, pin_object *referrer)
{
    const uint64_t search = ++process->searches;
    referrer->searched = true;
    for (size_t i = 0; i < tables_reference_count(&referrer->tables); i++) {
        const pin_site site =
            site_for(&process->set, referrer, tables_reference(&referrer->tables, i));
        pin_progress *progress = site.pin ? pin_progress_of(process, site.pin) : NULL;
        if (!progress)
            continue;
        if (progress->search != search) {
            progress->search = search;
            progress->site = referrer->sites.count;
            if (!add_site(&referrer->sites, site)) {
                pin_message_print("skipped the pins of %s: out of memory", referrer->path);
                referrer->sites.count = 0;
                return;
            }
        }
        const Elf64_Rela *relocation = tables_relocation(&referrer->tables, i);
        if (map_keeps_slot(referrer->map, relocation) && !relocation->r_addend)
            referrer->sites.items[progress->site].slot =
                (const uintptr_t *)(referrer->map->l_addr + relocation->r_offset);
    }
}

const pin_entry *pin_sites_pin_in_force(const pin_process *process, const pin_site *site,
                                        const pin_object *definer)
{
    const pin_entry *pin = NULL;
    while (definer->file && (pin = pin_set_next(&process->set, site->pin->symbol, pin)) &&
           (pin->definer != definer->file || !pin_progress_of(process, pin)->in_force))
        continue;
    return pin;
}

/* Whether the entry was the object's own definition, until a pin sent it to another file's. */
static bool is_redirected(const Elf64_Sym *symbol)
{
    return symbol->st_shndx == SHN_ABS && ELF64_ST_VISIBILITY(symbol->st_other) == STV_PROTECTED;
}

static bool would_share(const pin_object *referrer, const pin_site *site, const pin_object *definer,
                        const Elf64_Sym *definition)
{
    const char *version = tables_version(&referrer->tables, site->entry);
    if (!pin_is_shared(site->pin->symbol, &site->original, definition) ||
        tables_resolve(&definer->tables, site->pin->symbol, version) != definition)
        return false;
    for (const pin_object *member = referrer; member; member = member->next_dependency) {
        if (member == definer)
            return true;
        const Elf64_Sym *earlier = tables_resolve(&member->tables, site->pin->symbol, version);
        if (earlier && !is_redirected(earlier) &&
            !pin_is_copy(site->pin->symbol, earlier, definition))
            break;
    }
    return false;
}

pin_target pin_sites_share(const pin_process *process, const pin_object *referrer,
                           const pin_site *site)
{
    for (const pin_object *member = referrer; member && process->in_force;
         member = member->next_dependency) {
        const pin_entry *pin = pin_sites_pin_in_force(process, site, member);
        const Elf64_Sym *definition =
            pin ? tables_find(&member->tables, pin->symbol, pin->definition_version) : NULL;
        if (definition && would_share(referrer, site, member, definition))
            return (pin_target){pin, member};
    }
    return (pin_target){0};
}

bool pin_sites_is_too_late(pin_process *process, pin_target target, const Elf64_Sym *variable)
{
    const uintptr_t address = target.definer->map->l_addr + variable->st_value;
    for (pin_object *user = process->objects; user; user = user->next) {
        if (!user->map || user->loading || user->space != target.definer->space)
            continue;
        if (!user->searched)
            pin_sites_find(process, user);
        for (const pin_site *site = user->sites.items; site < user->sites.items + user->sites.count;
             site++) {
            if (site->pin->hash != target.pin->hash || !site->slot || *site->slot == address ||
                site->definer || !string_equal(site->pin->symbol, target.pin->symbol))
                continue;
            pin_objects_chain_dependencies(process, user);
            if (would_share(user, site, target.definer, variable))
                return true;
        }
    }
    return false;
}
