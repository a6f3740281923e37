#include "ldso/bind.h"

#include <sys/param.h>

#include "ldso/pins.h"

ldso_definition ldso_find_in(ldso_object *object, const elf_query *query)
{
    const Elf64_Sym *symbol = object ? elf_lookup(&object->file->elf, query) : NULL;
    return (ldso_definition){symbol ? object : NULL, symbol};
}

static ldso_definition find_except(const ldso_scope *scope, const elf_query *query,
                                   const ldso_object *skipped)
{
    VEC_EACH(object, scope) {
        const ldso_definition found = ldso_find_in(*object, query);
        if (found.object && found.object != skipped)
            return found;
    }
    return (ldso_definition){0};
}

ldso_definition ldso_find(const ldso_scope *scope, const elf_query *query)
{
    return find_except(scope, query, NULL);
}

ldso_definition ldso_find_global(const ldso_space *space, const elf_query *query)
{
    return space->oracle ? space->oracle->find_global(space, query)
                         : ldso_find(&space->global, query);
}

ldso_definition ldso_find_linked(ldso_world *world, ldso_object *object, const elf_query *query)
{
    ldso_definition found = {0};
    ldso_object *member;
    for (size_t i = 0; !found.object && (member = ldso_closure_member(world, object, i)); i++)
        found = ldso_find_in(member, query);
    return found;
}

static bool is_protected(const Elf64_Sym *symbol)
{
    return ELF64_ST_VISIBILITY(symbol->st_other) == STV_PROTECTED && symbol->st_shndx != SHN_UNDEF;
}

bool ldso_binds_to_itself(const ldso_file *referrer, const elf_reference *reference)
{
    return is_protected(reference->symbol) ||
           (referrer->elf.symbolic && elf_lookup(&referrer->elf, &reference->query));
}

bool ldso_is_lazy(const ldso_binding *binding)
{
    /* In st_other on aarch64: the function takes registers that the lazy resolver would clobber. */
    enum {
        VARIANT_CALL = 0x80
    };
    const elf_object *elf = &binding->referrer->file->elf;
    const elf_reference *reference = binding->reference;
    return reference->uses == ELF_USE_CALL && !elf->bind_now &&
           !(elf->image.arch->number == EM_AARCH64 && (reference->symbol->st_other & VARIANT_CALL));
}

static ldso_definition search_scopes(const ldso_load *load, ldso_object *referrer,
                                     const elf_query *query)
{
    ldso_definition found = {0};
    if (load->deepbind) /* ld.so then ignores DT_SYMBOLIC */
        found = ldso_find(&load->scope, query);
    else if (referrer->file->elf.symbolic)
        found = ldso_find_in(referrer, query);
    if (!found.object)
        found = ldso_find_global(load->space, query);
    return found.object || load->deepbind ? found : ldso_find(&load->scope, query);
}

ldso_binding ldso_bind(const ldso_load *load, ldso_object *referrer, const elf_reference *reference,
                       bool real_only)
{
    ldso_binding binding = {referrer, reference, reference->query, {0}};
    binding.query.real_only = real_only;
    if (reference->uses & ELF_USE_COPY) {
        binding.landed = find_except(&load->scope, &binding.query, referrer);
        return binding;
    }
    ldso_world *world = load->space->world;
    binding.landed = ldso_pins_find(world->pins, world, referrer, reference->symbol);
    if (binding.landed.object)
        return binding;
    binding.landed = search_scopes(load, referrer, &binding.query);
    if (is_protected(reference->symbol) && binding.landed.object != referrer) {
        /* A protected symbol gives way only to a canonical PLT entry that leads back to it. */
        elf_query real = binding.query;
        real.real_only = true;
        if (search_scopes(load, referrer, &real).object != referrer)
            binding.landed = (ldso_definition){referrer, reference->symbol};
    }
    return binding;
}

/* The first unique definition that a lookup meets serves that name from then on. */
static void apply_unique_table(ldso_load *load, ldso_binding *binding)
{
    ldso_world *world = load->space->world;
    const char *name = binding->query.name;
    const ldso_definition landed = binding->landed;
    /* A pinned reference asks no table, and a pinned definition is no longer unique. */
    if (!landed.object || !elf_symbol_is_unique(landed.symbol) ||
        ldso_pins_find(world->pins, world, binding->referrer, binding->reference->symbol).object ||
        ldso_pins_find(world->pins, world, landed.object, landed.symbol).object)
        return;
    bool fresh = false;
    ldso_definition *first = map_get_string(&load->space->unique, name);
    if (!first)
        first = map_obtain(world->memory, &load->unique, name, strlen(name), sizeof *first, &fresh);
    const bool copied = binding->reference->uses & ELF_USE_COPY;
    if (fresh)
        *first = copied ? (ldso_definition){binding->referrer, binding->reference->symbol} : landed;
    else if (first && !copied && !is_protected(binding->reference->symbol))
        binding->landed = *first;
}

static void relocate_object(ldso_load *load, ldso_object *object, ldso_binding_fn *take, void *data)
{
    const elf_references *references = &object->file->references;
    const ldso_object *likeliest = NULL; /* the latest other object that a reference landed in */
    for (size_t i = 0; i < references->count; i++) {
        const elf_reference *reference = &references->items[i];
        if (likeliest && i % ELF_LOOKUP_BATCH == 0)
            elf_prefetch_lookups(&likeliest->file->elf, reference,
                                 MIN(references->count - i, ELF_LOOKUP_BATCH));
        ldso_binding binding = ldso_bind(load, object, reference, reference->query.real_only);
        apply_unique_table(load, &binding);
        likeliest = binding.landed.object && binding.landed.object != object ? binding.landed.object
                                                                             : likeliest;
        const ldso_file *definer = binding.landed.object ? binding.landed.object->file : NULL;
        if (object->landings && definer)
            object->landings[reference->symbol - object->file->elf.symbols] =
                (ldso_landing){(uint32_t)definer->number + 1,
                               (uint32_t)(binding.landed.symbol - definer->elf.symbols)};
        take(data, &binding);
        if (binding.landed.object && binding.landed.symbol->st_shndx == SHN_UNDEF &&
            reference->uses != ELF_USE_ADDRESS) {
            binding = ldso_bind(load, object, reference, true);
            take(data, &binding);
        }
    }
}

/* The recursion is bounded by LDSO_MOST_LIBRARIES. */
static void order_after_needs(ldso_world *world, ldso_object *object, ldso_scope *order)
{
    if (!object || object->resident || object->visit == world->visit)
        return;
    object->visit = world->visit;
    VEC_EACH(edge, &object->needs)
        order_after_needs(world, edge->object, order);
    VEC_PUSH(world->memory, order, object);
}

ldso_scope ldso_relocation_order(const ldso_load *load)
{
    ldso_world *world = load->space->world;
    ldso_scope order = {0};
    world->visit++;
    for (size_t i = load->scope.count; i-- > 0;)
        order_after_needs(world, load->scope.items[i], &order);
    return order;
}

void ldso_relocate_each(ldso_load *load, ldso_binding_fn *take, void *data)
{
    const ldso_scope order = ldso_relocation_order(load);
    load->unique = (map){0};
    VEC_EACH(object, &order)
        relocate_object(load, *object, take, data);
}

static void append(void *bindings, const ldso_binding *binding)
{
    ldso_bindings *list = bindings;
    list->items[list->count++] = *binding;
}

ldso_bindings ldso_relocate(ldso_load *load)
{
    /* Room that is not used is not touched. */
    ldso_bindings bindings = {0};
    VEC_EACH(object, &load->added)
        bindings.capacity += 2 * (*object)->file->references.count;
    bindings.items =
        arena_alloc_unset(load->space->world->memory, bindings.capacity * sizeof(ldso_binding));
    if (!bindings.items)
        return (ldso_bindings){0};
    ldso_relocate_each(load, append, &bindings);
    return bindings;
}

static bool is_copied(const elf_object *program, const Elf64_Sym *symbol)
{
    /* Addresses are compared, since aliases of the name share one copy. */
    const elf_relocations *table = &program->relocations[0];
    for (size_t i = 0; i < table->count; i++)
        if (table->items[i].r_offset == symbol->st_value &&
            elf_relocation_use(program->image.arch, ELF64_R_TYPE(table->items[i].r_info)) ==
                ELF_USE_COPY)
            return true;
    return false;
}

ldso_definition ldso_behind_program(const ldso_space *space, ldso_definition definition)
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
    const ldso_definition behind =
        find_except(ldso_closure(space->world, definition.object), &query, definition.object);
    return behind.object ? behind : definition;
}
