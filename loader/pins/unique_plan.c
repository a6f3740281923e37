#include "pins/unique_plan.h"

#include "rules/unique.h"

#include <string.h>

static link_definition unique_in(link_object *object, const char *name)
{
    const Elf64_Sym *symbol = elf_lookup_name(&object->file->elf, name);
    return symbol && elf_symbol_is_unique(symbol) ? (link_definition){object, symbol}
                                                  : (link_definition){0};
}

/* Of the holder and the files that it links, the one with fewest dependencies that agrees with it.
 */
static link_definition owner_of(link_world *world, link_definition holder, const char *name)
{
    link_definition owner = holder;
    VEC_EACH(member, link_closure(world, holder.object)) {
        const link_definition other = unique_in(*member, name);
        if (other.object && unique_look_alike(holder, other) &&
            link_closure(world, other.object)->count < link_closure(world, owner.object)->count)
            owner = other;
    }
    return owner;
}

/* A function's static variable is _ZZ<function>E<variable>, and the function _Z<function>. */
static bool encloses(const char *function, const char *variable)
{
    return text_starts(function, "_Z") && text_starts(variable, "_ZZ") &&
           text_starts(variable + 3, function + 2) && variable[strlen(function) + 1] == 'E';
}

static bool guards(const char *guard, const char *variable)
{
    return text_starts(guard, "_ZGV") && text_starts(variable, "_Z") &&
           text_equal(guard + 4, variable + 2);
}

/* With the object go its guard, or it would never be initialised, and the inline function that it
 * lives in, or another file's copy of that would hand out the other object. */
static void wish_for(arena *memory, link_object *user, link_object *owner, const char *name,
                     pins_wishes *wishes)
{
    VEC_EACH(reference, &user->file->references) {
        const elf_query *query = &reference->query;
        if (!text_equal(query->name, name) && !guards(query->name, name) &&
            !encloses(query->name, name))
            continue;
        link_object *definer =
            reference->symbol->st_shndx != SHN_UNDEF && encloses(query->name, name) ? user : owner;
        const Elf64_Sym *definition = elf_lookup_name(&definer->file->elf, query->name);
        if (definition)
            VEC_PUSH(memory, wishes,
                     (pins_wish){user,
                                 query->name,
                                 query->version ? query->version->name : NULL,
                                 {definer, definition}});
    }
}

static bool only_uses(link_world *world, link_object *object, const link_object *holder,
                      const elf_query *query)
{
    const link_definition linked = link_find_linked(world, object, query);
    return linked.object && linked.object != object && linked.object->file == holder->file;
}

const char *pins_plan_unique(rules_pass *pass, const rule_case *one, link_object *holder,
                             pins_wishes *wishes)
{
    const process *whole = pass->process;
    const char *name = one->subject;
    /* The host's comes first, so it is not the one that is captured. */
    if (!one->plugin || process_is_hosts(whole, holder) || text_starts(name, "_ZGV"))
        return NULL;
    const link_definition own = {holder, one->meant.symbol},
                          owner = owner_of(whole->world, own, name);
    const elf_query query = {
        .name = name, .hash = elf_name_hash(name), .real_only = true, .newest = true};
    const link_definition global = link_find_global(whole->host, &query);
    if (global.object && process_is_hosts(whole, global.object) && unique_look_alike(own, global))
        return "the host has an equal definition, which the plugin probably means to share";
    const bool thread_local = ELF64_ST_TYPE(own.symbol->st_info) == STT_TLS;
    VEC_EACH(member, &one->plugin->load->scope) {
        const link_definition other = unique_in(*member, name);
        if (other.object && unique_look_alike(own, other) &&
            owner_of(whole->world, other, name).object != owner.object)
            return "two of one plugin's libraries have equal definitions, and probably mean to "
                   "share one";
        if (*member != holder && !only_uses(whole->world, *member, holder, &query))
            continue;
        const size_t before = wishes->count;
        wish_for(pass->memory, *member, owner.object, name, wishes);
        if (thread_local && *member != owner.object && wishes->count > before)
            return "a pin cannot lead to another file's thread-local variable";
    }
    return NULL;
}
