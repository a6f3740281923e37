#include "report/why.h"

#include "ldso/search.h"
#include "rules/engine/search_steps.h"

#include <string.h>

#define SAY(...) text_format(answer->memory, __VA_ARGS__)

static bool is_new(why_answer *answer, const char *key)
{
    return map_add(answer->memory, &answer->known, key, strlen(key));
}

/* "libmpi" and "libmpi.so" both mean libmpi.so.40. */
static bool answers_to(const char *file, const char *name)
{
    const char *rest = file && text_starts(file, name) ? file + strlen(name) : NULL;
    return rest && (!*rest || text_starts(rest, ".so") || (*rest == '.' && strstr(name, ".so")));
}

static bool is_wanted(const why_answer *answer, const ldso_world *world, const ldso_object *object)
{
    if (strchr(answer->name, '/'))
        return text_equal(
            ldso_real_path(world, object->path),
            ldso_real_path(world, machine_operand(answer->memory, &world->machine, answer->name)));
    return answers_to(path_name(object->path), answer->name) ||
           answers_to(object->file->elf.soname, answer->name);
}

static string_vec chain_to(const why_answer *answer, const ldso_object *object)
{
    string_vec chain = {0};
    while (object && chain.count < LDSO_MOST_LIBRARIES) {
        const ldso_object *opener = map_get(&answer->openers, &object, sizeof object);
        const char *name = process_name_of(object);
        if (!VEC_PUSH(answer->memory, &chain, opener ? SAY("dlopen %s", name) : name))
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

static void add_loser(why_answer *answer, why_library *library, const char *path, const char *cause)
{
    if (is_new(answer, SAY("loser %p %s", (void *)library, path)))
        VEC_PUSH(answer->memory, &library->losers, (why_loser){path, cause});
}

static void explain_search(why_answer *answer, why_library *library, const ldso_load *load,
                           const ldso_object *requester, const ldso_object *object)
{
    const ldso_steps steps = ldso_search_steps(load->space, requester, library->asked, true);
    VEC_EACH(step, &steps) {
        const char *route = search_route_name(answer->memory, step->route);
        if (step->file == object->file)
            library->step = route;
        else if (step->outcome == LDSO_SHADOWED)
            add_loser(answer, library, step->path, SAY("%s is searched later", route));
        else if (step->outcome == LDSO_SKIPPED)
            add_loser(answer, library, step->path,
                      SAY("in %s, but it %s", route, step->file->defect.cause));
        else if (step->outcome == LDSO_CHOSEN)
            add_loser(answer, library, step->path, SAY("a search made now finds it, by %s", route));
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

static why_library *library_at(const why_answer *answer, const ldso_object *object)
{
    return object ? map_get(&answer->known, &object->file, sizeof object->file) : NULL;
}

static void add_library(why_answer *answer, const ldso_load *load, const ldso_object *object,
                        why_opening opening)
{
    why_library *library =
        library_at(answer, object) ? NULL : ARENA_NEW(answer->memory, why_library);
    if (!library || !VEC_PUSH(answer->memory, &answer->libraries, library))
        return;
    map_put(answer->memory, &answer->known, &object->file, sizeof object->file, library);
    *library = (why_library){.path = object->path,
                             .asked = object->loader ? name_asked_for(object) : opening.asked,
                             .chain = chain_to(answer, object)};
    if (object->loader && is_preloaded(object, library->asked))
        library->step = "LD_PRELOAD or /etc/ld.so.preload";
    else if (library->asked && !strchr(library->asked, '/'))
        explain_search(answer, library, load, object->loader ? object->loader : opening.opener,
                       object);
    else if (library->asked)
        library->step = "its path, with no search";
    else if (opening.is_start)
        library->step = object == load->space->program ? "the command"
                        : object->file == load->space->world->loader
                            ? "the program's PT_INTERP"
                            : "the host, which opens it itself";
}

static void add_missing(why_answer *answer, const ldso_load *load, const ldso_fault *fault,
                        const ldso_object *requester)
{
    why_library *library = ARENA_NEW(answer->memory, why_library);
    if (!library || !is_new(answer, SAY("missing %s", fault->name)))
        return;
    const ldso_steps steps = ldso_search_steps(load->space, requester, fault->name, false);
    *library = (why_library){.asked = fault->name,
                             .chain = chain_to(answer, requester),
                             .searched = search_steps_tell(answer->memory, &steps, requester)};
    VEC_PUSH(answer->memory, &library->chain, fault->name);
    if (fault->kind == LDSO_BAD_FILE)
        add_loser(answer, library, fault->path, SAY("it %s", fault->defect.cause));
    VEC_PUSH(answer->memory, &answer->libraries, library);
}

static void add_definer(why_answer *answer, const ldso_object *object)
{
    const elf_object *elf = &object->file->elf;
    const elf_query oldest = {
        .name = answer->name, .hash = elf_name_hash(answer->name), .real_only = true};
    const Elf64_Sym *symbol = elf_lookup_name(elf, answer->name);
    symbol = symbol ? symbol : elf_lookup(elf, &oldest);
    if (!symbol || !is_new(answer, SAY("definer %zu", object->file->number)))
        return;
    const elf_version *version = elf_symbol_version(elf, symbol);
    const char *kind = elf_symbol_is_code(symbol)                  ? "function"
                       : ELF64_ST_TYPE(symbol->st_info) == STT_TLS ? "thread-local"
                                                                   : "data";
    VEC_PUSH(answer->memory, &answer->definers,
             (why_definer){object->path, version ? version->name : NULL, kind, symbol->st_size});
}

static void add_users(why_answer *answer, const ldso_object *object)
{
    VEC_EACH(edge, &object->needs) {
        why_library *library = library_at(answer, edge->object);
        if (library && is_new(answer, SAY("user %p %zu", (void *)library, object->file->number)))
            VEC_PUSH(answer->memory, &library->users, process_name_of(object));
    }
}

static void add_objects(why_answer *answer, const ldso_load *load, const ldso_scope *objects,
                        why_opening opening)
{
    VEC_EACH(object, objects) {
        add_definer(answer, *object);
        if (is_wanted(answer, load->space->world, *object))
            add_library(answer, load, *object, opening);
    }
}

void why_add_load(why_answer *answer, const ldso_load *load, why_opening opening)
{
    if (!answer->name)
        return;
    if (opening.opener && load->root && !load->root->resident)
        map_put(answer->memory, &answer->openers, &load->root, sizeof load->root,
                (void *)(uintptr_t)opening.opener);
    /* ld.so is there before the start. */
    if (opening.is_start)
        add_objects(answer, load, &load->space->objects, opening);
    add_objects(answer, load, &load->added, opening);
    VEC_EACH(object, &load->added)
        add_users(answer, *object);
    VEC_EACH(fault, &load->faults) {
        why_library *library = library_at(answer, fault->provider);
        if (fault->kind == LDSO_RIVAL && library)
            add_loser(answer, library, fault->path,
                      SAY("%s would find it, but the name was taken by then",
                          process_name_of(fault->requester)));
        else if (!fault->provider && answers_to(path_name(fault->name), path_name(answer->name)))
            add_missing(answer, load, fault, fault->requester ? fault->requester : opening.opener);
    }
}

static void add_landing(why_answer *answer, const ldso_object *referrer, const ldso_object *winner,
                        bool observed, const char *condition)
{
    const char *key =
        SAY("landing %d %s\n%s", observed, winner ? winner->path : "", condition ? condition : "");
    why_landing *landing = map_get_string(&answer->known, key);
    if (!landing && (landing = ARENA_NEW(answer->memory, why_landing))) {
        *landing = (why_landing){winner ? winner->path : NULL, observed, condition, {0}};
        map_put_string(answer->memory, &answer->known, key, landing);
        VEC_PUSH(answer->memory, &answer->landings, landing);
    }
    if (landing && is_new(answer, SAY("%s\n%s", key, referrer->path)))
        VEC_PUSH(answer->memory, &landing->referrers, referrer->path);
}

void why_add_binding(why_answer *answer, const ldso_binding *binding, bool observed)
{
    if (answer->name && text_equal(binding->query.name, answer->name))
        add_landing(answer, binding->referrer, binding->landed.object, observed, NULL);
}

/* A sibling that is loaded first wins unless the host has already. */
static void add_other_orders(why_answer *answer, const process *model, const process_plugin *plugin,
                             const ldso_binding *alone)
{
    if (model->mode == MCALOAD_MODE_NAMESPACE ||
        ldso_find_global(model->host, &alone->query).object ||
        ldso_binds_to_itself(alone->referrer->file, alone->reference) ||
        (plugin->load->deepbind && alone->landed.object))
        return;
    map told = {0};
    VEC_EACH(slot, &model->plugins) {
        const process_plugin *sibling = *slot;
        const ldso_scope *offered =
            model->mode == MCALOAD_MODE_GLOBAL ? &sibling->reach : &sibling->exposed;
        const ldso_object *winner =
            sibling == plugin ? NULL : ldso_find(offered, &alone->query).object;
        if (winner && !(alone->landed.object && winner->file == alone->landed.object->file) &&
            map_add(answer->memory, &told, &winner->file, sizeof winner->file))
            add_landing(answer, alone->referrer, winner, false,
                        SAY("if %s is loaded first", sibling->name));
    }
}

static void predict_bindings(why_answer *answer, const process *model, const process_plugin *plugin,
                             const ldso_load *load)
{
    VEC_EACH(object, &load->added)
        VEC_EACH(reference, &(*object)->file->references) {
            if (!text_equal(reference->query.name, answer->name))
                continue;
            const ldso_binding binding =
                ldso_bind(load, *object, reference, reference->query.real_only);
            why_add_binding(answer, &binding, false);
            if (plugin)
                add_other_orders(answer, model, plugin, &binding);
        }
}

void why_add_predicted(why_answer *answer, process *model)
{
    if (!answer->name)
        return;
    const ldso_load host = {
        .space = model->host, .added = model->host->objects, .scope = model->host->objects};
    why_add_load(answer, &host, (why_opening){.is_start = true});
    predict_bindings(answer, model, NULL, &host);
    VEC_EACH(plugin, &model->plugins) {
        why_add_load(answer, (*plugin)->load,
                     (why_opening){.asked = path_explicit(answer->memory, (*plugin)->path)});
        if (process_can_load(*plugin))
            predict_bindings(answer, model, *plugin, (*plugin)->load);
    }
}
