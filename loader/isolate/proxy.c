#include "isolate/proxy.h"

#include "base/fork_gate.h"
#include "isolate/nested.h"
#include "live/global.h"
#include "model/namespace.h"
#include "model/runtime.h"

#include <gnu/lib-names.h>
#include <gnu/libc-version.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Functions that learn the namespace from their return address, and so cannot be interposed. */
static const char *const caller_sensitive[] = {"dlopen", "dlmopen", "dlsym", "dlvsym",
                                               "dl_iterate_phdr"};

static bool is_c_part(const live_view *view, const live_object *library)
{
    const live_object *libc = live_named(view, LIBC_SO);
    return libc && namespace_needs_c_part(&libc->file.elf, &library->file.elf);
}

static bool is_sanitizer(const live_object *library)
{
    return library->from_start && runtime_is_sanitizer(&library->file.elf);
}

void proxy_load_c_library(void)
{
    static atomic_bool loaded;
    const bool has_merged = strverscmp(gnu_get_libc_version(), "2.34") >= 0;
    bool all_loaded = true;
    const runtime_part *part;
    for (size_t i = 0; !loaded && (part = runtime_c_part_at(i)); i++)
        if (part->entwined && !(part->merged && has_merged) &&
            !gated_dlopen(part->soname, RTLD_NOW | RTLD_LOCAL)) {
            all_loaded = false;
            (void)dlerror();
        }
    if (all_loaded)
        loaded = true;
}

typedef struct proxied_library {
    const live_view *view;
    const live_object *library;
    void *handle;
    bool c_part, sanitizer;
    bool global; /* so whatever precedes it in the global scope interposes it on purpose */
} proxied_library;

static uintptr_t address_in(const elf_object *object, const Elf64_Sym *symbol, void *handle)
{
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC && symbol->st_shndx != SHN_UNDEF)
        return (uintptr_t)live_symbol(handle, elf_symbol_name(object, symbol),
                                      elf_symbol_version(object, symbol));
    return symbol->st_value + (symbol->st_shndx == SHN_ABS ? 0 : object->image.base);
}

static bool is_caller_sensitive(const char *name)
{
    for (size_t i = 0; name[0] == 'd' && i < COUNT_OF(caller_sensitive); i++)
        if (text_equal(name, caller_sensitive[i]))
            return true;
    return false;
}

/* The loader calls __libc_early_init in each new libc. The real one has run already. */
static void initialise_nothing(void)
{
}

/* Returns the address that the proxy gives the symbol, or 0 to leave the symbol out. */
static uintptr_t address_to_offer(const proxied_library *from, const Elf64_Sym *symbol)
{
    const elf_object *object = &from->library->file.elf;
    const elf_query query = slots_query(object, symbol);
    /* A sanitizer's interceptors are reached through libc's proxy, and its C++ ones would throw
     * through the wrong unwinder. */
    if (from->sanitizer && !runtime_is_sanitizer_name(query.name))
        return 0;
    if (is_caller_sensitive(query.name)) {
        const uintptr_t own = from->c_part ? address_in(object, symbol, from->handle) : 0;
        return own && text_equal(query.name, "dlopen") ? nested_dlopen_for(own) : own;
    }
    if (from->c_part && text_equal(query.name, "__libc_early_init"))
        return (uintptr_t)initialise_nothing;

    const global_definition first =
        from->global ? global_find(from->view, &query) : (global_definition){0};
    if (first.object && first.object != from->library)
        return address_in(&first.object->file.elf, first.symbol, from->view->program);
    return address_in(object, symbol, from->handle);
}

static void add_symbol(arena *memory, stub_content *content, const elf_object *object,
                       const Elf64_Sym *symbol, uintptr_t address)
{
    /* The address is final, and a unique symbol would keep the namespace for good. */
    const int type = ELF64_ST_TYPE(symbol->st_info);
    const int info = ELF64_ST_INFO(elf_symbol_is_weak(symbol) ? STB_WEAK : STB_GLOBAL,
                                   type == STT_GNU_IFUNC ? STT_FUNC : type);
    const elf_version *version = elf_symbol_version(object, symbol);
    const uint16_t word = version && !version->library
                              ? object->symbol_versions[symbol - object->symbols]
                              : VER_NDX_GLOBAL;
    VEC_PUSH(memory, &content->symbols,
             (stub_symbol){elf_symbol_name(object, symbol), address, symbol->st_size, word,
                           (unsigned char)info});
}

static stub_content describe(const live_view *view, const live_object *library, void *handle)
{
    const elf_object *object = &library->file.elf;
    proxied_library from = {view, library, handle, is_c_part(view, library), is_sanitizer(library),
                            false};
    from.global = from.c_part || global_has(view, library);
    stub_content content = {0};
    for (size_t i = 0; i < object->version_count; i++)
        if (object->versions[i].name && !object->versions[i].library)
            VEC_PUSH(view->memory, &content.versions,
                     (stub_version){object->versions[i].name, (uint16_t)i});
    for (size_t i = object->hash.first; i < object->hash.end; i++) {
        const Elf64_Sym *symbol = &object->symbols[i];
        const uintptr_t address = live_has_address(symbol) ? address_to_offer(&from, symbol) : 0;
        if (address)
            add_symbol(view->memory, &content, object, symbol, address);
    }
    return content;
}

stub proxy_build(const live_view *view, const live_object *library, void *handle, const char *name)
{
    stub_content content = describe(view, library, handle);
    content.soname = name;
    return stub_build(view->memory, &content);
}

typedef struct common_proxies {
    arena memory;
    stub_vec proxies;
} common_proxies;

static void add_common(common_proxies *set, const live_view *view, const live_object *library)
{
    void *handle = *library->path ? live_hold(library->path) : NULL;
    stub_content content = describe(view, library, handle ? handle : view->program);
    content.soname = library->file.elf.soname ? library->file.elf.soname : "mcaload-sanitizer";
    /* What a namespace keeps for good links libc, which then keeps the other parts there too. */
    if (text_equal(content.soname, LIBC_SO))
        VEC_EACH(part, &view->objects)
            if (*part != library && is_c_part(view, *part))
                VEC_PUSH(view->memory, &content.needed, (*part)->file.elf.soname);
    VEC_PUSH(&set->memory, &set->proxies, stub_build(&set->memory, &content));
    live_close(handle);
}

/* pthread_once() would not do: running out of memory must not be final, and building takes the
 * loader's lock, which a waiting thread may hold. */
const stub_vec *proxy_get_common(const live_view *view)
{
    static _Atomic(common_proxies *) published;
    common_proxies *existing = atomic_load(&published);
    if (existing)
        return &existing->proxies;

    common_proxies *set = calloc(1, sizeof *set);
    if (!set)
        return NULL;
    VEC_EACH(library, &view->objects)
        if (is_c_part(view, *library) || is_sanitizer(*library))
            add_common(set, view, *library);
    if (!set->memory.failed && !view->memory->failed &&
        atomic_compare_exchange_strong(&published, &existing, set))
        return &set->proxies;
    arena_free(&set->memory);
    free(set);
    return existing ? &existing->proxies : NULL;
}
