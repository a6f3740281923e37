#include "hosts/flags.h"

#include "disasm/calls.h"
#include "hosts/preview.h"
#include "model/runtime.h"

#include <dlfcn.h>

enum {
    MOST_LEVELS = 3 /* of libraries, counting the roots */
};

static void add_value(dlopen_flags *flags, uint32_t value)
{
    if (value & RTLD_NOLOAD)
        return;
    *(value & RTLD_GLOBAL ? &flags->global : &flags->local) = true;
    *((value & RTLD_BINDING_MASK) == RTLD_LAZY ? &flags->lazy : &flags->now) = true;
    *(value & RTLD_DEEPBIND ? &flags->deepbind : &flags->no_deepbind) = true;
}

static void add_calls(arena *memory, dlopen_flags *flags, const ldso_object *object)
{
    if (runtime_is_c(&object->file->elf) || runtime_is_sanitizer(&object->file->elf))
        return;
    arena scratch = {.is_brief = true};
    const calls_result calls = calls_find(&scratch, &object->file->elf, CALLS_DLOPEN);
    bool opens = calls.gap != NULL;
    flags->unknown |= opens;
    VEC_EACH(site, &calls.sites) {
        /* A constant name is an optional library of the host, and no plugin. */
        if (site->string || site->null_string)
            continue;
        opens = true;
        flags->unknown |= !site->constant;
        VEC_EACH(value, &site->values)
            add_value(flags, *value);
    }
    if (opens && !flags->opener)
        flags->opener = object;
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
    dlopen_flags flags = {0};
    if (wrapper_of(object))
        return true;
    add_calls(memory, &flags, object);
    return flags.opener != NULL;
}

dlopen_flags flags_read(const process *model)
{
    dlopen_flags flags = {0};
    ldso_scope level = model->host_roots;
    map listed = {0};
    bool wrapped = false;
    for (int depth = 0; depth < MOST_LEVELS && !flags.opener; depth++) {
        ldso_scope next = {0};
        flags.indirect = depth && !wrapped;
        VEC_EACH(object, &level) {
            add_calls(model->memory, &flags, *object);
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
    return flags;
}

void flags_apply(check_target *target)
{
    process *model = &target->files.model;
    if (target->request->mode || target->preset->mode || !model->host_roots.count)
        return;
    dlopen_flags flags = flags_read(model);
    /* If the host was assumed on weak evidence, its libraries' calls prove nothing. */
    if (flags.indirect && model->host_assumed && target->evidence != HOST_DEFINES_NAMES)
        flags = (dlopen_flags){0};
    const bool local = flags.local && !flags.global && !flags.unknown;
    target->opener = flags.opener && (local || flags.global) ? flags.opener->path : NULL;
    model->mode = local ? MCALOAD_MODE_LOCAL : MCALOAD_MODE_GLOBAL;
    /* A host that was named is held to the worst case, unless its code rules that out. */
    model->habits.mode_unknown = model->host_assumed && !local && (flags.local || !flags.global);
    /* A whole prefix has too many such hosts to warn of what each may not do. */
    if (model->prefix && model->habits.mode_unknown) {
        model->mode = MCALOAD_MODE_LOCAL;
        model->habits.some_global = true;
    }
    model->habits.lazy |= flags.lazy && !flags.now && !flags.unknown;
    model->habits.deepbind |= flags.deepbind && !flags.no_deepbind && !flags.unknown;
}
