#include "runtime/verify.h"

#include "runtime/slots.h"

typedef struct inspection {
    assessment *all;
    const link_load *load;
    const live_view *inside;
    bool may_be_lazy;
} inspection;

static link_definition definition_in(link_object *object, const elf_query *query)
{
    const Elf64_Sym *symbol = object ? elf_lookup(&object->file->elf, query) : NULL;
    return (link_definition){symbol ? object : NULL, symbol};
}

/* An address outside the namespace came from the first proxy that has the name, wherever the main
 * namespace's interposers and copies make it point. */
static link_definition through_proxy(const inspection *look, const elf_query *query)
{
    VEC_EACH(object, &look->load->scope) {
        const link_definition found = definition_in(*object, query);
        if (found.object && !model_live(look->inside, *object))
            return found;
    }
    return (link_definition){0};
}

static bool is_unbound(const link_object *referrer, const live_slot *slot)
{
    const elf_image *image = &referrer->file->elf.image;
    return slot->call && elf_image_holds(image, slot->address) &&
           slot->address != image->base + slot->symbol->st_value;
}

/* None if the slot points into an object that does not export the name, or into no object. A tool
 * has patched it then, or an IFUNC chose code elsewhere. */
static link_definition landing(const inspection *look, link_object *referrer, const live_slot *slot,
                               const elf_reference *reference)
{
    if (look->may_be_lazy && is_unbound(referrer, slot))
        return link_bind(look->load, referrer, reference, true).landed;
    const live_view *main = &look->all->model->view;
    const live_object *holder = live_at(look->inside ? look->inside : main, slot->address);
    if (!holder && look->inside && live_at(main, slot->address))
        return through_proxy(look, &reference->query);
    return definition_in(model_resident(look->load->space, holder), &reference->query);
}

static size_t inspect(const inspection *look, link_object *object)
{
    const elf_object *elf = &object->file->elf;
    size_t judged = 0;
    live_slot slot;
    for (size_t cursor = 0; slot_next(elf, &cursor, &slot);) {
        elf_reference reference = {live_query(elf, slot.symbol), slot.symbol,
                                   slot.call ? ELF_USE_CALL : ELF_USE_ADDRESS};
        reference.query.real_only = slot.call;
        const link_binding binding = {object, &reference, reference.query,
                                      landing(look, object, &slot, &reference)};
        if (!binding.landed.object || ELF64_ST_BIND(slot.symbol->st_info) == STB_LOCAL)
            continue;
        assess_binding(look->all, look->load, &binding);
        judged++;
    }
    return judged;
}

size_t verify_object(assessment *all, const link_load *load, link_object *object,
                     const live_view *inside)
{
    return inspect(&(inspection){all, load, inside, false}, object);
}

void verify_found_loaded(assessment *all, const link_load *load)
{
    const live_view *view = &all->model->view;
    const live_object *root = model_live(view, load->root);
    VEC_EACH(object, &load->scope)
        if (live_came_with(model_live(view, *object), root))
            inspect(&(inspection){all, load, NULL, true}, *object);
}
