#include "audit/pin/apply.h"

#include "audit/pin/message.h"
#include "audit/pin/sites.h"
#include "audit/pin/variables.h"
#include "audit/symbols.h"

static const char tls_has_other_users[] = "another file uses this thread-local variable too";

static bool is_thread_local(const pin_site *site)
{
    return ELF64_ST_TYPE(site->original.st_info) == STT_TLS;
}

/* A protected symbol takes the object's own references, and stays exported. A unique one would
 * still be handed to others across RTLD_LOCAL. */
static void keep_own(Elf64_Sym *entry)
{
    entry->st_other = (unsigned char)((entry->st_other & ~3U) | STV_PROTECTED);
    if (ELF64_ST_BIND(entry->st_info) == STB_GNU_UNIQUE)
        entry->st_info = (unsigned char)ELF64_ST_INFO(STB_GLOBAL, ELF64_ST_TYPE(entry->st_info));
}

static void redirect(Elf64_Sym *entry, const pin_object *definer, const Elf64_Sym *definition)
{
    const uintptr_t base = definition->st_shndx == SHN_ABS ? 0 : definer->map->l_addr;
    symbols_redirect(entry, ELF64_ST_TYPE(definition->st_info), base + definition->st_value);
    entry->st_size = definition->st_size;
}

/* Sends a site, whose entry is as it was at first, to the target. Returns the obstacle, or NULL. */
static const char *edit_entry(pin_process *process, pin_object *referrer, const pin_site *site,
                              pin_target target)
{
    const pin_entry *pin = target.pin;
    const Elf64_Sym *definition =
        tables_find(&target.definer->tables, pin->symbol, pin->definition_version);
    if (!definition)
        return "the definition is not there";
    const unsigned type = ELF64_ST_TYPE(definition->st_info);
    /* A variable that the program has copied lives in the copy, which an unpinned lookup finds. */
    if (pin_is_variable(definition) && pin_objects_is_copied(process, target.definer, definition))
        return NULL;
    pin_progress *progress = pin_progress_of(process, pin);
    if (type == STT_OBJECT && !progress->in_force && !target.definer->loading) {
        const bool too_late = pin_sites_is_too_late(process, target, definition);
        pin_objects_chain_dependencies(process, referrer);
        if (too_late)
            return "an earlier user of that variable has no pin, and was given another file's";
    }
    if (definition != site->entry && (type == STT_TLS || is_thread_local(site)))
        return "another file's thread-local variable cannot be pinned";
    if (!progress->in_force && pin_is_shared(pin->symbol, definition, definition)) {
        progress->in_force = true;
        process->in_force++;
    }
    if (definition == site->entry)
        keep_own(site->entry);
    else
        redirect(site->entry, target.definer, definition);
    return NULL;
}

static bool set_writable(const pin_object *referrer, bool writable)
{
    const Elf64_Sym *first = referrer->sites.items->entry, *last = first;
    for (size_t i = 1; i < referrer->sites.count; i++) {
        const Elf64_Sym *entry = referrer->sites.items[i].entry;
        first = entry < first ? entry : first;
        last = entry > last ? entry : last;
    }
    return symbols_set_writable(referrer->map, first, last, writable);
}

/* Undoes the owner's pin of a thread-local variable, which no other user can share, if the owner is
 * still being loaded. There is then one variable, as there is with no pins. */
static void unpin_owner(const pin_object *owner, const char *symbol)
{
    for (size_t i = 0; owner->loading && i < owner->sites.count; i++) {
        pin_site *site = &owner->sites.items[i];
        if (site->obstacle == tls_has_other_users || !string_equal(site->pin->symbol, symbol) ||
            !set_writable(owner, true))
            continue;
        *site->entry = site->original;
        site->definer = owner;
        site->obstacle = tls_has_other_users;
        set_writable(owner, false);
    }
}

/* Makes each entry agree with the dependencies as they are now. No hook runs between the last
 * mapping and relocation, so this follows every mapping, and a later one may undo an earlier. */
static void update_referrer(pin_process *process, pin_object *referrer)
{
    pin_objects_chain_dependencies(process, referrer);
    const pin_file *sought = NULL;
    const pin_object *named = NULL;
    bool writable = false;
    for (size_t i = 0; i < referrer->sites.count; i++) {
        pin_site *site = &referrer->sites.items[i];
        if (site->is_own && site->pin->definer != sought)
            named = pin_objects_find_dependency(process, referrer, sought = site->pin->definer);
        const pin_target target = site->is_own && named ? (pin_target){site->pin, named}
                                                        : pin_sites_share(process, referrer, site);
        if (site->definer == target.definer)
            continue;
        site->definer = target.definer;
        if (!writable && !(writable = set_writable(referrer, true))) {
            site->obstacle = "its symbol table cannot be made writable";
            continue;
        }
        *site->entry = site->original;
        site->obstacle = target.definer && !target.definer->is_proxy
                             ? edit_entry(process, referrer, site, target)
                             : NULL;
    }
    if (writable && !set_writable(referrer, false))
        pin_message_print("the symbol table of %s is left writable", referrer->path);
}

static void avoid_split_tls(const pin_object *referrer)
{
    for (size_t i = 0; i < referrer->sites.count; i++) {
        const pin_site *site = &referrer->sites.items[i];
        if (site->obstacle && site->definer && site->definer != referrer && is_thread_local(site))
            unpin_owner(site->definer, site->pin->symbol);
    }
}

void pin_apply(pin_process *process)
{
    /* A pin that comes into force may be shared by an object that has had its turn. */
    for (size_t in_force_before = SIZE_MAX; in_force_before != process->in_force;) {
        in_force_before = process->in_force;
        for (pin_object *referrer = process->objects; referrer; referrer = referrer->next) {
            if (!referrer->loading || !referrer->map)
                continue;
            if (!referrer->searched && (referrer->file || in_force_before))
                pin_sites_find(process, referrer);
            if (referrer->sites.count)
                update_referrer(process, referrer);
        }
    }
    for (const pin_object *referrer = process->objects; referrer; referrer = referrer->next)
        if (referrer->loading && referrer->map)
            avoid_split_tls(referrer);
}
