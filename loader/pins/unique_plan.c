#include "pins/unique_plan.h"

#include "rules/unique.h"

#include <string.h>

static ldso_definition unique_in(ldso_object *object, const char *name)
{
    const Elf64_Sym *symbol = elf_lookup_name(&object->file->elf, name);
    return symbol && elf_symbol_is_unique(symbol) ? (ldso_definition){object, symbol}
                                                  : (ldso_definition){0};
}

/* Of the holder and the files that it links, the one with fewest dependencies that agrees with it.
 */
static ldso_definition owner_of(ldso_world *world, ldso_definition holder, const char *name)
{
    ldso_definition owner = holder;
    VEC_EACH(member, ldso_closure(world, holder.object)) {
        const ldso_definition other = unique_in(*member, name);
        if (other.object && unique_look_alike(holder, other) &&
            ldso_closure(world, other.object)->count < ldso_closure(world, owner.object)->count)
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
static void wish_for(arena *memory, ldso_object *user, ldso_object *owner, const char *name,
                     pins_wishes *wishes)
{
    VEC_EACH(reference, &user->file->references) {
        const elf_query *query = &reference->query;
        if (!text_equal(query->name, name) && !guards(query->name, name) &&
            !encloses(query->name, name))
            continue;
        ldso_object *definer =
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

static bool only_uses(ldso_world *world, ldso_object *object, const ldso_object *holder,
                      const elf_query *query)
{
    const ldso_definition linked = ldso_find_linked(world, object, query);
    return linked.object && linked.object != object && linked.object->file == holder->file;
}

const char *pins_plan_unique(rules_pass *pass, const rule_case *the_case, ldso_object *holder,
                             pins_wishes *wishes)
{
    const process *model = pass->process;
    const char *name = the_case->subject;
    /* The host's comes first, so it is not the one that is captured. */
    if (!the_case->plugin || process_is_hosts(model, holder) || text_starts(name, "_ZGV"))
        return NULL;
    const ldso_definition own = {holder, the_case->meant.symbol},
                          owner = owner_of(model->world, own, name);
    const elf_query query = {
        .name = name, .hash = elf_name_hash(name), .real_only = true, .newest = true};
    const ldso_definition global = ldso_find_global(model->host, &query);
    if (global.object && process_is_hosts(model, global.object) && unique_look_alike(own, global))
        return "the host has an equal definition, which the plugin probably means to share";
    const bool thread_local = ELF64_ST_TYPE(own.symbol->st_info) == STT_TLS;
    VEC_EACH(member, &the_case->plugin->load->scope) {
        const ldso_definition other = unique_in(*member, name);
        if (other.object && unique_look_alike(own, other) &&
            owner_of(model->world, other, name).object != owner.object)
            return "two of one plugin's libraries have equal definitions, and probably mean to "
                   "share one";
        if (*member != holder && !only_uses(model->world, *member, holder, &query))
            continue;
        const size_t before = wishes->count;
        wish_for(pass->memory, *member, owner.object, name, wishes);
        if (thread_local && *member != owner.object && wishes->count > before)
            return "a pin cannot lead to another file's thread-local variable";
    }
    return NULL;
}
