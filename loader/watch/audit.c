/* The calls that ld.so makes to the recorder. Each gives back what it was given, and none asks to
 * see the program's own calls. */
#include "pin/bytes.h"
#include "pin/restart.h"
#include "pin/tables.h"
#include "watch/kernel.h"
#include "watch/log.h"
#include "watch/slots.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>

#define EXPORTED __attribute__((visibility("default")))

enum {
    NEWEST_INTERFACE = 2,
    MOST_NAME = 32
};

static const char *const recorded_settings[] = {
    "LD_LIBRARY_PATH", "LD_PRELOAD",     "LD_AUDIT",          "LD_BIND_NOW",
    "MCALOAD_PINS",    "GLIBC_TUNABLES", WATCH_RANK_VARIABLES};

static pin_start start;
static char program_path[PATH_MAX];
static bool recording;

/* What follows is guarded by ld.so's lock. */
static watch_object *heads[LAYOUT_MOST_SPACES];
static uint32_t global_counts[LAYOUT_MOST_SPACES]; /* as last recorded */
static uint32_t last_step;
static bool opened;             /* something, since the last WATCH_LOOKUP */
static watch_object *last_root; /* of a dlopen; it may be gone */

static const char *working_directory(void)
{
    static char directory[PATH_MAX];
    return KERNEL(getcwd, directory, sizeof directory) > 0 ? directory : "";
}

static const char *setting(const char *name)
{
    char prefix[MOST_NAME];
    pin_string_write(pin_string_write(prefix, name), "=");
    return pin_start_variable(&start, prefix);
}

static void record_program(void)
{
    KERNEL(readlinkat, AT_FDCWD, "/proc/self/exe", program_path, sizeof program_path - 1);
    /* If ld.so itself was the command, it has put the program's name first. */
    const char *path = start.interpreted || !start.arguments[0] ? program_path : start.arguments[0];
    log_finish(log_begin_text(0, sizeof(watch_event), path, working_directory()), WATCH_PROGRAM);
    if (start.executed)
        log_finish(log_begin_text(0, sizeof(watch_event), start.executed, ""), WATCH_EXECUTED);
    for (size_t i = 0; i < sizeof recorded_settings / sizeof *recorded_settings; i++) {
        const char *value = setting(recorded_settings[i]);
        if (!value)
            continue;
        log_reserve(pin_string_length(value));
        log_finish(log_begin_text(0, sizeof(watch_event), recorded_settings[i], value),
                   WATCH_SETTING);
    }
}

/* RTLD_GLOBAL takes effect after the last call about a dlopen, so it is noticed at the next. */
static void record_global_scopes(void)
{
    for (size_t space = 0; space < LAYOUT_MOST_SPACES; space++) {
        const layout_scope *scope = heads[space] ? &object_body(heads[space])->closure : NULL;
        if (!scope || !scope->members || scope->count == global_counts[space])
            continue;
        const size_t count = global_counts[space] = scope->count;
        watch_event *event =
            log_begin((uintptr_t)heads[space], sizeof *event + count * sizeof(uint64_t));
        for (size_t i = 0; event && i < count; i++)
            ((uint64_t *)(event + 1))[i] = ((const uint64_t *)scope->members)[i];
        log_finish(event, WATCH_GLOBAL);
    }
}

static void catch_up(void)
{
    slots_record();
    record_global_scopes();
}

static void record_open(watch_object *object, uint32_t space)
{
    const char *name = object->l_name;
    watch_open *open = (watch_open *)log_begin_text((uintptr_t)object, sizeof *open, name,
                                                    *name == '/' ? "" : working_directory());
    if (!open)
        return;
    static struct stat facts;
    if (KERNEL(newfstatat, AT_FDCWD, *name ? name : "/proc/self/exe", &facts) == 0 &&
        (*name || start.interpreted)) {
        open->size = (uint64_t)facts.st_size;
        open->time = (uint64_t)facts.st_mtim.tv_sec * 1000000000 + (uint64_t)facts.st_mtim.tv_nsec;
    }
    open->base = object->l_addr;
    open->loader = object_body(object)->loader;
    open->space = space;
    open->step = last_step;
    open->deepbind = object_is_deepbound(object, heads[space]);
    open->build_id_size = object_build_id(object, open->build_id);
    log_finish(&open->event, WATCH_OPEN);
}

/* pin/restart.h says why. An allocator needs static TLS too, since dynamic TLS comes from malloc.
 */
static void make_room_for_tls(watch_object *library, watch_object *program)
{
    static size_t needed;
    const Elf64_Phdr *segment = object_segment(library, PT_TLS);
    if (!segment || !segment->p_memsz || library == program)
        return;
    pin_tables its, programs;
    pin_tables_read(library, &its);
    pin_tables_read(program, &programs);
    const bool fixed = pin_tables_use_static_tls(&its, true);
    const bool allocates = pin_tables_find(&its, "malloc", NULL);
    if (fixed || allocates || pin_tables_use_static_tls(&programs, false))
        pin_restart_for_tls(&start, program_path, needed += segment->p_memsz + segment->p_align);
    if (allocates && !fixed)
        pin_tables_demand_static_tls(library);
}

static void take_in(watch_object *object, uint32_t space)
{
    if (!object->l_prev) {
        heads[space] = object;
        global_counts[space] = 0;
    }
    if (!heads[space] || ((const layout_head *)object)->real != (uintptr_t)object)
        return;
    slots_await(object);
    catch_up();
    record_open(object, space);
    last_step = 0;
    opened = true;
    if (space == LM_ID_BASE && !object_body(heads[space])->closure.members)
        make_room_for_tls(object, heads[space]);
    else if (!object_body(object)->loader)
        last_root = object;
}

/* Then its code may be running as a constructor, inside dlopen. */
static bool came_with_last_open(watch_object *object)
{
    while (object && object != last_root)
        object = object->l_prev;
    return object != NULL;
}

/* The first two objects of the main namespace are the program and ld.so. Before them may come those
 * of other auditors. */
static void start_with(watch_object *object)
{
    static watch_object *program;
    static bool tried;
    if (!program) {
        program = object;
    } else if (!tried && start.trusted) {
        tried = true;
        /* With no record to write to, the process may still need its room for TLS. */
        const char *address = setting(WATCH_VARIABLE);
        if (address && log_open(address))
            record_program();
        if ((recording = object_learn_layout(program, object, start.environment)))
            take_in(program, LM_ID_BASE);
    }
}

__attribute__((constructor)) static void remember_start(int count, char **given, char **settings)
{
    (void)count;
    pin_start_read(given, settings, &start);
}

/* NOLINTBEGIN(readability-*-parameter*): <link.h> has the prototypes. */

EXPORTED unsigned la_version(unsigned version)
{
    return version < NEWEST_INTERFACE ? version : NEWEST_INTERFACE;
}

EXPORTED char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    last_step = flag;
    if (recording && flag == LA_SER_ORIG) {
        log_reserve(pin_string_length(name));
        catch_up();
        watch_request *request = (watch_request *)log_begin_text(
            *cookie, sizeof *request, name, *name == '/' ? "" : working_directory());
        if (request) {
            request->by_dlopen = object_is_relocated((watch_object *)*cookie);
            log_finish(&request->event, WATCH_REQUEST);
        }
    }
    return (char *)(uintptr_t)name;
}

EXPORTED unsigned la_objopen(struct link_map *object, Lmid_t space, uintptr_t *cookie)
{
    (void)cookie;
    if (!recording && space == LM_ID_BASE)
        start_with(object);
    if (recording && space < LAYOUT_MOST_SPACES)
        take_in(object, (uint32_t)space);
    return recording || !object->l_prev ? LA_FLG_BINDTO | LA_FLG_BINDFROM : 0;
}

EXPORTED void la_activity(uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    if (recording && flag == LA_ACT_CONSISTENT)
        catch_up();
}

EXPORTED uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *referrer,
                                uintptr_t *definer, unsigned *flags, const char *name)
{
    (void)name;
    if (!recording)
        return symbol->st_value;
    if (*flags & LA_SYMB_DLSYM) {
        catch_up();
        if (opened && !came_with_last_open((watch_object *)*referrer)) {
            log_finish(log_begin(0, sizeof(watch_event)), WATCH_LOOKUP);
            opened = false;
        }
        return symbol->st_value;
    }
    if (object_is_relocated((watch_object *)*referrer))
        slots_record();
    watch_call *call = (watch_call *)log_begin(*referrer, sizeof *call);
    if (call) {
        call->definer = *definer;
        call->symbol = index;
        call->value = symbol->st_value;
        log_finish(&call->event, WATCH_CALL);
    }
    return symbol->st_value;
}

EXPORTED unsigned la_objclose(uintptr_t *cookie)
{
    watch_object *object = (watch_object *)*cookie;
    if (!recording || ((const layout_head *)object)->real != *cookie)
        return 0;
    /* At exit ld.so holds every object open, and closes the program first. */
    if (object_body(object)->open_count) {
        if (object == heads[LM_ID_BASE]) {
            catch_up();
            log_finish(log_begin((uint64_t)KERNEL(getpid, 0), sizeof(watch_event)), WATCH_EXIT);
        }
        return 0;
    }
    log_reserve(0);
    slots_forget(object);
    record_global_scopes();
    log_finish(log_begin(*cookie, sizeof(watch_event)),
               object_is_relocated(object) ? WATCH_CLOSE : WATCH_ABANDON);
    for (size_t space = 0; space < LAYOUT_MOST_SPACES; space++)
        if (heads[space] == object)
            heads[space] = NULL;
    return 0;
}

/* NOLINTEND(readability-*-parameter*) */
