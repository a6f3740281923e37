#include "ldso/bind.h"

#include "ldso/pins.h"

static link_definition find_in(link_object *object, const elf_query *query)
{
    const Elf64_Sym *symbol = elf_lookup(&object->file->elf, query);
    return (link_definition){symbol ? object : NULL, symbol};
}

static link_definition find_except(const link_scope *scope, const elf_query *query,
                                   const link_object *skipped)
{
    VEC_EACH(object, scope) {
        const link_definition found = find_in(*object, query);
        if (found.object && found.object != skipped)
            return found;
    }
    return (link_definition){0};
}

link_definition link_find(const link_scope *scope, const elf_query *query)
{
    return find_except(scope, query, NULL);
}

link_definition link_find_global(const link_space *space, const elf_query *query)
{
    return space->oracle ? space->oracle->find_global(space, query)
                         : link_find(&space->global, query);
}

link_definition link_find_linked(link_world *world, link_object *object, const elf_query *query)
{
    link_definition found = {0};
    link_object *member;
    for (size_t i = 0; !found.object && (member = link_closure_member(world, object, i)); i++)
        found = find_in(member, query);
    return found;
}

static bool is_protected(const Elf64_Sym *symbol)
{
    return ELF64_ST_VISIBILITY(symbol->st_other) == STV_PROTECTED && symbol->st_shndx != SHN_UNDEF;
}

bool link_binds_to_itself(const link_file *referrer, const elf_reference *reference)
{
    return is_protected(reference->symbol) ||
           (referrer->elf.symbolic && elf_lookup(&referrer->elf, &reference->query));
}

bool link_is_lazy(const link_binding *binding)
{
    /* In st_other on aarch64: the function takes registers that the lazy resolver would clobber. */
    enum {
        VARIANT_CALL = 0x80
    };
    const elf_object *elf = &binding->referrer->file->elf;
    const elf_reference *reference = binding->reference;
    return reference->uses == ELF_USE_CALL && !elf->bind_now &&
           !(elf->image.machine->number == EM_AARCH64 &&
             (reference->symbol->st_other & VARIANT_CALL));
}

static link_definition search_scopes(const link_load *load, link_object *referrer,
                                     const elf_query *query)
{
    link_definition found = {0};
    if (load->deepbind) {
        /* ld.so then ignores DT_SYMBOLIC. */
        found = link_find(&load->scope, query);
        return found.object ? found : link_find_global(load->space, query);
    }
    if (referrer->file->elf.symbolic)
        found = find_in(referrer, query);
    if (!found.object)
        found = link_find_global(load->space, query);
    return found.object ? found : link_find(&load->scope, query);
}

link_binding link_bind(const link_load *load, link_object *referrer, const elf_reference *reference,
                       bool real_only)
{
    link_binding binding = {referrer, reference, reference->query, {0}};
    binding.query.real_only = real_only;
    if (reference->uses & ELF_USE_COPY) {
        binding.landed = find_except(&load->scope, &binding.query, referrer);
        return binding;
    }
    link_world *world = load->space->world;
    binding.landed = link_pins_find(world->pins, world, referrer, reference->symbol);
    if (binding.landed.object)
        return binding;
    binding.landed = search_scopes(load, referrer, &binding.query);
    if (is_protected(reference->symbol) && binding.landed.object != referrer) {
        /* It gives way only to a canonical PLT entry that leads back to it. */
        elf_query real = binding.query;
        real.real_only = true;
        if (search_scopes(load, referrer, &real).object != referrer)
            binding.landed = (link_definition){referrer, reference->symbol};
    }
    return binding;
}

/* The first unique definition that a lookup meets serves that name from then on. */
static void make_unique(link_load *load, link_binding *binding)
{
    link_world *world = load->space->world;
    arena *memory = world->memory;
    const char *name = binding->query.name;
    const link_definition landed = binding->landed;
    /* A pinned reference asks no table, and a pinned definition is no longer unique. */
    if (!landed.object || !elf_symbol_is_unique(landed.symbol) ||
        link_pins_find(world->pins, world, binding->referrer, binding->reference->symbol).object ||
        link_pins_find(world->pins, world, landed.object, landed.symbol).object)
        return;
    link_definition *first = map_get_string(&load->space->unique, name);
    if (!first)
        first = map_get_string(&load->unique, name);
    const bool copied = binding->reference->uses & ELF_USE_COPY;
    if (first && !copied && !is_protected(binding->reference->symbol))
        binding->landed = *first;
    if (!first && (first = ARENA_NEW(memory, link_definition))) {
        *first = copied ? (link_definition){binding->referrer, binding->reference->symbol}
                        : binding->landed;
        map_put_string(memory, &load->unique, name, first);
    }
}

static void relocate_object(link_load *load, link_object *object, link_bindings *bindings)
{
    arena *memory = load->space->world->memory;
    const elf_references *references = &object->file->references;
    for (size_t i = 0; i < references->count; i++) {
        const elf_reference *reference = &references->items[i];
        link_binding binding = link_bind(load, object, reference, reference->query.real_only);
        make_unique(load, &binding);
        VEC_PUSH(memory, bindings, binding);
        if (binding.landed.object && binding.landed.symbol->st_shndx == SHN_UNDEF &&
            reference->uses != ELF_USE_ADDRESS)
            VEC_PUSH(memory, bindings, link_bind(load, object, reference, true));
    }
}

/* The depth is bounded by LINK_MOST_LIBRARIES. */
static void order_after_needs(link_world *world, link_object *object, link_scope *order)
{
    if (!object || object->resident || object->visit == world->visit)
        return;
    object->visit = world->visit;
    VEC_EACH(edge, &object->needs)
        order_after_needs(world, edge->object, order);
    VEC_PUSH(world->memory, order, object);
}

link_scope link_relocation_order(const link_load *load)
{
    link_world *world = load->space->world;
    link_scope order = {0};
    world->visit++;
    for (size_t i = load->scope.count; i-- > 0;)
        order_after_needs(world, load->scope.items[i], &order);
    return order;
}

link_bindings link_relocate(link_load *load)
{
    const link_scope order = link_relocation_order(load);
    link_bindings bindings = {0};
    load->unique = (map){0};
    VEC_EACH(object, &order)
        relocate_object(load, *object, &bindings);
    return bindings;
}

static bool is_copied(const elf_object *program, const Elf64_Sym *symbol)
{
    /* By address, since aliases of the name share the one copy. */
    const elf_relocations *table = &program->relocations[0];
    for (size_t i = 0; i < table->count; i++)
        if (table->items[i].r_offset == symbol->st_value &&
            elf_relocation_use(program->image.machine, ELF64_R_TYPE(table->items[i].r_info)) ==
                ELF_USE_COPY)
            return true;
    return false;
}

link_definition link_behind_program(const link_space *space, link_definition definition)
{
    if (!definition.object || definition.object != space->program)
        return definition;
    const elf_object *elf = &definition.object->file->elf;
    const Elf64_Sym *symbol = definition.symbol;
    if (symbol->st_shndx != SHN_UNDEF &&
        (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC || !is_copied(elf, symbol)))
        return definition;
    const char *name = elf_symbol_name(elf, symbol);
    const elf_query query = {name, elf_symbol_version(elf, symbol), elf_name_hash(name), true,
                             false};
    const link_definition behind =
        find_except(link_closure(space->world, definition.object), &query, definition.object);
    return behind.object ? behind : definition;
}
