#include "pin/complain.h"

#include "pin/message.h"
#include "pin/sharing.h"
#include "pin/sites.h"

#define WAY_OUT "; write %s again with mcaload --write-pins"

/* Marks the referrer's pins to `definer`, or all for NULL. False if all were marked already. */
static bool is_news(pin_process *process, const pin_file *referrer, const pin_file *definer)
{
    bool news = false;
    for (const pin_entry *pin = referrer->first; pin; pin = pin->next)
        if (!definer || pin->definer == definer) {
            news |= !pin_progress_of(process, pin)->reported;
            pin_progress_of(process, pin)->reported = true;
        }
    return news;
}

static bool is_first_mention(pin_process *process, const pin_entry *pin)
{
    pin_progress *progress = pin_progress_of(process, pin);
    const bool first = !progress->reported;
    progress->reported = true;
    return first;
}

void pin_complain_of_pin(pin_process *process, const pin_object *referrer, const pin_entry *pin,
                         const char *cause)
{
    if (is_first_mention(process, pin))
        pin_message_print("skipped the pin of %s from %s to %s: %s" WAY_OUT, pin->symbol,
                          referrer->path, pin->definer->name, cause, process->path);
}

/* Where ld.so sends the reference with no pin, or NULL. */
static const pin_object *find_landing(const pin_process *process, const pin_object *referrer,
                                      const pin_site *site, audit_map *root)
{
    audit_map *head = map_head(root);
    const bool deep = root != head && map_is_deepbound(root, head);
    const char *version = tables_version(&referrer->tables, site->entry);
    map_definition found =
        map_look_up(&map_body(deep ? root : head)->closure, site->pin->symbol, version);
    if (!found.object)
        found = map_look_up(&map_body(deep ? head : root)->closure, site->pin->symbol, version);
    return pin_objects_find(&process->objects, found.object);
}

/* Among the referrer and its dependencies: the definer of the pin's name, or else the first. */
static const pin_object *find_meant(const pin_object *referrer, const pin_site *site)
{
    const char *version = tables_version(&referrer->tables, site->entry);
    const pin_object *first = NULL;
    for (const pin_object *member = referrer; member; member = member->next_dependency) {
        if (!tables_resolve(&member->tables, site->pin->symbol, version))
            continue;
        if (pin_object_is_named(member, site->pin->definer))
            return member;
        first = first ? first : member;
    }
    return first;
}

/* A loaded object that the site's own pin, or one in force of its symbol, leads to; or NULL. */
static const pin_object *find_pinned_definer(const pin_process *process, const pin_object *referrer,
                                             const pin_site *site)
{
    const pin_object *object = process->objects.first;
    while (object && !(object->map && object->space == referrer->space &&
                       ((site->is_own && object->file == site->pin->definer) ||
                        pin_sites_pin_to(process, site, object))))
        object = object->next;
    return object;
}

/* The program's copy of a variable stands for the definer's own. */
static bool leads_astray(const pin_process *process, const pin_object *landing,
                         const pin_object *meant, const char *symbol)
{
    const Elf64_Sym *definition = meant ? tables_resolve(&meant->tables, symbol, NULL) : NULL;
    return landing && definition && landing != meant &&
           !pin_objects_is_copied(&process->objects, meant, definition);
}

static void complain_of_builds(pin_process *process, const pin_object *referrer,
                               const pin_site *site)
{
    const pin_entry *pin = site->pin;
    if (!is_news(process, pin->referrer, site->is_own ? pin->definer : NULL))
        return;
    if (site->is_own)
        pin_message_print("skipped the pins from %s to %s: the build that was pinned is not among "
                          "its dependencies" WAY_OUT,
                          referrer->path, pin->definer->name, process->path);
    else if (referrer->unreadable)
        pin_message_print("skipped the pins of %s: cannot read it: %s", referrer->path,
                          referrer->unreadable);
    else
        pin_message_print("skipped the pins of %s: it is not the build that was pinned" WAY_OUT,
                          referrer->path, process->path);
}

/* Whether the definer itself has done without its pin, which has then been reported. */
static bool is_unpinned(const pin_object *definer, const char *symbol)
{
    for (size_t i = 0; i < definer->sites.count; i++)
        if (definer->sites.items[i].obstacle &&
            string_equal(definer->sites.items[i].pin->symbol, symbol))
            return true;
    return false;
}

/* For a user of a pinned variable that could not share the pin. */
static void complain_of_split(pin_process *process, const pin_object *referrer,
                              const pin_site *site, const pin_object *landing,
                              const pin_object *definer)
{
    const char *symbol = site->pin->symbol;
    if (leads_astray(process, landing, definer, symbol) &&
        pin_is_variable(tables_resolve(&definer->tables, symbol, NULL)) &&
        !is_unpinned(definer, symbol) && is_first_mention(process, site->pin))
        pin_message_print("%s takes the variable %s from %s, and cannot be pinned to that of %s as "
                          "other files are; if they must share it, delete its pins from %s",
                          referrer->path, symbol, landing->path, definer->path, process->path);
}

static void complain_of_site(pin_process *process, const pin_object *referrer, const pin_site *site,
                             audit_map *root)
{
    const bool was_named = site->is_own || (referrer->is_namesake &&
                                            pin_object_is_named(referrer, site->pin->referrer));
    if (site->obstacle && site->is_own) {
        pin_complain_of_pin(process, referrer, site->pin, site->obstacle);
        return;
    }
    const pin_object *meant = site->definer ? site->definer : find_meant(referrer, site);
    const pin_object *pinned = meant ? meant : find_pinned_definer(process, referrer, site);
    if (!pinned || (meant && !site->definer && !was_named))
        return;
    const pin_object *landing = find_landing(process, referrer, site, root);
    if (!was_named || site->definer)
        complain_of_split(process, referrer, site, landing, pinned);
    else if (leads_astray(process, landing, pinned, site->pin->symbol))
        complain_of_builds(process, referrer, site);
}

void pin_complain_of_object(pin_process *process, pin_object *referrer, audit_map *root)
{
    if (referrer->sites.count)
        pin_objects_link_dependencies(&process->objects, referrer);
    for (size_t i = 0; i < referrer->sites.count; i++) {
        const pin_site *site = &referrer->sites.items[i];
        if ((!site->definer || site->obstacle) && !pin_progress_of(process, site->pin)->reported)
            complain_of_site(process, referrer, site, root);
    }
}
