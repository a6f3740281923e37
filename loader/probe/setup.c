#include "probe/setup.h"

#include "model/runtime.h"
#include "probe/protocol.h"

/* These work only if they come before libc, which the stand-in's libraries do not. */
static bool must_come_first(const process *model, ldso_object *library)
{
    const elf_object *object = &library->file->elf;
    if (process_is_preloaded(model, library) || runtime_is_sanitizer(object))
        return true;
    const elf_query allocator = {.name = "malloc", .hash = elf_name_hash("malloc"), .newest = true};
    return !runtime_is_c(object) && ldso_find_global(model->host, &allocator).object == library;
}

/* The program lends its DT_RPATH to every search, and the child's program is another. */
static const char *library_path_for(const check_target *target)
{
    arena *memory = target->memory;
    const process *model = &target->files.model;
    text path = {.memory = memory};
    map seen = {0};
    VEC_EACH(plugin, &model->plugins)
        VEC_EACH(object, &(*plugin)->load->added) {
            const ldso_route *route = &(*object)->route;
            if (route->kind != LDSO_BY_RPATH || route->owner != model->program)
                continue;
            const char *directory = path_directory(memory, (*object)->path);
            if (map_add_string(memory, &seen, directory))
                text_add(&path, "%s%s", path.length ? ":" : "", directory);
        }
    const char *given = model->world->library_path;
    if (path.length && given && *given)
        text_add(&path, ":%s", given);
    return text_string(&path);
}

probe_setup probe_setup_of(check_target *target, double timeout)
{
    arena *memory = target->memory;
    const process *model = &target->files.model;
    probe_setup setup = {
        .target = target, .timeout = timeout, .library_path = library_path_for(target)};
    text preloads = {.memory = memory};
    VEC_EACH(slot, &model->host->global) {
        ldso_object *object = *slot;
        if (object == model->host->program || object->file->elf.program) {
            VEC_PUSH(memory, &setup.programs, object);
            continue;
        }
        VEC_PUSH(memory, &setup.libraries, object);
        if (must_come_first(model, object))
            text_add(&preloads, "%s%s", preloads.length ? ":" : "", object->path);
    }
    setup.preloads = text_string(&preloads);
    return setup;
}

probe_file probe_file_of(const probe_setup *setup, process_plugin *plugin)
{
    return (probe_file){plugin, plugin->path,
                        setup->target->files.model.mode == MCALOAD_MODE_GLOBAL ||
                            ldso_scope_has(&plugin->exposed, plugin->load->root)};
}

typedef struct draft {
    text plan;
    const probe_setup *setup;
    ldso_scope brought; /* by any of the files */
    map named;
} draft;

static void add_item(text *plan, probe_item kind, const char *words)
{
    text_add(plan, "%c%s", kind, words);
    text_append(plan, "", 1);
}

/* A thread-local variable has no address that a stub could give. */
static void add_name(draft *made, const char *name, const Elf64_Sym *symbol, bool called)
{
    if (ELF64_ST_TYPE(symbol->st_info) != STT_TLS &&
        map_add_string(made->plan.memory, &made->named, name))
        add_item(&made->plan, called || elf_symbol_is_code(symbol) ? ITEM_FUNCTION : ITEM_VARIABLE,
                 name);
}

/* What the object would not find without the program. A name that nothing defines is added too:
 * the rules report that, and the constructors can still be tried. */
static void add_needs(draft *made, const ldso_object *object, const ldso_scope *own)
{
    const elf_references *references = &object->file->references;
    for (size_t i = 0; i < references->count; i++) {
        const elf_reference *reference = &references->items[i];
        const elf_query *query = &reference->query;
        if (elf_symbol_is_weak(reference->symbol) || ldso_find(own, query).object ||
            ldso_find(&made->setup->libraries, query).object)
            continue;
        const Elf64_Sym *defined = ldso_find(&made->setup->programs, query).symbol;
        if (defined || !ldso_find(&made->brought, query).object)
            add_name(made, query->name, defined ? defined : reference->symbol,
                     reference->uses & ELF_USE_CALL);
    }
}

/* The rest of a program's names, for the host's libraries, and for a constructor that finds one by
 * dlsym() or opens a library that needs it. Where a library has the name too, that is better than a
 * trap. */
static void add_exports(draft *made, const elf_object *program)
{
    for (size_t i = program->hash.first; i < program->hash.end; i++) {
        const Elf64_Sym *symbol = &program->symbols[i];
        if (!elf_symbol_is_offered(symbol) || symbol->st_shndx == SHN_UNDEF ||
            symbol->st_shndx == SHN_ABS)
            continue;
        const char *name = elf_symbol_name(program, symbol);
        const elf_query query = {.name = name, .hash = elf_name_hash(name), .newest = true};
        if (!ldso_find(&made->setup->libraries, &query).object &&
            !ldso_find(&made->brought, &query).object)
            add_name(made, name, symbol, false);
    }
}

text probe_plan(arena *memory, const probe_setup *setup, const probe_files *files)
{
    draft made = {.plan = {.memory = memory}, .setup = setup};
    map seen = {0};
    VEC_EACH(file, files)
        VEC_EACH(object, &file->plugin->load->added)
            if (map_add(memory, &seen, &(*object)->file, sizeof(*object)->file))
                VEC_PUSH(memory, &made.brought, *object);
    VEC_EACH(library, &setup->libraries)
        if (!runtime_is_loader(&(*library)->file->elf))
            add_item(&made.plan, ITEM_HOST_LIBRARY, (*library)->path);
    VEC_EACH(file, files) {
        add_item(&made.plan, file->global ? ITEM_GLOBAL_FILE : ITEM_LOCAL_FILE, file->path);
        VEC_EACH(object, &file->plugin->load->added)
            add_needs(&made, *object, &file->plugin->load->scope);
    }
    VEC_EACH(program, &setup->programs)
        add_exports(&made, &(*program)->file->elf);
    return made.plan;
}
