#include "live/global.h"

#include "base/fork_gate.h"

/* dlsym must not be asked for a thread-local variable: that would give it dynamic storage, and no
 * later file could then have it static. */
static bool is_thread_local(const Elf64_Sym *symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_TLS;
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
static const live_object *ask_loader(const live_view *view, const elf_query *query)
{
    live_object *const *found = NULL;
    VEC_EACH(item, &view->may_be_global) {
        const live_object *object = *item;
        const Elf64_Sym *symbol = elf_lookup(&object->file.elf, query);
        if (!symbol)
            continue;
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

global_definition global_find(const live_view *view, const elf_query *query)
{
    global_definition only = {0};
    VEC_EACH(item, &view->may_be_global) {
        const live_object *object = *item;
        const Elf64_Sym *symbol = elf_lookup(&object->file.elf, query);
        if (!symbol)
            continue;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a view lists no NULL object */
        if (object->from_start)
            return (global_definition){object, symbol};
        if (only.object || object->loaded->scope != SCOPE_GLOBAL || elf_symbol_is_unique(symbol)) {
            object = ask_loader(view, query);
            return (global_definition){object,
                                       object ? elf_lookup(&object->file.elf, query) : NULL};
        }
        only = (global_definition){object, symbol};
    }
    return only;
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
    const loaded_scope scope = object->loaded ? object->loaded->scope : SCOPE_UNKNOWN;
    return scope == SCOPE_GLOBAL ||
           (scope != SCOPE_LOCAL && global_finds_symbols_of(view->program, &object->file.elf));
}

/* One lookup that may tell whether an object is global. */
typedef struct test {
    loaded_object *object;
    const char *name;
    uintptr_t address;
} test;

typedef struct survey {
    live_view *view;
    VEC(test) tests;
} survey;

/* Prefers a name that few other objects are likely to have. */
static const Elf64_Sym *choose_symbol(const elf_object *elf)
{
    enum {
        MOST_TRIED = 16
    };
    const Elf64_Sym *chosen = NULL;
    for (size_t i = elf->hash.first; i < elf->hash.end; i++) {
        const Elf64_Sym *symbol = &elf->symbols[i];
        if (!shows_if_global(symbol) || may_lie_elsewhere(symbol) ||
            elf_symbol_is_compat(elf, symbol))
            continue;
        chosen = symbol;
        if ((symbol->st_size && !elf_symbol_is_weak(symbol)) || i > elf->hash.first + MOST_TRIED)
            break;
    }
    return chosen;
}

/* Runs as a callback only for the lock of dl_iterate_phdr, under which dlsym must not be called. */
static int prepare_tests(struct dl_phdr_info *first, size_t size, void *data)
{
    (void)size;
    survey *state = data;
    arena *memory = state->view->memory;
    loaded_table *table = state->view->source.table;
    loaded_update(table, first, state->view->source.program);
    VEC_EACH(object, &table->objects) {
        if ((*object)->scope != SCOPE_UNKNOWN)
            continue;
        (*object)->scope = SCOPE_UNCLEAR;
        const elf_object *elf = loaded_read(table, *object);
        const Elf64_Sym *symbol = elf ? choose_symbol(elf) : NULL;
        if (symbol)
            VEC_PUSH(memory, &state->tests,
                     (test){*object, text_copy(memory, elf_symbol_name(elf, symbol)),
                            elf->image.base + symbol->st_value});
    }
    return 1;
}

void global_sort_out(live_view *view)
{
    survey state = {.view = view};
    gated_iterate_phdr(prepare_tests, &state);
    for (size_t i = 0; i < state.tests.count && !view->memory->failed; i++) {
        const test *each = &state.tests.items[i];
        const uintptr_t found = (uintptr_t)dlsym(view->program, each->name);
        if (!found || found == each->address)
            each->object->scope = found ? SCOPE_GLOBAL : SCOPE_LOCAL;
    }
    (void)dlerror();
    view->source.table->changes += state.tests.count > 0;
}
