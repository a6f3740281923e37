#include "live/relevance.h"

#include "live/global.h"
#include "model/known.h"
#include "model/libc_hooks.h"

static void add_references(const live_view *view, const ldso_load *load, const ldso_file *file,
                           scan_filter *filter)
{
    VEC_EACH(reference, &file->references) {
        const elf_query *query = &reference->query;
        const bool global = global_add_to_filter(view, reference->symbol, query, filter);
        /* A local object matters if it holds the unique one, or could lend what is lacking. */
        if (elf_symbol_is_unique(reference->symbol) ||
            (!global && !elf_symbol_is_weak(reference->symbol) &&
             !ldso_find(&load->scope, query).object))
            VEC_PUSH(view->memory, &filter->symbols, query->hash);
    }
}

static void add_file(arena *memory, const ldso_object *object, scan_filter *filter)
{
    const ldso_file *file = object->file;
    VEC_PUSH(memory, &filter->copies, &file->elf);
    VEC_PUSH(memory, &filter->libraries, object->path);
    VEC_EACH(dependency, &file->elf.dependencies)
        VEC_PUSH(memory, &filter->libraries, dependency->name);
    filter->thread_local_data |= ((file->references.uses | file->references.own_uses) &
                                  (ELF_USE_STATIC_TLS | ELF_USE_SPARE_TLS)) != 0;
}

static void add_slots(const live_view *view, const slots_memory *layout, const elf_object *elf,
                      scan_filter *filter)
{
    slots_entry slot;
    for (size_t cursor = 0; slots_next(layout, elf, elf->image.base, &cursor, &slot);) {
        if (slot.unbound) {
            const elf_query query = slots_query(elf, slot.symbol);
            global_add_to_filter(view, slot.symbol, &query, filter);
        } else if (slot.address && !slots_find(layout, slot.address)) {
            VEC_PUSH(view->memory, &filter->addresses, (uintptr_t)slot.address);
        }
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

void relevance_add_load(const live_view *view, const slots_memory *layout, const ldso_load *load,
                        scan_filter *filter)
{
    VEC_EACH(object, &load->scope) {
        const ldso_file *file = (*object)->file;
        const live_object *live = live_of(*object);
        if (live && live->from_start)
            continue;
        if (live)
            add_slots(view, layout, &file->elf, filter);
        else
            add_file(view->memory, *object, filter);
        add_references(view, load, file, filter);
        filter->executable_stack |= file->elf.executable_stack;
        add_builds(view->memory, &file->elf, filter);
    }
}

void relevance_add_shares(const live_view *view, const namespace_shares *shares,
                          scan_filter *filter)
{
    VEC_EACH(share, shares) {
        const live_object *library = live_named(view, share->path);
        if (!library || library->from_start || !global_has(view, library))
            continue;
        const elf_object *elf = &library->file.elf;
        for (size_t i = elf->hash.first; i < elf->hash.end; i++) {
            const elf_query query = slots_query(elf, &elf->symbols[i]);
            if (live_has_address(&elf->symbols[i]))
                global_add_to_filter(view, &elf->symbols[i], &query, filter);
        }
    }
}
