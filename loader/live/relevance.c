#include "live/relevance.h"

#include "live/far_slots.h"
#include "live/global.h"
#include "model/known.h"
#include "model/libc_hooks.h"
#include "rules/evidence/harmless.h"

/* Besides the global objects, a local one matters if it holds the unique definition. */
static void add_references(arena *memory, const ldso_file *file, scan_filter *filter)
{
    VEC_EACH(reference, &file->references) {
        VEC_PUSH(memory, &filter->global_symbols, reference->query.hash);
        if (file->references.any_unique && elf_symbol_is_unique(reference->symbol) &&
            !harmless_is_standard_cxx(reference->query.name))
            VEC_PUSH(memory, &filter->symbols, reference->query.hash);
    }
}

static void add_file(arena *memory, const ldso_object *object, scan_filter *filter)
{
    const ldso_file *file = object->file;
    VEC_PUSH(memory, &filter->copies,
             (scan_copy){&file->elf, elf_dynamic_value(&file->elf, DT_STRSZ)});
    VEC_PUSH(memory, &filter->libraries, object->path);
    VEC_EACH(dependency, &file->elf.dependencies)
        VEC_PUSH(memory, &filter->libraries, dependency->name);
    filter->thread_local_data |= ((file->references.uses | file->references.own_uses) &
                                  (ELF_USE_STATIC_TLS | ELF_USE_SPARE_TLS)) != 0;
}

static void add_slots(const live_view *view, const slots_memory *layout, ldso_world *world,
                      ldso_object *object, scan_filter *filter)
{
    /* To list a global object costs about as much as to look so many names up. */
    enum {
        NAMES_PER_OBJECT = 64
    };
    far_walk walk = far_slots_of(view, layout, world, object);
    const size_t global_count = view->source.table->global_count;
    if (global_count && walk.count - walk.bound > NAMES_PER_OBJECT * global_count) {
        filter->global = true;
        walk.count = walk.bound;
    }
    for (slots_entry slot; far_slots_next(&walk, &slot);) {
        if (slot.unbound)
            VEC_PUSH(view->memory, &filter->global_symbols,
                     elf_name_hash(elf_symbol_name(&object->file->elf, slot.symbol)));
        else if (!slots_find(layout, slot.address))
            VEC_PUSH(view->memory, &filter->addresses, (uintptr_t)slot.address);
    }
}

/* A second build of a known runtime or hooking library matters even if no reference leads to it. */
static void add_builds(arena *memory, const elf_object *elf, scan_filter *filter)
{
    const known_row *runtime;
    for (size_t i = 0; (runtime = known_runtime_at(i)); i++)
        if (elf_lookup_name(elf, runtime->names))
            VEC_PUSH(memory, &filter->symbols, elf_name_hash(runtime->names));
    if (hooks_are_placed_by(elf))
        VEC_PUSH(memory, &filter->symbols, elf_name_hash(known_first(KNOWN_HOOKER)->names));
}

void relevance_add_object(const live_view *view, const slots_memory *layout, ldso_world *world,
                          ldso_object *object, scan_filter *filter)
{
    const ldso_file *file = object->file;
    const live_object *live = live_of(object);
    if (live && live->from_start)
        return;
    if (live)
        add_slots(view, layout, world, object, filter);
    else
        add_file(view->memory, object, filter);
    add_references(view->memory, file, filter);
    filter->executable_stack |= file->elf.executable_stack;
    add_builds(view->memory, &file->elf, filter);
}

void relevance_add_lenders(const ldso_load *load, scan_filter *filter)
{
    VEC_EACH(object, &load->added)
        VEC_EACH(reference, &(*object)->file->references)
            if (reference->symbol->st_shndx == SHN_UNDEF &&
                !elf_symbol_is_weak(reference->symbol) &&
                !ldso_find(&load->scope, &reference->query).object &&
                !ldso_find_global(load->space, &reference->query).object)
                VEC_PUSH(load->space->world->memory, &filter->symbols, reference->query.hash);
}

void relevance_add_shares(const live_view *view, const namespace_shares *shares,
                          scan_filter *filter)
{
    VEC_EACH(share, shares) {
        const live_object *library = live_named(view, share->path);
        if (!library || library->from_start || !global_has(view, library))
            continue;
        const elf_object *elf = &library->file.elf;
        for (size_t i = elf->hash.first; i < elf->hash.end; i++)
            if (live_has_address(&elf->symbols[i]))
                VEC_PUSH(view->memory, &filter->global_symbols,
                         elf_name_hash(elf_symbol_name(elf, &elf->symbols[i])));
    }
}
