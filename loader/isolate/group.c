#include "isolate/group.h"

#include "isolate/dlmopen.h"

#include <stdatomic.h>

typedef struct group {
    arena memory; /* holds the group itself too */
    const char *name;
    dlmopen_namespace space;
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

/* Returns a handle in the group's namespace, which is another thread's if that was first. */
static void *publish(group *created)
{
    void *home;
    created->older = newest;
    while (!(home = find_from(created->older, created->name)))
        if (atomic_compare_exchange_weak(&newest, &created->older, created))
            return created->space.root;
    dlmopen_close(&created->space);
    arena_free(&created->memory);
    return home;
}

void *group_obtain(const live_view *view, const char *name, const char **failure)
{
    void *home = group_find(name);
    if (home)
        return home;
    arena memory = {0};
    group *created = ARENA_NEW(&memory, group);
    if (created)
        created->name = text_copy(&memory, name);
    view->memory->failed |= memory.failed;
    const dlmopen_request empty = {.shares = &(namespace_shares){0}};
    *failure = created && !memory.failed ? dlmopen_load(&memory, view, empty, &created->space)
                                         : "out of memory";
    if (*failure) {
        arena_free(&memory);
        return NULL;
    }
    created->memory = memory;
    return publish(created);
}

void group_list(arena *memory, string_vec *names)
{
    for (const group *each = newest; each; each = each->older)
        VEC_PUSH(memory, names, text_format(memory, "the group %s", each->name));
}
