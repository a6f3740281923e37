#include "audit/pin/complain.h"

#include "audit/pin/disk.h"
#include "audit/pin/message.h"
#include "audit/pin/sites.h"
#include "audit/pin/variables.h"

#define WAY_OUT "; write %s again with mcaload --write-pins"

/* The object under review. Its load has ended, and its dependencies are chained. */
typedef struct review {
    pin_process *process;
    const pin_object *referrer;
    audit_map *root;
} review;

/* Returns false if the pin was marked already. */
static bool mark_reported(pin_process *process, const pin_entry *pin)
{
    pin_progress *progress = pin_progress_of(process, pin);
    const bool first = !progress->reported;
    progress->reported = true;
    return first;
}

/* Marks the referrer's pins to `definer`, or all for NULL. False if all were marked already. */
static bool mark_pins_reported(pin_process *process, const pin_file *referrer,
                               const pin_file *definer)
{
    bool news = false;
    for (const pin_entry *pin = referrer->first; pin; pin = pin->next)
        if (!definer || pin->definer == definer)
            news |= mark_reported(process, pin);
    return news;
}

static void complain_of_pin(const review *at, const pin_entry *pin, const char *cause)
{
    if (mark_reported(at->process, pin))
        pin_message_print("skipped the pin of %s from %s to %s: %s" WAY_OUT, pin->symbol,
                          at->referrer->path, pin->definer->name, cause, pin->referrer->source);
}

/* Returns the object in which the reference lands with no pin, or NULL. */
static const pin_object *find_landing(const review *at, const char *symbol, const char *version)
{
    audit_map *head = map_head(at->root);
    const bool deep = at->root != head && map_is_deepbound(at->root, head);
    map_definition found = map_look_up(&map_body(deep ? at->root : head)->closure, symbol, version);
    if (!found.object)
        found = map_look_up(&map_body(deep ? head : at->root)->closure, symbol, version);
    return pin_objects_find(at->process, found.object);
}

/* Returns the definer in the referrer's tree that has the pin's file name, or else the first. */
static const pin_object *find_meant(const review *at, const pin_entry *pin, const char *version)
{
    const pin_object *first = NULL;
    for (const pin_object *member = at->referrer; member; member = member->next_dependency) {
        if (!tables_resolve(&member->tables, pin->symbol, version))
            continue;
        if (pin_object_is_named(member, pin->definer))
            return member;
        first = first ? first : member;
    }
    return first;
}

/* Landing in the program's copy of the variable meant is no capture. */
static bool is_capture(const review *at, const pin_object *landing, const pin_object *meant,
                       const char *symbol)
{
    const Elf64_Sym *definition = meant ? tables_resolve(&meant->tables, symbol, NULL) : NULL;
    return landing && landing != meant &&
           !(definition && pin_objects_is_copied(at->process, meant, definition));
}

/* Returns the object's site for the pin's symbol, or NULL. */
static const pin_site *site_of(const pin_object *object, const pin_entry *pin)
{
    for (size_t i = 0; i < object->sites.count; i++) {
        const pin_site *site = &object->sites.items[i];
        if (site->pin->hash == pin->hash && string_equal(site->pin->symbol, pin->symbol))
            return site;
    }
    return NULL;
}

/* Whether the process has the capture that the pin was written for, and no other pin cures it. */
static bool is_needed(const review *at, const pin_entry *pin)
{
    const char *version = pin->reference_version;
    if (pin_progress_of(at->process, pin)->reported ||
        !is_capture(at, find_landing(at, pin->symbol, version), find_meant(at, pin, version),
                    pin->symbol))
        return false;
    const pin_site *site = site_of(at->referrer, pin);
    return (!site || !site->definer) &&
           !pin_objects_lack_dependency(at->process, at->referrer, pin->definer);
}

static void complain_of_namesake(const review *at, const pin_file *file)
{
    const pin_entry *pin = file->first;
    while (pin && !is_needed(at, pin))
        pin = pin->next;
    if (!pin || !mark_pins_reported(at->process, file, NULL))
        return;
    if (at->referrer->unreadable)
        pin_message_print("skipped the pins of %s: cannot read it: %s", at->referrer->path,
                          at->referrer->unreadable);
    else
        pin_message_print("skipped the pins of %s: it is not the build that was pinned" WAY_OUT,
                          at->referrer->path, file->source);
}

static void complain_of_own_site(const review *at, const pin_site *site)
{
    const pin_entry *pin = site->pin;
    if (site->obstacle)
        complain_of_pin(at, pin, site->obstacle);
    else if (!site->definer && is_needed(at, pin) &&
             mark_pins_reported(at->process, pin->referrer, pin->definer))
        pin_message_print("skipped the pins from %s to %s: the build that was pinned is not among "
                          "its dependencies" WAY_OUT,
                          at->referrer->path, pin->definer->name, pin->referrer->source);
}

/* Returns a loaded object to which a pin in force sends the site's symbol, or NULL. */
static const pin_object *find_pinned_definer(const review *at, const pin_site *site)
{
    const pin_object *object = at->process->objects;
    while (object && !(object->map && object->space == at->referrer->space &&
                       pin_sites_pin_in_force(at->process, site, object)))
        object = object->next;
    return object;
}

/* Reports a user of a pinned variable that could not share the pin, or that links no definer. If
 * the definer itself has done without its pin, that has been reported already. */
static void complain_of_split(const review *at, const pin_site *site)
{
    const char *symbol = site->pin->symbol;
    const char *version = tables_version(&at->referrer->tables, site->entry);
    if (site->definer ? !site->obstacle : find_meant(at, site->pin, version) != NULL)
        return;
    const pin_object *definer = site->definer ? site->definer : find_pinned_definer(at, site);
    const Elf64_Sym *definition = definer ? tables_resolve(&definer->tables, symbol, NULL) : NULL;
    if (!definition || !pin_is_variable(definition))
        return;
    const pin_site *definer_site = site_of(definer, site->pin);
    const pin_object *landing = find_landing(at, symbol, version);
    if (!(definer_site && definer_site->obstacle) && is_capture(at, landing, definer, symbol) &&
        mark_reported(at->process, site->pin))
        pin_message_print("%s takes the variable %s from %s, and cannot be pinned to that of %s as "
                          "other files are; if they must share it, delete its pins from %s",
                          at->referrer->path, symbol, landing->path, definer->path,
                          site->pin->referrer->source);
}

/* Whether the path leads to another build at the pinned place. One of that name elsewhere may be
 * the very copy that a skip was to let in. */
static bool is_successor(const pin_file *file, const char *path)
{
    pin_identity now;
    return file->place && pin_file_is_suggested(file, path) &&
           pin_disk_starts_alike(path, file->place) && pin_disk_identify(file->place, &now) &&
           !string_equal(now.text, file->identity);
}

/* Reports a verb that has missed the object. */
static void complain_of_verbs(pin_process *process, const pin_object *object)
{
    const pin_set *set = &process->set;
    for (pin_file *file = set->files; set->verbs && file < set->files + set->file_count; file++) {
        if (!file->verbs || file->reported || object->is_proxy)
            continue;
        if (object->file && string_equal(object->file->identity, file->identity)) {
            if ((file->reported = file->verbs & PIN_SKIP))
                pin_message_print("could not skip %s: ld.so did not ask before it opened the file",
                                  object->path);
        } else if (is_successor(file, object->path)) {
            file->reported = true;
            pin_message_print(
                "loaded %s as without pins: it is not the build that was pinned" WAY_OUT,
                object->path, file->source);
        }
    }
}

void pin_complain_of_object(pin_process *process, pin_object *referrer, audit_map *root)
{
    const review at = {process, referrer, root};
    const uint64_t search = ++process->searches;
    complain_of_verbs(process, referrer);
    if (referrer->sites.count || referrer->is_namesake)
        pin_objects_chain_dependencies(process, referrer);
    for (size_t i = 0; referrer->is_namesake && i < process->set.file_count; i++)
        if (pin_object_is_named(referrer, &process->set.files[i]))
            complain_of_namesake(&at, &process->set.files[i]);
    for (size_t i = 0; i < referrer->sites.count; i++) {
        const pin_site *site = &referrer->sites.items[i];
        pin_progress_of(process, site->pin)->search = search;
        (site->is_own ? complain_of_own_site : complain_of_split)(&at, site);
    }
    for (const pin_entry *pin = referrer->file ? referrer->file->first : NULL; pin; pin = pin->next)
        if (pin_progress_of(process, pin)->search != search)
            complain_of_pin(&at, pin, "the reference is not there");
}
