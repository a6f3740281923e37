#include "select/lending.h"

#include "base/fork_gate.h"

static holdings *lock_holdings(const context_view *view)
{
    holdings *alive = context_holdings(view);
    gated_lock(&alive->lock);
    return alive;
}

/* Moves the module to the end of a list, or with NULL out of the lists. */
static void move_to(mcaload_module *module, struct module_list *list)
{
    if (module->list)
        TAILQ_REMOVE(module->list, module, link);
    module->list = list;
    if (list)
        TAILQ_INSERT_TAIL(list, module, link);
}

/* Adds a reference to a module that was found under the lock, or takes NULL; then unlocks. */
static mcaload_module *hold_and_unlock(holdings *alive, mcaload_module *module)
{
    if (module)
        module->references++;
    gated_unlock(&alive->lock);
    return module;
}

mcaload_module *lending_hold(mcaload_module *module)
{
    return hold_and_unlock(lock_holdings(module->component->view), module);
}

static void drop(mcaload_module *module, bool by_host)
{
    if (!module)
        return;
    holdings *alive = lock_holdings(module->component->view);
    const bool is_last = --module->references == 0;
    if (is_last || by_host)
        move_to(module, is_last ? NULL : &alive->with_components);
    gated_unlock(&alive->lock);
    if (is_last)
        module->destroy(module);
}

void lending_drop(mcaload_module *module)
{
    drop(module, false);
}

void mcaload_module_release(mcaload_module *module)
{
    drop(module, true);
}

module_set lending_hold_set(const module_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        lending_hold(set->items[i]);
    return *set;
}

void lending_drop_set(module_set *set)
{
    while (set->count)
        lending_drop(set->items[--set->count]);
}

mcaload_module *lending_find_in(const module_set *set, const char *framework)
{
    for (size_t i = 0; i < set->count; i++)
        if (text_equal(set->items[i]->component->framework, framework))
            return set->items[i];
    return NULL;
}

static mcaload_module *first_of(const struct module_list *list, const char *framework)
{
    mcaload_module *each = TAILQ_FIRST(list);
    while (each && !text_equal(each->component->framework, framework))
        each = TAILQ_NEXT(each, link);
    return each;
}

mcaload_module *lending_find(const context_view *view, const char *framework)
{
    holdings *alive = lock_holdings(view);
    mcaload_module *hosts = first_of(&alive->with_host, framework);
    return hold_and_unlock(alive, hosts ? hosts : first_of(&alive->with_components, framework));
}

/* Whether two frameworks would load and open their components alike. */
static bool are_alike(const member *a, const member *b)
{
    const catalog_entry *first = a->listed, *second = b->listed;
    bool alike = text_equal(a->framework, b->framework) && first->linked == second->linked &&
                 text_equal(first->path, second->path) &&
                 manifest_equal(first->described, second->described);
    for (size_t i = 0; alike && i < first->params.count; i++)
        alike = text_equal(first->params.items[i].text, second->params.items[i].text);
    return alike;
}

static mcaload_module *find_alike(const holdings *alive, const member *component)
{
    mcaload_module *each = TAILQ_FIRST(&alive->with_components);
    while (each && (each->had_request || !are_alike(each->component, component)))
        each = TAILQ_NEXT(each, link);
    return each;
}

mcaload_module *lending_claim(const member *component)
{
    holdings *alive = lock_holdings(component->view);
    mcaload_module *found = find_alike(alive, component);
    if (found)
        move_to(found, &alive->with_host);
    return hold_and_unlock(alive, found);
}

void lending_give_to_host(mcaload_module *module)
{
    holdings *alive = lock_holdings(module->component->view);
    move_to(module, &alive->with_host);
    gated_unlock(&alive->lock);
}

mcaload_module *lending_share(mcaload_module *module)
{
    holdings *alive = lock_holdings(module->component->view);
    mcaload_module *rival = module->list ? NULL : find_alike(alive, module->component);
    if (!rival && !module->list)
        move_to(module, &alive->with_components);
    if (!hold_and_unlock(alive, rival))
        return module;
    lending_drop(module);
    return rival;
}

void *mcaload_module_get(const mcaload_module *module)
{
    return module ? module->interface : NULL;
}

const mcaload_module_info *mcaload_module_describe(const mcaload_module *module)
{
    return module ? &module->info : NULL;
}

const void *mcaload_module_extension(const mcaload_module *module, const char *name)
{
    return module && module->extension && name ? module->extension(module->interface, name) : NULL;
}
