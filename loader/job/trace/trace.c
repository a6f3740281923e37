#include "job/trace/trace.h"

trace_object *trace_add_object(arena *memory, trace *traced)
{
    const bool full = traced->objects.count >= TRACE_MOST_OBJECTS;
    traced->gap = full ? WATCH_NO_ROOM : traced->gap;
    trace_object *object = full ? NULL : ARENA_NEW(memory, trace_object);
    if (!object || !VEC_PUSH(memory, &traced->objects, object))
        return NULL;
    object->number = traced->objects.count - 1;
    return object;
}

trace_step *trace_add_step(arena *memory, trace *traced, trace_step_kind kind, uint32_t space)
{
    const bool full = traced->steps.count >= TRACE_MOST_STEPS;
    traced->gap = full ? WATCH_NO_ROOM : traced->gap;
    trace_step *step = full ? NULL : ARENA_NEW(memory, trace_step);
    if (!step || !VEC_PUSH(memory, &traced->steps, step))
        return NULL;
    *step = (trace_step){.kind = kind, .space = space, .directory = traced->directory};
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
