/* The library that applies pins, libmcaload-pin.so: what it does at each of ld.so's hooks. */
#include "audit/client.h"

#include "audit/kernel.h"
#include "audit/pin/apply.h"
#include "audit/pin/complain.h"
#include "audit/pin/message.h"
#include "audit/start.h"

#include <errno.h>

static pin_process process;

/* Why the pins file is unusable, until that has been reported. Most processes would not have needed
 * pins. So only a process that loads a file named before the damage reports it or, if no pin comes
 * before the damage, one that opens a plugin. */
static int read_error;
static pin_damage damage;

/* Copies a string of the environment, which a program may write over, as PostgreSQL does. */
static const char *copy_string(const char *string)
{
    char *copy = kernel_allocate(string_length(string) + 1);
    if (copy)
        string_write(copy, string);
    return copy ? copy : "";
}

/* Returns 0 or an errno, and sets `damage`. */
static int read_pins(void)
{
    kernel_contents contents;
    const int unreadable = kernel_read_file(process.path, PIN_MOST_BYTES, &contents);
    if (unreadable)
        return unreadable;
    void *room = kernel_allocate(pin_set_room(contents.bytes, contents.size));
    if (!room)
        return ENOMEM;
    pin_set set;
    pin_set_parse(contents.bytes, contents.size, room, &set, &damage);
    if (!(process.progress = kernel_allocate((set.pin_count + 1) * sizeof(pin_progress))))
        return ENOMEM;
    process.set = set;
    return 0;
}

static void report_unusable_pins(void)
{
    if (read_error)
        pin_message_print("no pins are applied: cannot read %s, which " PIN_VARIABLE " names: %s",
                          process.path, pin_message_cause(read_error));
    else if (damage.cause)
        pin_message_print(
            "no pins are applied: %s:%zu: %s; write it again with mcaload --write-pins",
            process.path, damage.line, damage.cause);
    read_error = 0;
    damage.cause = NULL;
}

static bool on_start(void)
{
    const char *path = start_variable(PIN_VARIABLE);
    if (!path || !*path)
        return false;
    process.path = copy_string(path);
    read_error = read_pins();
    pin_message_start();
    return read_error || damage.cause || process.set.pin_count;
}

/* A dlopen by libc opens no plugin: libc has modules of its own, which even ls uses. */
static void on_search(audit_map *asker, const char *name, unsigned step)
{
    (void)name;
    if (step == LA_SER_ORIG && !damage.before.pin_count && map_is_relocated(asker) &&
        !string_equal(tables_read(asker).soname, "libc.so.6"))
        report_unusable_pins();
}

/* ld.so has no name for the program. If it was itself the command, it has put that name first. */
static const char *path_of(audit_map *map)
{
    if (*map->l_name || process.objects)
        return map->l_name;
    const char *path = at_start->loader_is_command ? NULL : (const char *)start_value(AT_EXECFN);
    return copy_string(path ? path : at_start->arguments[0] ? at_start->arguments[0] : "");
}

static void on_open(audit_map *map, Lmid_t space)
{
    if (damage.cause && pin_set_names(&damage.before, path_of(map), tables_read(map).soname))
        report_unusable_pins();
    if (!process.set.pin_count)
        return;
    if (pin_objects_add(&process, map, space, path_of(map))) {
        pin_apply(&process);
        return;
    }
    /* With an object missing from the list, no dependency is certain. */
    pin_message_print("no pins are applied from %s on: out of memory", map->l_name);
    process.set.pin_count = 0;
}

/* A load that has failed ends here too, and its root may have no scope. */
static void on_loaded(void)
{
    audit_map *root = NULL;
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
    if (process.set.pin_count)
        pin_message_print("%s", lines[cause]);
}

const audit_hooks audit_client = {.start = on_start,
                                  .search = on_search,
                                  .open = on_open,
                                  .loaded = on_loaded,
                                  .depart = on_depart,
                                  .close = on_close};
