#include "isolate/sharing.h"

#include "model/runtime.h"
#include "rules/engine/pass.h"
#include "rules/evidence/harmless.h"
#include "rules/evidence/interposition.h"
#include "rules/table.h"

PRINTF_LIKE(3, 4)
static void add_error(arena *memory, load_findings *found, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *line = text_vformat(memory, format, arguments);
    va_end(arguments);
    VEC_PUSH(memory, found,
             (load_finding){.rule = rules_for_event(EVENT_SHARING_BROKEN),
                            .weight = WEIGHT_ERROR,
                            .text = line,
                            .key = line});
}

plain_dlopen sharing_model_plain(ldso_load *load, const load_findings *found)
{
    plain_dlopen plain = {load->space->world->memory, load, found, {0}};
    const ldso_bindings bindings = load->broken ? (ldso_bindings){0} : ldso_relocate(load);
    VEC_EACH(binding, &bindings)
        map_put(plain.memory, &plain.landings, &binding->reference, sizeof binding->reference,
                binding);
    return plain;
}

/* Returns where the reference lands under a plain dlopen. A second copy of a loaded file has no
 * references there, and only the global scope can have bound the first copy differently. */
static ldso_definition find_plain_landing(const plain_dlopen *plain, const ldso_binding *binding)
{
    const ldso_binding *plain_binding =
        map_get(&plain->landings, &binding->reference, sizeof binding->reference);
    return plain_binding ? plain_binding->landed
                         : ldso_find_global(plain->load->space, &binding->query);
}

/* Returns whether the object of a load stands for one of the main namespace. */
static bool is_in_main(const process *model, const ldso_object *object)
{
    return object->resident && map_get(&model->host->by_file, &object->file, sizeof object->file);
}

static bool is_private_runtime(const process *model, const ldso_object *object)
{
    return model->mode == MCALOAD_MODE_NAMESPACE && runtime_is_cxx(&object->file->elf) &&
           !is_in_main(model, object);
}

/* The proxy of a global library gives each name the address that it has in the global scope. */
static bool is_proxied_alike(const plain_dlopen *plain, const process *model,
                             ldso_definition before, ldso_definition after)
{
    return model->mode == MCALOAD_MODE_NAMESPACE && is_in_main(model, after.object) &&
           ldso_is_global(plain->load->space, before.object) &&
           (runtime_is_c(&after.object->file->elf) || ldso_is_global(model->host, after.object));
}

static bool is_state(ldso_definition definition)
{
    return evidence_is_variable(definition) || ELF64_ST_TYPE(definition.symbol->st_info) == STT_TLS;
}

/* Inline functions, vtables and type information have no state, and no identity that counts. */
static bool are_interchangeable(const char *name, ldso_definition a, ldso_definition b)
{
    if (!harmless_is_vague_linkage(name, a.symbol, b.symbol) || evidence_is_allocation(name) ||
        is_state(a))
        return false;
    return elf_symbol_is_code(a.symbol) || text_starts(name, "_ZT") ||
           harmless_is_standard_cxx(name);
}

static bool may_move(const plain_dlopen *plain, const process *model, const ldso_binding *binding,
                     ldso_definition before)
{
    const char *name = binding->query.name;
    const ldso_definition after = binding->landed;
    if (!after.object)
        return false;
    /* One table serves all unique objects of a namespace, whichever definition it holds. */
    const bool both_unique =
        elf_symbol_is_unique(before.symbol) && elf_symbol_is_unique(after.symbol);
    return ldso_files_alike(after.object->file, before.object->file) || both_unique ||
           is_proxied_alike(plain, model, before, after) ||
           are_interchangeable(name, before, after) ||
           harmless_is_linker_made(name, before.symbol) ||
           is_private_runtime(model, after.object) ||
           load_findings_allow_move(plain->memory, plain->found, binding, before.object);
}

void sharing_check_bindings(const plain_dlopen *plain, process *model, ldso_load *load,
                            load_findings *found)
{
    const ldso_bindings bindings = load->broken ? (ldso_bindings){0} : ldso_relocate(load);
    VEC_EACH(binding, &bindings) {
        const char *name = binding->query.name;
        const ldso_definition before = find_plain_landing(plain, binding);
        if (!before.object || ldso_is_fatal(binding) ||
            is_private_runtime(model, binding->referrer) ||
            may_move(plain, model, binding, before) ||
            (model->mode == MCALOAD_MODE_NAMESPACE &&
             namespace_leaves_to_sanitizer(model, binding, before)))
            continue;
        add_error(plain->memory, found, "%s would no longer share %s with %s",
                  process_name_of(binding->referrer), name, process_name_of(before.object));
        if (!plain->memory->failed)
            found->items[found->count - 1].referrer = binding->referrer;
        return;
    }
}

static bool has_state(process *model, const ldso_object *object)
{
    rules_pass pass = rules_begin(model);
    const bool stateless = evidence_shows_no_state(&pass, object->file);
    evidence_close(&pass);
    return !stateless;
}

/* ld.so gives a unique object to every file of the main namespace that has it, now or later. */
static const char *find_singleton(ldso_object *object, bool own_runtime)
{
    VEC_EACH(reference, &object->file->references)
        if (elf_symbol_is_unique(reference->symbol) &&
            is_state((ldso_definition){object, reference->symbol}) &&
            !(own_runtime && harmless_is_standard_cxx(reference->query.name)))
            return reference->query.name;
    return NULL;
}

/* Returns an imported loader function that would see only the namespace, or NULL. An unwinder that
 * can call _dl_find_object does not depend on dl_iterate_phdr. */
static const char *find_loader_call(const elf_object *elf)
{
    static const char *const calls[] = {"dlopen", "dlmopen", "dlsym", "dlvsym"};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (elf_imports(elf, calls[i]))
            return calls[i];
    return elf_imports(elf, "dl_iterate_phdr") && !elf_imports(elf, "_dl_find_object")
               ? "dl_iterate_phdr"
               : NULL;
}

static void check_file(const plain_dlopen *plain, process *model, ldso_object *object,
                       bool own_runtime, load_findings *found)
{
    const char *name = process_name_of(object);
    const char *singleton = find_singleton(object, own_runtime);
    const char *call = find_loader_call(&object->file->elf);
    if (!ldso_scope_member(&plain->load->added, object->file) && has_state(model, object))
        add_error(plain->memory, found,
                  "%s is loaded already, and a second copy would have none of its state", name);
    else if (singleton)
        add_error(plain->memory, found, "%s would keep the unique object %s from other files", name,
                  singleton);
    else if (call)
        add_error(plain->memory, found,
                  "%s calls %s, which there does not see the rest of the process", name, call);
}

/* Returns a file that may catch an exception from the namespace or cancel a thread in it, or
 * NULL. */
static const ldso_object *find_unwinder(const process *model)
{
    if (model->program && runtime_has_cxx_linked_in(&model->program->file->elf))
        return model->program;
    VEC_EACH(object, &model->host->objects) {
        const elf_object *elf = &(*object)->file->elf;
        if (runtime_is_cxx_library(elf) || (!runtime_is_c(elf) && !runtime_is_sanitizer(elf) &&
                                            elf_imports(elf, "pthread_cancel")))
            return *object;
    }
    return NULL;
}

void sharing_check_namespace(const plain_dlopen *plain, process *model, ldso_load *load,
                             load_findings *found)
{
    const ldso_object *runtime = NULL;
    VEC_EACH(object, &load->scope)
        if (is_private_runtime(model, *object) && runtime_is_cxx_library(&(*object)->file->elf))
            runtime = *object;
    const ldso_object *unwinder = runtime ? find_unwinder(model) : NULL;
    if (unwinder)
        add_error(plain->memory, found,
                  "it would need a %s of its own, which cannot unwind a stack together with %s",
                  process_name_of(runtime), process_name_of(unwinder));
    VEC_EACH(object, &load->added)
        if (!is_private_runtime(model, *object))
            check_file(plain, model, *object, runtime != NULL, found);
    sharing_check_bindings(plain, model, load, found);
}

void sharing_add_held(arena *memory, const ldso_object *file, const load_entry *holder,
                      load_findings *found)
{
    add_error(memory, found,
              "%s is in the namespace of %s, and a second copy would have none of its state",
              process_name_of(file), path_name(holder->path));
}

/* The root always counts: a plugin that is asked for twice is one file, with or without state. */
file_identities sharing_list_stateful(process *model, const ldso_load *load)
{
    file_identities files = {0};
    VEC_EACH(object, &load->added) {
        const ldso_file *file = (*object)->file;
        if (!runtime_is_cxx(&file->elf) && (*object == load->root || has_state(model, *object)))
            VEC_PUSH(model->memory, &files,
                     (file_identity){file->source.device, file->source.inode});
    }
    return files;
}

/* Only _dl_find_object finds the frames of every namespace. libc++ tells types apart by the address
 * of their information, of which a namespace may have copies. */
bool sharing_allows_cxx_runtime(const ldso_scope *files)
{
    bool any = false;
    VEC_EACH(object, files) {
        const elf_object *elf = &(*object)->file->elf;
        if (!runtime_is_cxx(elf))
            continue;
        if (!text_starts(elf->soname, "libstdc++") && !elf_imports(elf, "_dl_find_object"))
            return false;
        any = true;
    }
    return any;
}
