#include "live/global.h"

/* dlsym must not be asked for a thread-local variable: that would give it dynamic storage, and no
 * later file could then have it static. */
static bool is_thread_local(const Elf64_Sym *symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_TLS;
}

bool global_add_to_filter(const live_view *view, const Elf64_Sym *symbol, const elf_query *query,
                          scan_filter *filter)
{
    VEC_EACH(object, &view->objects)
        if ((*object)->from_start && elf_lookup(&(*object)->file.elf, query))
            return true;
    if (is_thread_local(symbol))
        return VEC_PUSH(view->memory, &filter->symbols, query->hash);
    const void *newest = live_symbol(view->program, query->name, NULL);
    const void *exact =
        query->version ? live_symbol(view->program, query->name, query->version) : newest;
    if (newest != exact || (newest && !live_at(view, (uintptr_t)newest)))
        VEC_PUSH(view->memory, &filter->symbols, query->hash);
    else if (!newest && !query->version) /* dlsym does not see a hidden version */
        VEC_PUSH(view->memory, &filter->old_symbols, query->hash);
    return newest || exact;
}

/* Returns whether the address may lie outside the object, and so not tell which one is global. */
static bool may_lie_elsewhere(const Elf64_Sym *symbol)
{
    const int type = ELF64_ST_TYPE(symbol->st_info);
    return type == STT_TLS || type == STT_GNU_IFUNC || symbol->st_shndx == SHN_ABS;
}

static bool shows_if_global(const Elf64_Sym *symbol)
{
    return live_has_address(symbol) && !elf_symbol_is_unique(symbol);
}

static bool can_show_if_global(const elf_object *elf)
{
    for (size_t i = elf->hash.first; i < elf->hash.end; i++)
        if (shows_if_global(&elf->symbols[i]))
            return true;
    return false;
}

/* dlsym and dlvsym do not match versions as a relocation does. So each object that would satisfy
 * the query is asked for under its own version, to learn whether it is global and first. */
const live_object *global_find(const live_view *view, const elf_query *query)
{
    live_object *const *found = NULL;
    VEC_EACH(item, &view->objects) {
        const live_object *object = *item;
        const Elf64_Sym *symbol = elf_lookup(&object->file.elf, query);
        if (!symbol)
            continue;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a view lists no NULL object */
        if (object->from_start)
            return object;
        if (is_thread_local(symbol) && can_show_if_global(&object->file.elf)) {
            found = !found && global_has(view, object) ? item : found;
            continue;
        }
        const elf_version *version = elf_symbol_version(&object->file.elf, symbol);
        const void *address = live_symbol(view->program, query->name, version);
        const bool own = elf_image_holds(&object->file.elf.image, (uintptr_t)address);
        if (!address ||
            (!own && (found || !may_lie_elsewhere(symbol) || live_at(view, (uintptr_t)address))))
            continue;
        if (!found || elf_image_holds(&object->file.elf.image,
                                      (uintptr_t)live_symbol(view->program, query->name, NULL)))
            found = item;
    }
    return found ? *found : NULL;
}

/* A global object has each of its names found somewhere, and at least one of them in itself. */
bool global_finds_symbols_of(void *program, const elf_object *elf)
{
    for (size_t i = elf->hash.first; i < elf->hash.end; i++) {
        const Elf64_Sym *symbol = &elf->symbols[i];
        if (!shows_if_global(symbol))
            continue;
        const void *address =
            live_symbol(program, elf_symbol_name(elf, symbol), elf_symbol_version(elf, symbol));
        if (!address || elf_image_holds(&elf->image, (uintptr_t)address))
            return address != NULL;
    }
    return false;
}

bool global_has(const live_view *view, const live_object *object)
{
    return object->from_start || global_finds_symbols_of(view->program, &object->file.elf);
}
