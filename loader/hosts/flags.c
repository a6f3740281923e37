#include "hosts/flags.h"

#include "disasm/calls.h"
#include "hosts/preview.h"
#include "model/runtime.h"

#include <dlfcn.h>

static void add_value(flags_seen *seen, uint32_t value)
{
    if (value & RTLD_NOLOAD)
        return;
    *(value & RTLD_GLOBAL ? &seen->global : &seen->local) = true;
    *((value & RTLD_BINDING_MASK) == RTLD_LAZY ? &seen->lazy : &seen->now) = true;
    *(value & RTLD_DEEPBIND ? &seen->deep : &seen->shallow) = true;
}

static void add_object(arena *memory, flags_seen *seen, const ldso_object *object)
{
    if (runtime_is_c(&object->file->elf) || runtime_is_sanitizer(&object->file->elf))
        return;
    arena scratch = {0};
    const calls_result calls = calls_find(&scratch, &object->file->elf, CALLS_DLOPEN);
    bool opens = calls.gap != NULL;
    seen->unread |= opens;
    VEC_EACH(site, &calls.sites) {
        /* A fixed name is some library that the host uses if it is there. */
        if (site->string || site->null_string)
            continue;
        opens = true;
        seen->unread |= !site->constant;
        VEC_EACH(value, &site->values)
            add_value(seen, *value);
    }
    if (opens && !seen->opener)
        seen->opener = object;
    memory->failed |= scratch.failed;
    arena_free(&scratch);
}

static const char *wrapper_of(const ldso_object *object)
{
    const char *name = preview_opener_of(&object->file->elf);
    return text_equal(name, "dlopen") ? NULL : name;
}

bool flags_may_open_plugins(arena *memory, const ldso_object *object)
{
    flags_seen seen = {0};
    add_object(memory, &seen, object);
    return seen.opener || wrapper_of(object);
}

flags_seen flags_read(const process *model)
{
    enum {
        LEVELS = 3
    };
    flags_seen seen = {0};
    ldso_scope level = model->host_roots;
    map listed = {0};
    bool wrapped = false;
    for (int depth = 0; depth < LEVELS && !seen.opener; depth++) {
        ldso_scope next = {0};
        seen.indirect = depth && !wrapped;
        VEC_EACH(object, &level) {
            add_object(model->memory, &seen, *object);
            const char *wrapper = wrapper_of(*object);
            wrapped |= wrapper != NULL;
            VEC_EACH(edge, &(*object)->needs)
                if (edge->object &&
                    (!wrapper || elf_lookup_name(&edge->object->file->elf, wrapper)) &&
                    map_add(model->memory, &listed, &edge->object->file, sizeof edge->object->file))
                    VEC_PUSH(model->memory, &next, edge->object);
        }
        level = next;
    }
    return seen;
}
