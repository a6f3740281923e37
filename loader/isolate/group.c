#include "isolate/group.h"

#include "isolate/dlmopen.h"

#include <stdatomic.h>

typedef struct group {
    arena memory; /* holds the group itself too */
    const char *name;
    component_namespace space;
    struct group *older;
} group;

static _Atomic(group *) newest;

static void *find_from(const group *each, const char *name)
{
    while (each && !text_equal(each->name, name))
        each = each->older;
    return each ? each->space.root : NULL;
}

void *group_find(const char *name)
{
    return find_from(newest, name);
}

/* If another thread founds the group meanwhile, its namespace is the one. */
static void *publish(group *made)
{
    void *home;
    made->older = newest;
    while (!(home = find_from(made->older, made->name)))
        if (atomic_compare_exchange_weak(&newest, &made->older, made))
            return made->space.root;
    namespace_close(&made->space);
    arena_free(&made->memory);
    return home;
}

void *group_found(const live_view *view, const char *name, const char **failure)
{
    void *home = group_find(name);
    arena memory = {0};
    group *made = home ? NULL : ARENA_NEW(&memory, group);
    if (made)
        *made = (group){.name = text_copy(&memory, name)};
    view->memory->failed |= memory.failed;
    *failure = "out of memory";
    if (made && !memory.failed)
        *failure = namespace_open(
            &memory, view, (namespace_order){.shares = &(namespace_shares){0}}, &made->space);
    if (*failure) {
        arena_free(&memory);
        return home;
    }
    made->memory = memory;
    return publish(made);
}

size_t groups_list(text *names, size_t count)
{
    for (const group *each = newest; each; each = each->older)
        text_add(names, "%sthe group %s", count++ ? ", " : "", each->name);
    return count;
}
