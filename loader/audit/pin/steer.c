#include "audit/pin/steer.h"

#include "audit/kernel.h"

#include <dlfcn.h>
#include <stdatomic.h>

/* A loaded object with verbs. The list is read without ld.so's lock, so it only ever grows. */
typedef struct steered {
    _Atomic(audit_map *) object; /* NULL once it is closed; the item is then used again */
    _Atomic unsigned verbs;
    Lmid_t space;
    struct steered *next;
} steered;

static _Atomic(steered *) list;
static _Atomic bool exiting;
static const pin_set *pins;
static loader_calls real;

static steered *find(audit_map *object)
{
    steered *item = list;
    while (item && item->object != object)
        item = item->next;
    return item;
}

bool pin_steer_add(audit_map *object, Lmid_t space, unsigned verbs)
{
    steered *item = find(NULL);
    if (!item) {
        if (!(item = kernel_allocate(sizeof *item)))
            return false;
        item->next = list;
        list = item;
    }
    item->verbs = verbs;
    item->space = space;
    item->object = object;
    return true;
}

void pin_steer_remove(audit_map *object)
{
    steered *item = find(object);
    if (item)
        item->object = NULL;
}

void pin_steer_exit(void)
{
    exiting = true;
}

/* Returns the modes of the files that the name may lead to. */
static unsigned suggested_modes(const char *name)
{
    unsigned modes = 0;
    for (const pin_file *file = pins->files; name && file < pins->files + pins->file_count; file++)
        if ((file->verbs & PIN_MODES) && pin_file_is_suggested(file, name))
            modes |= file->verbs & PIN_MODES;
    return modes;
}

/* Which build a name leads to is known only once it is open. So the file is opened local, and then
 * made global if it is to be. ld.so refuses RTLD_GLOBAL in other namespaces. */
__attribute__((noinline)) static audit_map *open_in_two_steps(const char *name, int mode,
                                                              uintptr_t caller, Lmid_t space,
                                                              int count, char **arguments,
                                                              char **environment)
{
    audit_map *object =
        real.open(name, mode & ~RTLD_GLOBAL, caller, space, count, arguments, environment);
    const steered *item = object ? find(object) : NULL;
    const unsigned verbs = item && item->space == LM_ID_BASE ? item->verbs : 0;
    if (object && (verbs & PIN_MODES ? verbs & PIN_GLOBAL : (unsigned)mode & RTLD_GLOBAL) &&
        real.open(name, mode | RTLD_GLOBAL | RTLD_NOLOAD, caller, space, count, arguments,
                  environment))
        real.close(object);
    return object;
}

/* Both calls are tail calls, so that an unwinder in a constructor meets no frame of this library
 * unless a pin may apply. */
static audit_map *on_dlopen(const char *name, int mode, uintptr_t caller, Lmid_t space, int count,
                            char **arguments, char **environment)
{
    if (suggested_modes(name) & (mode & RTLD_GLOBAL ? PIN_LOCAL : PIN_GLOBAL))
        return open_in_two_steps(name, mode, caller, space, count, arguments, environment);
    return real.open(name, mode, caller, space, count, arguments, environment);
}

/* An object is kept only once it is initialised. Before, its dlopen holds it, and may still fail.
 */
static void on_dlclose(audit_map *closing)
{
    for (steered *item = list; item && !exiting; item = item->next) {
        audit_map *object = item->object;
        if (!object || !(item->verbs & PIN_KEEP) || !map_is_initialised(object))
            continue;
        real.open(object->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE, 0, item->space, 0, NULL,
                  NULL);
        item->verbs &= ~(unsigned)PIN_KEEP;
    }
    real.close(closing);
}

void pin_steer_start(const pin_set *set, loader_calls *calls)
{
    pins = set;
    real = *calls;
    if (set->verbs & PIN_MODES)
        calls->open = on_dlopen;
    if (set->verbs & PIN_KEEP)
        calls->close = on_dlclose;
}
