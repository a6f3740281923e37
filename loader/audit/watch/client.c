/* The recorder, libmcaload-watch.so: the events that it writes at each of ld.so's hooks. */
#include "audit/client.h"

#include "audit/kernel.h"
#include "audit/start.h"
#include "audit/watch/loading_variables.h"
#include "audit/watch/lookups.h"
#include "audit/watch/rank_variables.h"
#include "audit/watch/snapshot.h"
#include "audit/watch/surroundings.h"

#include <linux/limits.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum {
    MOST_UNRECORDED = 4096
};

/* A global scope as the recording has it: how many members, and the last of them. */
typedef struct known_scope {
    size_t count;
    uint64_t last;
} known_scope;

static const char *const recorded_settings[] = {WATCH_LOADING_VARIABLES, WATCH_RANK_VARIABLES,
                                                "MPI_LOCALNRANKS", WATCH_IMAGE_VARIABLE};

static char running[PATH_MAX]; /* the path of the program */
static struct stat first_root;
static const volatile layout_lock *loader_lock; /* NULL if it was not found */
static _Atomic uint32_t open_depth; /* of the innermost dlopen that is not known to have returned */

/* What follows is guarded by ld.so's lock. */
static audit_map *heads[LAYOUT_MOST_SPACES];
static known_scope globals[LAYOUT_MOST_SPACES];

/* Objects that a fork has closed before it had a slice to record that in. */
static audit_map *unrecorded[MOST_UNRECORDED];
static size_t unrecorded_count;

/* A confined process is taken to be where it last was. */
static const char *working_directory(void)
{
    static char directory[PATH_MAX];
    if (audit_confinement_now() == AUDIT_FREE && KERNEL(getcwd, directory, sizeof directory) <= 0)
        directory[0] = '\0';
    return directory;
}

static uint64_t time_now(void)
{
    struct timespec now = {0};
    if (audit_confinement_now() == AUDIT_FREE)
        KERNEL(clock_gettime, CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static bool is_recorded(const char *setting)
{
    for (size_t i = 0; i < sizeof recorded_settings / sizeof *recorded_settings; i++) {
        const char *rest = string_after(setting, recorded_settings[i]);
        if (rest && *rest == '=')
            return true;
    }
    for (; *setting && *setting != '='; setting++)
        if (string_after(setting, WATCH_MCA_MARK))
            return true;
    return false;
}

static void record_program(void)
{
    KERNEL(readlinkat, AT_FDCWD, "/proc/self/exe", running, sizeof running - 1);
    /* If ld.so itself was the command, it has put the program's name first. */
    const char *named = at_start->loader_is_command ? at_start->arguments[0] : NULL;
    const char *executed = (const char *)start_value(AT_EXECFN);
    log_finish(log_begin_text(time_now(), sizeof(watch_event), named ? named : running,
                              working_directory()),
               WATCH_PROGRAM);
    if (executed)
        log_finish(log_begin_text(0, sizeof(watch_event), executed, ""), WATCH_EXECUTED);
    for (char *const *setting = at_start->environment; *setting; setting++) {
        if (!is_recorded(*setting))
            continue;
        log_reserve(string_length(*setting));
        log_finish(log_begin_text(0, sizeof(watch_event), *setting, ""), WATCH_SETTING);
    }
}

/* RTLD_GLOBAL takes effect after the last call about a dlopen, so it is noticed at the next. What
 * dlclose takes out of a scope follows from its own events. A scope grows only at its end, so it is
 * listed whole only at first, or if a member has left unnoticed. */
static void record_global_scopes(void)
{
    for (size_t space = 0; space < LAYOUT_MOST_SPACES && this_process->owns_slice; space++) {
        const layout_scope *scope = heads[space] ? &map_body(heads[space])->closure : NULL;
        if (!scope || !scope->members)
            continue;
        const size_t count = scope->count;
        const uint64_t *members = (const uint64_t *)scope->members;
        const known_scope known = globals[space];
        globals[space] = (known_scope){count, count ? members[count - 1] : 0};
        if (count <= known.count)
            continue;
        const size_t from = known.count && members[known.count - 1] == known.last ? known.count : 0;
        watch_event *event =
            log_begin((uintptr_t)heads[space], sizeof *event + (count - from) * sizeof *members);
        for (size_t i = from; event && i < count; i++)
            ((uint64_t *)(event + 1))[i - from] = members[i];
        log_finish(event, from ? WATCH_JOINED : WATCH_GLOBAL);
    }
}

static void catch_up(void)
{
    snapshot_take();
    record_global_scopes();
}

static bool has_same_root(void)
{
    struct stat root = {0};
    KERNEL(newfstatat, AT_FDCWD, "/", &root);
    return root.st_dev == first_root.st_dev && root.st_ino == first_root.st_ino;
}

/* Stops recording under another root, where the names of files would mislead mcaload. */
static void check_root(void)
{
    const audit_confinement confinement = audit_confinement_now();
    if (confinement == AUDIT_CUT_OFF || (confinement == AUDIT_FREE && !has_same_root()))
        log_give_up(WATCH_CUT_OFF);
}

/* Reserves room for an event of a load, and first records what is outstanding. */
static void make_room(size_t bytes)
{
    if (log_reserve(bytes + lookups_renew())) {
        if (unrecorded_count > MOST_UNRECORDED)
            log_give_up(WATCH_NO_ROOM);
        for (size_t i = 0; i < unrecorded_count && i < MOST_UNRECORDED; i++)
            log_close((uintptr_t)unrecorded[i], WATCH_CLOSE);
        unrecorded_count = 0;
        memset(globals, 0, sizeof globals);
    }
    catch_up();
}

static void record_mounts(void)
{
    const size_t size = audit_confinement_now() == AUDIT_FREE ? surroundings_look() : 0;
    if (!size)
        return;
    make_room(size);
    surroundings_record_mounts(size);
}

static uint32_t lock_depth(void)
{
    return loader_lock ? loader_lock->depth : 0;
}

/* No hook marks the return of a dlopen, but a later one finds that it no longer holds ld.so's lock.
 * `own` is 1 in a hook of a call that has taken the lock itself. */
static void record_returns(uint32_t own)
{
    const uint32_t depth = lock_depth(), outer = depth > own ? depth - own : 0;
    if (outer >= open_depth)
        return;
    open_depth = outer;
    log_finish(log_begin(outer, sizeof(watch_event)), WATCH_RETURN);
}

static void record_file(watch_open *open, const char *name)
{
    static struct stat facts;
    if (audit_confinement_now() != AUDIT_FREE || (!*name && at_start->loader_is_command) ||
        KERNEL(newfstatat, AT_FDCWD, *name ? name : "/proc/self/exe", &facts) != 0)
        return;
    open->size = (uint64_t)facts.st_size;
    open->time = (uint64_t)facts.st_mtim.tv_sec * 1000000000 + (uint64_t)facts.st_mtim.tv_nsec;
}

static void record_open(audit_map *object, uint32_t space)
{
    const char *name = object->l_name;
    watch_open *open = (watch_open *)log_begin_text((uintptr_t)object, sizeof *open, name,
                                                    *name == '/' ? "" : working_directory());
    if (!open)
        return;
    record_file(open, name);
    open->base = object->l_addr;
    open->loader = map_body(object)->loader;
    open->space = space;
    open->depth = lock_depth();
    open->deepbind = map_is_deepbound(object, heads[space]);
    const note_contents id = map_find_note(object, NT_GNU_BUILD_ID);
    open->build_id_size = (uint32_t)(id.size < WATCH_MOST_BUILD_ID ? id.size : WATCH_MOST_BUILD_ID);
    for (size_t i = 0; i < open->build_id_size; i++)
        open->build_id[i] = id.bytes[i];
    log_finish(&open->event, WATCH_OPEN);
}

static bool on_start(void)
{
    const char *address = start_variable(WATCH_VARIABLE);
    if (!address || !log_open(address))
        return false;
    KERNEL(newfstatat, AT_FDCWD, "/", &first_root);
    record_program();
    record_mounts();
    return true;
}

static void on_ready(const loader_state *loader)
{
    loader_lock = loader->lock;
    surroundings_prepare_apptainer(running);
    if (loader->calls)
        lookups_start(loader->calls);
}

static const char *on_search(audit_map *asker, const char *name, unsigned step)
{
    if (step != LA_SER_ORIG)
        return name;
    const bool by_dlopen = map_is_relocated(asker);
    if (by_dlopen) {
        check_root();
        record_returns(1);
        open_depth = lock_depth();
        record_mounts();
    }
    make_room(string_length(name));
    watch_request *request = (watch_request *)log_begin_text(
        (uintptr_t)asker, sizeof *request, name, *name == '/' ? "" : working_directory());
    if (request) {
        request->by_dlopen = by_dlopen;
        request->depth = lock_depth();
        request->time = by_dlopen ? time_now() : 0;
        log_finish(&request->event, WATCH_REQUEST);
    }
    return name;
}

static void on_open(audit_map *object, Lmid_t space)
{
    if (space >= LAYOUT_MOST_SPACES)
        return;
    if (!object->l_prev) {
        heads[space] = object;
        globals[space].count = 0;
    }
    if (!heads[space])
        return;
    if (audit_is_running() && !map_body(object)->loader) {
        check_root();
        open_depth = lock_depth();
    }
    make_room(snapshot_room(object) + sizeof(watch_event) + sizeof(uint64_t));
    record_open(object, (uint32_t)space);
    snapshot_add(object);
    if (surroundings_are_apart() && *object->l_name && audit_confinement_now() == AUDIT_FREE)
        surroundings_record_path((uintptr_t)object, object->l_name);
}

static void on_loaded(void)
{
    log_finish(log_begin(0, sizeof(watch_event)), WATCH_LOADED);
    catch_up();
}

static void on_close(audit_map *object)
{
    record_returns(1);
    lookups_close_run();
    snapshot_remove(object);
    record_global_scopes();
    log_close((uintptr_t)object, map_is_relocated(object) ? WATCH_CLOSE : WATCH_ABANDON);
    if (!this_process->owns_slice && unrecorded_count++ < MOST_UNRECORDED)
        unrecorded[unrecorded_count - 1] = object;
    for (size_t space = 0; space < LAYOUT_MOST_SPACES; space++)
        if (heads[space] == object)
            heads[space] = NULL;
}

static void on_exit_call(void)
{
    catch_up();
    record_returns(0);
    log_exit();
}

static void on_bind(audit_map *referrer, audit_map *definer, unsigned symbol, uintptr_t value)
{
    if (map_is_relocated(referrer))
        snapshot_take();
    record_returns(0);
    log_call((uintptr_t)referrer, (uintptr_t)definer, symbol, value);
}

static void on_look_up(void)
{
    catch_up();
    record_returns(1);
}

static void on_depart(audit_departure cause)
{
    static const watch_gap gaps[] = {[AUDIT_NO_STATIC_TLS] = WATCH_NO_STATIC_TLS,
                                     [AUDIT_UNFIT_LOADER] = WATCH_UNFIT_LOADER,
                                     [AUDIT_OLD_DLMOPEN] = WATCH_OLD_DLMOPEN};
    log_give_up(gaps[cause]);
}

const audit_hooks audit_client = {.start = on_start,
                                  .ready = on_ready,
                                  .search = on_search,
                                  .open = on_open,
                                  .loaded = on_loaded,
                                  .depart = on_depart,
                                  .close = on_close,
                                  .closed = catch_up,
                                  .exit = on_exit_call,
                                  .bind = on_bind,
                                  .look_up = on_look_up,
                                  .is_apart = surroundings_are_apart,
                                  .shed = log_shed};
