/* The library that applies pins, libmcaload-pin.so: what it does at each of ld.so's hooks. */
#include "audit/client.h"

#include "audit/kernel.h"
#include "audit/pin/apply.h"
#include "audit/pin/complain.h"
#include "audit/pin/message.h"
#include "audit/pin/skip.h"
#include "audit/pin/steer.h"
#include "audit/start.h"

#include <errno.h>

/* Why a pins file is unusable, until that has been reported. Most processes would not have needed
 * its pins. So only a process that loads a file named before the damage reports it or, if no pin
 * comes before the damage, one that opens a plugin. */
typedef struct unusable_file {
    const char *path; /* NULL once it has been reported */
    int read_error;
    pin_damage damage;
} unusable_file;

static pin_process process;
static unusable_file unusable[PIN_MOST_LISTED + 1];
static size_t unusable_count;
static bool cannot_steer; /* ld.so's table of calls was not found */

static int read_pins(const char *path, pin_set *set, pin_damage *damage)
{
    kernel_contents contents;
    const int unreadable = kernel_read_file(path, PIN_MOST_BYTES, &contents);
    if (unreadable)
        return unreadable;
    void *room = kernel_allocate(pin_set_room(contents.bytes, contents.size));
    if (room)
        pin_set_parse(path, contents.bytes, contents.size, room, set, damage);
    return room ? 0 : ENOMEM;
}

/* Reads the files of a list with colons. One that is unusable takes nothing from the others. */
static pin_set read_list(char *list)
{
    static pin_set sets[PIN_MOST_LISTED];
    size_t count = 0;
    for (char *path = list, *rest; path && count <= PIN_MOST_LISTED; path = rest) {
        rest = string_cut(path, ':');
        if (!*path)
            continue;
        unusable_file *file = &unusable[unusable_count];
        file->path = path;
        file->read_error =
            count < PIN_MOST_LISTED ? read_pins(path, &sets[count], &file->damage) : E2BIG;
        unusable_count += file->read_error || file->damage.cause;
        count++;
    }
    count -= count > PIN_MOST_LISTED;
    void *room = count > 1 ? kernel_allocate(pin_sets_room(sets, count)) : NULL;
    return room ? pin_sets_merge(sets, count, room) : sets[0];
}

static void report_unusable(unusable_file *file)
{
    const char *effect =
        pin_set_is_empty(&process.set) ? "no pins are applied" : "some pins are not applied";
    if (file->path && file->read_error)
        pin_message_print("%s: cannot read %s, which " PIN_VARIABLE " names: %s", effect,
                          file->path, pin_message_cause(file->read_error));
    else if (file->path)
        pin_message_print("%s: %s:%zu: %s; write it again with mcaload --write-pins", effect,
                          file->path, file->damage.line, file->damage.cause);
    file->path = NULL;
}

static bool on_start(void)
{
    const char *given = start_variable(PIN_VARIABLE);
    char *list = given && *given ? kernel_copy_string(given) : NULL;
    if (!list)
        return false;
    const pin_set set = read_list(list);
    if ((process.progress = kernel_allocate((set.pin_count + 1) * sizeof(pin_progress))))
        process.set = set;
    pin_message_start();
    return unusable_count || !pin_set_is_empty(&process.set);
}

static void on_ready(const loader_state *loader)
{
    pin_skip_hide_preloads(&process.set);
    cannot_steer = !loader->calls;
    if (loader->calls)
        pin_steer_start(&process.set, loader->calls);
}

/* A dlopen by libc opens no plugin: libc has modules of its own, which even ls uses. */
static const char *on_search(audit_map *asker, const char *name, unsigned step)
{
    for (size_t i = 0; i < unusable_count && step == LA_SER_ORIG; i++)
        if (pin_set_is_empty(&unusable[i].damage.before) && map_is_relocated(asker) &&
            !string_equal(tables_read(asker).soname, "libc.so.6"))
            report_unusable(&unusable[i]);
    const bool is_path = step != LA_SER_ORIG || string_file_name(name) != name;
    const char *filtered = is_path ? pin_skip_filter(&process.set, name) : name;
    /* The search ends in the system's directories, and ld.so's own message would name no pin. */
    static bool has_warned;
    if (filtered != name && step == LA_SER_DEFAULT && !audit_is_running() && !has_warned) {
        has_warned = true;
        pin_message_print("skipped %s, which this program may need to start; unset " PIN_VARIABLE
                          " for it",
                          name);
    }
    return filtered;
}

/* ld.so has no name for the program. If it was itself the command, it has put that name first. */
static const char *path_of(audit_map *map)
{
    if (*map->l_name || process.objects)
        return map->l_name;
    const char *path = at_start->loader_is_command ? NULL : (const char *)start_value(AT_EXECFN);
    path = kernel_copy_string(path ? path : at_start->arguments[0] ? at_start->arguments[0] : "");
    return path ? path : "";
}

/* Returns false if memory ran out. A start-up object was opened by no dlopen, and is never
 * unloaded. */
static bool steer(const pin_object *object)
{
    const unsigned verbs = object->file ? pin_set_verbs(&process.set, object->file->identity) : 0;
    if (object->is_start_up || !(verbs & (PIN_MODES | PIN_KEEP)))
        return true;
    if (cannot_steer)
        pin_message_print("%s is opened and closed as without pins: this ld.so is not as expected",
                          object->path);
    return pin_steer_add(object->map, object->space, verbs);
}

static void on_open(audit_map *map, Lmid_t space)
{
    for (size_t i = 0; i < unusable_count; i++)
        if (unusable[i].damage.cause &&
            pin_set_names(&unusable[i].damage.before, path_of(map), tables_read(map).soname))
            report_unusable(&unusable[i]);
    if (pin_set_is_empty(&process.set))
        return;
    const pin_object *object = pin_objects_add(&process, map, space, path_of(map));
    if (object && steer(object)) {
        pin_apply(&process);
        return;
    }
    /* With an object missing from the list, no dependency is certain. */
    pin_message_print("no pins are applied from %s on: out of memory", map->l_name);
    process.set.pin_count = process.set.verbs = 0;
}

/* A load that has failed ends here too, and its root may have no scope. */
static void on_loaded(void)
{
    audit_map *root = NULL;
    pin_skip_restore_preloads();
    for (pin_object *object = process.objects; object; object = object->next) {
        if (!object->loading || !object->map)
            continue;
        object->loading = false;
        root = root ? root : object->map;
        if (map_body(root)->closure.members)
            pin_complain_of_object(&process, object, root);
    }
}

static void on_close(audit_map *map)
{
    pin_object *object = pin_objects_find(&process, map);
    if (object)
        object->map = NULL;
    pin_steer_remove(map);
}

static void on_depart(audit_departure cause)
{
    static const char *const lines[] = {
        [AUDIT_NO_STATIC_TLS] = "this process and those that it starts are not pinned: its "
                                "libraries could not be given their static TLS",
        [AUDIT_UNFIT_LOADER] = "this process and those that it starts are not pinned: its ld.so "
                               "cannot be audited without harm",
        [AUDIT_OLD_DLMOPEN] = "what this process opens from here on is not pinned: it uses "
                              "dlmopen, which crashes under an auditor before glibc 2.35"};
    pin_skip_restore_preloads();
    if (!pin_set_is_empty(&process.set))
        pin_message_print("%s", lines[cause]);
}

const audit_hooks audit_client = {.start = on_start,
                                  .ready = on_ready,
                                  .search = on_search,
                                  .open = on_open,
                                  .loaded = on_loaded,
                                  .depart = on_depart,
                                  .close = on_close,
                                  .exit = pin_steer_exit};
