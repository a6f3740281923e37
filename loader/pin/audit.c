/* The entry points of libmcaload-pin.so; see rtld-audit(7). It has no hook for bindings or calls,
 * which would put ld.so between every caller and callee. */
#include "pin/apply.h"
#include "pin/bytes.h"
#include "pin/kernel.h"
#include "pin/message.h"
#include "pin/restart.h"

#include <errno.h>
#include <linux/limits.h>

#define EXPORTED __attribute__((visibility("default")))

static pin_process process;
static bool adding;  /* a load is under way */
static bool running; /* the start-up libraries are all loaded */

/* ld.so passes the arguments of main() to constructors. */
__attribute__((constructor)) static void read_start(int count, char **arguments, char **environment)
{
    (void)count;
    pin_start_read(arguments, environment, &process.start);
}

/* Gives 0 or an errno; damage is reported here. */
static int read_pins(const char *path)
{
    pin_contents contents;
    const int failure = pin_contents_read(path, PIN_MOST_BYTES, &contents);
    if (failure)
        return failure;
    /* A program may write over its environment, as PostgreSQL does. The kernel took the path, so
     * it fits. */
    static char copy[PATH_MAX];
    pin_string_write(copy, path);
    process.path = copy;

    void *room = pin_memory_map(pin_set_room(contents.bytes, contents.size));
    if (!room)
        return ENOMEM;
    pin_set set;
    pin_damage damage;
    if (!pin_set_parse(contents.bytes, contents.size, room, &set, &damage))
        pin_message_print(
            "no pins are applied: %s:%zu: %s; write it again with mcaload --write-pins", path,
            damage.line, damage.cause);
    if (set.pin_count && !(process.reported = pin_memory_map(set.pin_count * sizeof(bool))))
        return ENOMEM;
    process.set = set;
    return 0;
}

/* 0 makes ld.so unload the library. It stays even with no pins, since by now the process may need
 * the restart. The hooks below are the same in every version of the interface. */
EXPORTED unsigned int la_version(unsigned int version)
{
    if (!process.start.trusted)
        return 0;
    const char *path = pin_start_variable(&process.start, PIN_VARIABLE "=");
    const int failure = path && *path ? read_pins(path) : 0;
    if (failure)
        pin_message_print("no pins are applied: cannot read %s, which " PIN_VARIABLE " names: %s",
                          path, pin_message_cause(failure));
    return version;
}

/* Without an auditor, every start-up library gets static TLS. Those that cannot do without are the
 * ones reached by a fixed offset, and an allocator: dynamic TLS comes from malloc, which would call
 * itself for ever. */
static void make_room_for_tls(const pin_object *library)
{
    static size_t needed;
    const pin_object *program = process.objects.program;
    if (running || library->space != LM_ID_BASE || library == program)
        return;
    const bool fixed = pin_tables_use_static_tls(&library->tables, true);
    const bool allocator = pin_tables_find(&library->tables, "malloc", NULL);
    if (!fixed && !allocator && !pin_tables_use_static_tls(&program->tables, false))
        return;
    const size_t size = pin_inspect_tls(library);
    needed += size;
    pin_restart_for_tls(&process.start, program->path, needed);
    if (size && allocator && !fixed)
        pin_tables_demand_static_tls(library->map);
}

/* ld.so has no name for the program. */
static const char *path_of(const struct link_map *map)
{
    static char program[PATH_MAX];
    if (*map->l_name || process.objects.program)
        return map->l_name;
    return pin_link_read("/proc/self/exe", program, sizeof program) ? program : "";
}

/* NOLINTBEGIN(readability-non-const-parameter): <link.h> has the prototypes. */

EXPORTED unsigned int la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie)
{
    static bool incomplete; /* an object is missing from the list, so no dependency is certain */
    *cookie = (uintptr_t)map;
    if (incomplete)
        return 0;
    adding = true;
    pin_object *object = pin_objects_add(&process.objects, map, lmid, path_of(map));
    incomplete = !object;
    if (incomplete) {
        pin_message_print("no pins are applied from %s on: out of memory", map->l_name);
        return 0;
    }
    make_room_for_tls(object);
    pin_apply_object(&process, object);
    return 0;
}

EXPORTED unsigned int la_objclose(uintptr_t *cookie)
{
    pin_objects_close(&process.objects, (const struct link_map *)*cookie);
    return 0;
}

/* A load ends with this, before its constructors run. Whether it is relocated by then depends on
 * the version of glibc, so nothing is edited here. */
EXPORTED void la_activity(uintptr_t *cookie, unsigned int flag)
{
    (void)cookie;
    if (flag == LA_ACT_CONSISTENT && adding) {
        adding = false;
        running = process.objects.program;
        pin_apply_finish(&process);
    }
}

/* NOLINTEND(readability-non-const-parameter) */
