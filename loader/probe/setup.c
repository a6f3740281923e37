#include "probe/setup.h"

#include "base/words.h"
#include "model/runtime.h"
#include "probe/inside.h"

/* Preloads, sanitizers and allocators must precede libc, which the stand-in's libraries do not. */
static bool must_come_first(const process *model, ldso_object *library)
{
    const elf_object *object = &library->file->elf;
    if (process_is_preloaded(model, library) || runtime_is_sanitizer(object))
        return true;
    const elf_query allocator = {.name = "malloc", .hash = elf_name_hash("malloc"), .newest = true};
    return !runtime_is_c(object) && ldso_find_global(model->host, &allocator).object == library;
}

/* The host program lends its DT_RPATH to every search, but the child is another program. So the
 * directories that were used go into LD_LIBRARY_PATH. */
static const char *library_path_for(const check_target *target)
{
    arena *memory = target->memory;
    const process *model = &target->files.model;
    string_vec path = {0};
    VEC_EACH(plugin, &model->plugins)
        VEC_EACH(object, &(*plugin)->load->added) {
            const ldso_route *route = &(*object)->route;
            if (route->kind != LDSO_BY_RPATH || route->owner != model->program)
                continue;
            const char *directory = path_directory(memory, (*object)->path);
            if (!is_among(directory, &path))
                VEC_PUSH(memory, &path, directory);
        }
    const char *given = model->world->library_path;
    if (path.count && given && *given)
        VEC_PUSH(memory, &path, given);
    return words_join(memory, &path, ":");
}

probe_setup probe_setup_of(check_target *target, double timeout)
{
    arena *memory = target->memory;
    const process *model = &target->files.model;
    probe_setup setup = {
        .target = target, .timeout = timeout, .library_path = library_path_for(target)};
    string_vec preloads = {0};
    VEC_EACH(slot, &model->host->global) {
        ldso_object *object = *slot;
        if (object == model->host->program || object->file->elf.program) {
            VEC_PUSH(memory, &setup.programs, object);
            continue;
        }
        VEC_PUSH(memory, &setup.libraries, object);
        if (must_come_first(model, object))
            VEC_PUSH(memory, &preloads, object->path);
    }
    setup.preloads = words_join(memory, &preloads, ":");
    return setup;
}

probe_file probe_file_of(const probe_setup *setup, process_plugin *plugin)
{
    return (probe_file){plugin, plugin->path,
                        setup->target->files.model.mode == MCALOAD_MODE_GLOBAL ||
                            ldso_scope_has(&plugin->exposed, plugin->load->root)};
}

typedef struct plan_builder {
    text plan;
    const probe_setup *setup;
    ldso_scope brought; /* by any of the files */
    map named;
} plan_builder;

static void add_item(text *plan, probe_item kind, const char *words)
{
    text_add(plan, "%c%s", kind, words);
    text_append(plan, "", 1);
}

/* Adds a name to the stand-in, unless it is thread-local: a stub can give that no address. */
static void add_name(plan_builder *builder, const char *name, const Elf64_Sym *symbol, bool called)
{
    if (ELF64_ST_TYPE(symbol->st_info) != STT_TLS &&
        map_add_string(builder->plan.memory, &builder->named, name))
        add_item(&builder->plan,
                 called || elf_symbol_is_code(symbol) ? ITEM_FUNCTION : ITEM_VARIABLE, name);
}

/* Adds the names that the object would not find without the program. A name that nothing defines is
 * added too: the rules report that, and the constructors can still be tried. */
static void add_needs(plan_builder *builder, const ldso_object *object, const ldso_scope *own)
{
    const elf_references *references = &object->file->references;
    for (size_t i = 0; i < references->count; i++) {
        const elf_reference *reference = &references->items[i];
        const elf_query *query = &reference->query;
        if (elf_symbol_is_weak(reference->symbol) || ldso_find(own, query).object ||
            ldso_find(&builder->setup->libraries, query).object)
            continue;
        const Elf64_Sym *defined = ldso_find(&builder->setup->programs, query).symbol;
        if (defined || !ldso_find(&builder->brought, query).object)
            add_name(builder, query->name, defined ? defined : reference->symbol,
                     reference->uses & ELF_USE_CALL);
    }
}

/* Adds the rest of a program's names, for the host's libraries, and for a constructor that finds
 * one by dlsym() or opens a library that needs it. A library's definition is better than a trap. */
static void add_exports(plan_builder *builder, const elf_object *program)
{
    for (size_t i = program->hash.first; i < program->hash.end; i++) {
        const Elf64_Sym *symbol = &program->symbols[i];
        if (!elf_symbol_is_offered(symbol) || symbol->st_shndx == SHN_UNDEF ||
            symbol->st_shndx == SHN_ABS)
            continue;
        const char *name = elf_symbol_name(program, symbol);
        const elf_query query = {.name = name, .hash = elf_name_hash(name), .newest = true};
        if (!ldso_find(&builder->setup->libraries, &query).object &&
            !ldso_find(&builder->brought, &query).object)
            add_name(builder, name, symbol, false);
    }
}

text probe_plan(arena *memory, const probe_setup *setup, const probe_files *files)
{
    plan_builder builder = {.plan = {.memory = memory}, .setup = setup};
    map files_seen = {0};
    VEC_EACH(file, files)
        VEC_EACH(object, &file->plugin->load->added)
            if (map_add(memory, &files_seen, &(*object)->file, sizeof(*object)->file))
                VEC_PUSH(memory, &builder.brought, *object);
    VEC_EACH(library, &setup->libraries)
        if (!runtime_is_loader(&(*library)->file->elf))
            add_item(&builder.plan, ITEM_HOST_LIBRARY, (*library)->path);
    VEC_EACH(file, files) {
        add_item(&builder.plan, file->global ? ITEM_GLOBAL_FILE : ITEM_LOCAL_FILE, file->path);
        VEC_EACH(object, &file->plugin->load->added)
            add_needs(&builder, *object, &file->plugin->load->scope);
    }
    VEC_EACH(program, &setup->programs)
        add_exports(&builder, &(*program)->file->elf);
    return builder.plan;
}
