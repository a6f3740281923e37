#include "audit/watch/lookups.h"

#include "audit/strings.h"
#include "audit/watch/log.h"

enum {
    MOST_EVENTS = 64,   /* between two loads; later lookups take the place of the oldest */
    ADDS_DEPENDENCY = 1 /* the flag that only a lookup in RTLD_DEFAULT has */
};

/* dlsym holds ld.so's lock, but the C library's own lookups do not. */
static loader_calls real;
static _Atomic(watch_lookup *) spare; /* the event of a lookup that proved to be of no interest */
static _Atomic(watch_lookup *) run[MOST_EVENTS];
static _Atomic size_t run_length, written = MOST_EVENTS;

void lookups_close_run(void)
{
    spare = NULL;
    for (size_t i = 0; i < run_length && i < MOST_EVENTS; i++)
        run[i] = NULL;
    run_length = 0;
}

size_t lookups_renew(void)
{
    lookups_close_run();
    const size_t count = atomic_exchange(&written, 0);
    return (count < MOST_EVENTS ? count : MOST_EVENTS) * sizeof(watch_lookup);
}

static watch_lookup *take_event(void)
{
    watch_lookup *event = atomic_exchange(&spare, NULL);
    if (event)
        return event;
    const size_t place = run_length++ % MOST_EVENTS;
    if (!run[place] && written++ < MOST_EVENTS)
        run[place] = (watch_lookup *)log_begin(0, sizeof *event);
    return run[place];
}

/* A lookup that fails does not return, so each is recorded as a miss until it has. */
static audit_map *on_lookup(const char *name, audit_map *asker, const Elf64_Sym **symbol,
                            const layout_scope *const *scopes, uintptr_t version, int class,
                            int flags, audit_map *after)
{
    const watch_scope scope = after                     ? WATCH_IN_NEXT
                              : flags & ADDS_DEPENDENCY ? WATCH_IN_DEFAULT
                                                        : WATCH_IN_HANDLE;
    watch_lookup *lookup =
        this_process->owns_slice && string_length(name) < WATCH_MOST_NAME ? take_event() : NULL;
    if (lookup) {
        log_finish(&lookup->event, WATCH_UNFINISHED);
        lookup->event.object = (uintptr_t)asker;
        lookup->definer = 0;
        lookup->scope = scope;
        string_write(lookup->name, name);
        log_finish(&lookup->event, WATCH_LOOKUP);
    }
    audit_map *definer = real.look_up(name, asker, symbol, scopes, version, class, flags, after);
    if (lookup && definer && definer != asker && scope == WATCH_IN_HANDLE && asker->l_prev) {
        lookup->definer = (uintptr_t)definer;
    } else if (lookup) {
        log_finish(&lookup->event, WATCH_UNFINISHED);
        spare = lookup;
    }
    return definer;
}

void lookups_start(loader_calls *calls)
{
    real = *calls;
    calls->look_up = on_lookup;
}
