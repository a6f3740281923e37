/* What one real process did, in order, and how it ended. The rules that look for the cause of a
 * failure read this. A "step" counts the process's loads, closes and lookups. */
#ifndef MODEL_HISTORY_H
#define MODEL_HISTORY_H

#include "audit/watch/wire.h"
#include "ldso/space.h"
#include "model/runtime.h"

typedef struct history_object {
    ldso_object *object;
    const ldso_load *load;
    bool is_opened;            /* it is the root of a dlopen */
    bool was_global;           /* at any time */
    const ldso_object *opener; /* of its load, and the name that was asked for; NULL if not seen */
    const char *asked;
    size_t loaded_at, closed_at;    /* steps; the latter is 0 if it was never unloaded */
    const ldso_object *closed_with; /* the first object that the same dlclose unloaded */
} history_object;

/* A dlsym that found nothing, or that a dependency of its handle answered. */
typedef struct history_lookup {
    const char *name;
    watch_scope scope;
    const history_object *asker;   /* the handle's object, or else the caller */
    const history_object *definer; /* NULL if it found nothing */
    size_t step;
} history_lookup;

typedef struct history_binding {
    ldso_object *referrer;
    const elf_reference *reference;
    ldso_definition landed;
    bool uncalled; /* a lazy call that was never made */
} history_binding;

typedef VEC(history_binding) history_bindings;

typedef enum history_stall_kind {
    STALL_NONE,
    STALL_START, /* in the constructors of the program's own libraries */
    STALL_DLOPEN,
    STALL_DLCLOSE
} history_stall_kind;

/* A call of ld.so that the process was still inside when it was last seen. */
typedef struct history_stall {
    history_stall_kind kind;
    const ldso_object *root;    /* the program, if it was not even mapped yet */
    const char *asked;          /* the name that dlopen was given, or NULL */
    const ldso_object *running; /* whose constructor was started last; NULL if none was */
    long long milliseconds;     /* for which it was seen there; 0 in a core file */
} history_stall;

typedef struct process_history {
    VEC(history_object) objects; /* in load order */
    VEC(history_lookup) lookups;
    history_bindings bindings; /* none if the job succeeded */
    size_t last_load; /* the step of the last load that succeeded, apart from the C library's own */
    /* If it crashed or was cut short: the last step after which it still bound many lazy calls. */
    size_t last_work;
    const string_vec *environment;
    bool succeeded; /* the job did, so nothing needs a cause */
    bool crashed; /* the job died of a bad address or instruction, and this process did not exit */
    bool cut_short; /* the job failed, and this process ended by _exit or abort, as a crash handler
                       does */
    uint64_t
        unmapped_at; /* the address at which a core's process died, if nothing is there; else 0 */
    history_stall stall;
} process_history;

/* Returns NULL for an object of a load that failed, and for one that was never loaded. */
static inline const history_object *history_find(const process_history *history,
                                                 const ldso_object *object)
{
    VEC_EACH(item, &history->objects)
        if (item->object == object)
            return item;
    return NULL;
}

/* Whether libc opened the object's load for itself, as it does for names and character sets. */
static inline bool history_is_libcs(const history_object *item)
{
    return item->opener && runtime_is_libc(&item->opener->file->elf);
}

static inline bool history_is_loaded_at(const history_object *item, size_t step)
{
    return item->loaded_at <= step && (!item->closed_at || item->closed_at > step);
}

#endif
