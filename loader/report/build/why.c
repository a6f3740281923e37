#include "report/build/why.h"

#include "ldso/search.h"
#include "rules/engine/search_steps.h"

#define SAY(...) text_format(search->memory, __VA_ARGS__)

static bool is_new(why_search *search, const char *key)
{
    return map_add_string(search->memory, &search->added, key);
}

/* "libmpi" and "libmpi.so" both mean libmpi.so.40. */
static bool answers_to(const char *file, const char *name)
{
    const char *rest = file && text_starts(file, name) ? file + strlen(name) : NULL;
    return rest && (!*rest || text_starts(rest, ".so") || (*rest == '.' && strstr(name, ".so")));
}

static bool is_wanted(const why_search *search, const ldso_world *world, const ldso_object *object)
{
    if (strchr(search->answer.name, '/'))
        return text_equal(ldso_real_path(world, object->path),
                          ldso_real_path(world, machine_operand(search->memory, &world->machine,
                                                                search->answer.name)));
    return answers_to(path_name(object->path), search->answer.name) ||
           answers_to(object->file->elf.soname, search->answer.name);
}

static string_vec chain_to(const why_search *search, const ldso_object *object)
{
    string_vec chain = {0};
    while (object && chain.count < LDSO_MOST_LIBRARIES) {
        const ldso_object *opener = map_get(&search->openers, &object, sizeof object);
        const char *name = process_name_of(object);
        if (!VEC_PUSH(search->memory, &chain, opener ? SAY("dlopen %s", name) : name))
            break;
        object = opener ? opener : object->loader;
    }
    for (size_t i = 0; i < chain.count / 2; i++) {
        const char *other = chain.items[chain.count - 1 - i];
        chain.items[chain.count - 1 - i] = chain.items[i];
        chain.items[i] = other;
    }
    return chain;
}

static void add_loser(why_search *search, why_library *library, const char *path, const char *cause)
{
    if (is_new(search, SAY("loser %p %s", (void *)library, path)))
        VEC_PUSH(search->memory, &library->losers, (why_loser){path, cause});
}

static void explain_search(why_search *search, why_library *library, const ldso_load *load,
                           const ldso_object *requester, const ldso_object *object)
{
    const ldso_steps steps = ldso_search_steps(load->space, requester, library->asked, true);
    VEC_EACH(step, &steps) {
        const char *route = search_route_name(search->memory, step->route);
        if (step->file == object->file)
            library->step = route;
        else if (step->outcome == LDSO_SHADOWED)
            add_loser(search, library, step->path, SAY("%s is searched later", route));
        else if (step->outcome == LDSO_SKIPPED)
            add_loser(search, library, step->path,
                      SAY("in %s, but it %s", route, step->file->defect.cause));
        else if (step->outcome == LDSO_PINNED_OUT)
            add_loser(search, library, step->path, SAY("in %s, but a pin skips it", route));
        else if (step->outcome == LDSO_CHOSEN)
            add_loser(search, library, step->path, SAY("a search made now finds it, by %s", route));
    }
}

static const char *name_asked_for(const ldso_object *object)
{
    VEC_EACH(edge, &object->loader->needs)
        if (edge->object == object)
            return edge->dependency->name;
    return NULL;
}

static bool is_preloaded(const ldso_object *object, const char *asked)
{
    VEC_EACH(needed, &object->loader->file->elf.dependencies)
        if (text_equal(needed->name, asked))
            return false;
    return true;
}

static why_library *library_at(const why_search *search, const ldso_object *object)
{
    return object ? map_get(&search->added, &object->file, sizeof object->file) : NULL;
}

static void add_library(why_search *search, const ldso_load *load, const ldso_object *object,
                        why_opening opening)
{
    why_library *library =
        library_at(search, object) ? NULL : ARENA_NEW(search->memory, why_library);
    if (!library || !VEC_PUSH(search->memory, &search->answer.libraries, library))
        return;
    map_put(search->memory, &search->added, &object->file, sizeof object->file, library);
    *library = (why_library){.path = object->path,
                             .asked = object->loader ? name_asked_for(object) : opening.asked,
                             .chain = chain_to(search, object)};
    if (object->loader && is_preloaded(object, library->asked))
        library->step = "LD_PRELOAD or /etc/ld.so.preload";
    else if (library->asked && !strchr(library->asked, '/'))
        explain_search(search, library, load, object->loader ? object->loader : opening.opener,
                       object);
    else if (library->asked)
        library->step = "its path, with no search";
    else if (opening.is_start)
        library->step = object == load->space->program ? "the command"
                        : object->file == load->space->world->loader
                            ? "the program's PT_INTERP"
                            : "the host, which opens it itself";
}

static void add_missing(why_search *search, const ldso_load *load, const ldso_fault *fault,
                        const ldso_object *requester)
{
    why_library *library = ARENA_NEW(search->memory, why_library);
    if (!library || !is_new(search, SAY("missing %s", fault->name)))
        return;
    const ldso_steps steps = ldso_search_steps(load->space, requester, fault->name, false);
    *library = (why_library){.asked = fault->name,
                             .chain = chain_to(search, requester),
                             .searched = search_steps_text(search->memory, &steps, requester)};
    VEC_PUSH(search->memory, &library->chain, fault->name);
    if (fault->kind == LDSO_BAD_FILE)
        add_loser(search, library, fault->path, SAY("it %s", fault->defect.cause));
    VEC_PUSH(search->memory, &search->answer.libraries, library);
}

static void add_definer(why_search *search, const ldso_object *object)
{
    const elf_object *elf = &object->file->elf;
    const elf_query oldest = {
        .name = search->answer.name, .hash = elf_name_hash(search->answer.name), .real_only = true};
    const Elf64_Sym *symbol = elf_lookup_name(elf, search->answer.name);
    symbol = symbol ? symbol : elf_lookup(elf, &oldest);
    if (!symbol || !is_new(search, SAY("definer %zu", object->file->number)))
        return;
    const elf_version *version = elf_symbol_version(elf, symbol);
    const char *kind = elf_symbol_is_code(symbol)                  ? "function"
                       : ELF64_ST_TYPE(symbol->st_info) == STT_TLS ? "thread-local"
                                                                   : "data";
    VEC_PUSH(search->memory, &search->answer.definers,
             (why_definer){object->path, kind, version ? version->name : NULL, symbol->st_size});
}

static void add_users(why_search *search, const ldso_object *object)
{
    VEC_EACH(edge, &object->needs) {
        why_library *library = library_at(search, edge->object);
        if (library && is_new(search, SAY("user %p %zu", (void *)library, object->file->number)))
            VEC_PUSH(search->memory, &library->users, process_name_of(object));
    }
}

static void add_objects(why_search *search, const ldso_load *load, const ldso_scope *objects,
                        why_opening opening)
{
    VEC_EACH(object, objects) {
        add_definer(search, *object);
        if (is_wanted(search, load->space->world, *object))
            add_library(search, load, *object, opening);
    }
}

void why_add_load(why_search *search, const ldso_load *load, why_opening opening)
{
    if (!search->answer.name)
        return;
    if (opening.opener && load->root && !load->root->resident)
        map_put(search->memory, &search->openers, &load->root, sizeof load->root,
                (void *)(uintptr_t)opening.opener);
    /* ld.so is there before the start. */
    if (opening.is_start)
        add_objects(search, load, &load->space->objects, opening);
    add_objects(search, load, &load->added, opening);
    VEC_EACH(object, &load->added)
        add_users(search, *object);
    VEC_EACH(fault, &load->faults) {
        why_library *library = library_at(search, fault->provider);
        if (fault->kind == LDSO_RIVAL && library)
            add_loser(search, library, fault->path,
                      SAY("%s would find it, but the name was taken by then",
                          process_name_of(fault->requester)));
        else if (!fault->provider &&
                 answers_to(path_name(fault->name), path_name(search->answer.name)))
            add_missing(search, load, fault, fault->requester ? fault->requester : opening.opener);
    }
}

static void add_landing(why_search *search, const ldso_object *referrer, const ldso_object *winner,
                        bool observed, const char *condition)
{
    const char *key =
        SAY("landing %d %s\n%s", observed, winner ? winner->path : "", condition ? condition : "");
    bool fresh;
    why_landing *landing =
        map_obtain(search->memory, &search->added, key, strlen(key), sizeof *landing, &fresh);
    if (fresh) {
        *landing = (why_landing){winner ? winner->path : NULL, observed, condition, {0}};
        VEC_PUSH(search->memory, &search->answer.landings, landing);
    }
    if (landing && is_new(search, SAY("%s\n%s", key, referrer->path)))
        VEC_PUSH(search->memory, &landing->referrers, referrer->path);
}

void why_add_binding(why_search *search, const ldso_binding *binding, bool observed)
{
    if (search->answer.name && text_equal(binding->query.name, search->answer.name))
        add_landing(search, binding->referrer, binding->landed.object, observed, NULL);
}

/* Adds where the reference lands if a sibling is loaded first, unless the host defines the name. */
static void add_other_orders(why_search *search, const process *model, const process_plugin *plugin,
                             const ldso_binding *alone)
{
    if (model->mode == MCALOAD_MODE_NAMESPACE ||
        ldso_find_global(model->host, &alone->query).object ||
        ldso_binds_to_itself(alone->referrer->file, alone->reference) ||
        (plugin->load->deepbind && alone->landed.object))
        return;
    map winners = {0};
    VEC_EACH(slot, &model->plugins) {
        const process_plugin *sibling = *slot;
        const ldso_scope *offered = model->mode == MCALOAD_MODE_GLOBAL && !sibling->stays_local
                                        ? &sibling->reach
                                        : &sibling->exposed;
        const ldso_object *winner =
            sibling == plugin ? NULL : ldso_find(offered, &alone->query).object;
        if (winner && !(alone->landed.object && winner->file == alone->landed.object->file) &&
            map_add(search->memory, &winners, &winner->file, sizeof winner->file))
            add_landing(search, alone->referrer, winner, false,
                        SAY("if %s is loaded first", sibling->name));
    }
}

static void predict_bindings(why_search *search, const process *model, const process_plugin *plugin,
                             const ldso_load *load)
{
    VEC_EACH(object, &load->added)
        VEC_EACH(reference, &(*object)->file->references) {
            if (!text_equal(reference->query.name, search->answer.name))
                continue;
            const ldso_binding binding =
                ldso_bind(load, *object, reference, reference->query.real_only);
            why_add_binding(search, &binding, false);
            if (plugin)
                add_other_orders(search, model, plugin, &binding);
        }
}

void why_add_predicted(why_search *search, process *model)
{
    if (!search->answer.name)
        return;
    const ldso_load host = {
        .space = model->host, .added = model->host->objects, .scope = model->host->objects};
    why_add_load(search, &host, (why_opening){.is_start = true});
    predict_bindings(search, model, NULL, &host);
    VEC_EACH(plugin, &model->plugins) {
        why_add_load(search, (*plugin)->load,
                     (why_opening){.asked = path_explicit(search->memory, (*plugin)->path)});
        if (process_can_load(*plugin))
            predict_bindings(search, model, *plugin, (*plugin)->load);
    }
}
