#include "job/trace/trace.h"

#include "base/text.h"

#include <string.h>

trace_object *trace_add_object(arena *memory, trace *seen)
{
    const bool full = seen->objects.count >= TRACE_MOST_OBJECTS;
    seen->gap = full ? WATCH_NO_ROOM : seen->gap;
    trace_object *object = full ? NULL : ARENA_NEW(memory, trace_object);
    if (!object || !VEC_PUSH(memory, &seen->objects, object))
        return NULL;
    object->number = seen->objects.count - 1;
    return object;
}

trace_step *trace_add_step(arena *memory, trace *seen, trace_step_kind kind, uint32_t space)
{
    const bool full = seen->steps.count >= TRACE_MOST_STEPS;
    seen->gap = full ? WATCH_NO_ROOM : seen->gap;
    trace_step *step = full ? NULL : ARENA_NEW(memory, trace_step);
    if (!step || !VEC_PUSH(memory, &seen->steps, step))
        return NULL;
    *step = (trace_step){.kind = kind, .space = space, .directory = seen->directory};
    return step;
}

const char *trace_setting(const string_vec *environment, const char *name)
{
    const size_t length = strlen(name);
    for (size_t i = environment->count; i-- > 0;)
        if (text_starts(environment->items[i], name) && environment->items[i][length] == '=')
            return environment->items[i] + length + 1;
    return NULL;
}

const char *trace_absolute(arena *memory, const char *directory, const char *path)
{
    if (path[0] == '/' || directory[0] != '/')
        return path;
    while (text_starts(path, "./"))
        path += 1 + strspn(path + 1, "/");
    return *path && !text_equal(path, ".") ? path_join(memory, directory, path) : directory;
}
