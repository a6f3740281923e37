#include "audit/loader.h"

#include "audit/kernel.h"
#include "audit/start.h"
#include "audit/tables.h"

#include <sys/mman.h>

typedef audit_map *object_at_function(uintptr_t address);

/* struct r_debug_extended, which older headers lack. */
typedef struct debug_entry {
    struct r_debug base;
    struct debug_entry *next; /* from version 2 */
} debug_entry;

static loader_state loader;
static dynamic_tables symbols;
static uintptr_t *auditor_list; /* the first auditor, and then their number */

uintptr_t loader_symbol(const char *name)
{
    const Elf64_Sym *symbol = tables_resolve(&symbols, name, NULL);
    return symbol ? loader.map->l_addr + symbol->st_value : 0;
}

static loader_words symbol_words(const char *name)
{
    const Elf64_Sym *symbol = tables_resolve(&symbols, name, NULL);
    uintptr_t *first = (uintptr_t *)loader_symbol(name);
    return (loader_words){first, symbol ? first + symbol->st_size / sizeof *first : NULL};
}

/* Returns ld.so's last writable segment; an earlier one holds only RELRO data. */
static loader_words find_data(void)
{
    loader_words found = {0};
    for (const Elf64_Phdr *load = NULL; (load = map_segment(loader.map, PT_LOAD, load));)
        if (load->p_flags & PF_W) {
            const uintptr_t start = loader.map->l_addr + load->p_vaddr, mask = ~(sizeof start - 1);
            found = (loader_words){(uintptr_t *)(start & mask),
                                   (uintptr_t *)((start + load->p_memsz) & mask)};
        }
    return found;
}

/* The list of auditors is the last pointer in _rtld_global_ro with a small count behind it. */
static uintptr_t *find_auditor_list(void)
{
    for (uintptr_t *words = loader.global_ro.end - 2; words >= loader.global_ro.first; words--)
        if (words[0] > at_start->page_size && words[0] % sizeof *words == 0 &&
            (uint32_t)words[1] - 1 < LAYOUT_MOST_SPACES)
            return words;
    return NULL;
}

static bool is_ours(audit_map *library)
{
    const char *soname = library ? tables_read(library).soname : NULL;
    return soname && string_after(soname, OUR_PREFIX);
}

/* The calls follow the address of _dl_mcount. Each leads into ld.so, or into an earlier auditor. */
static loader_calls *find_calls(object_at_function *object_at)
{
    const size_t count = sizeof(loader_calls) / sizeof(uintptr_t);
    const uintptr_t marker = loader_symbol("_dl_mcount");
    uintptr_t *words = loader.global_ro.first;
    while (words + count < loader.global_ro.end && *words != marker)
        words++;
    if (!marker || words + count == loader.global_ro.end)
        return NULL;
    for (size_t i = 1; i <= count; i++)
        if ((words[i] < loader.map->l_addr || words[i] >= (uintptr_t)loader.data.first) &&
            !is_ours(object_at(words[i])))
            return NULL;
    return (loader_calls *)(words + 1);
}

const loader_state *loader_inspect(audit_map *map, uintptr_t own_hook)
{
    loader.map = map;
    symbols = tables_read(map);
    loader.data = find_data();
    loader.global = symbol_words("_rtld_global");
    loader.global_ro = symbol_words("_rtld_global_ro");
    object_at_function *object_at = (object_at_function *)loader_symbol("_dl_find_dso_for_object");
    if (!loader.global.end || !loader.global_ro.end || !object_at ||
        !(auditor_list = find_auditor_list()))
        return NULL;
    loader_auditor *auditor = loader.auditors = (loader_auditor *)auditor_list[0];
    for (uint32_t left = (uint32_t)auditor_list[1]; auditor && left; left--) {
        *(is_ours(object_at(auditor->open)) ? &loader.our_count : &loader.foreign_count) += 1;
        if (auditor->open == own_hook)
            loader.own = auditor;
        auditor = auditor->next;
    }
    loader.own_map = object_at(own_hook);
    loader.calls = find_calls(object_at);
    loader.lock =
        layout_find_lock(loader.global.first, (uint64_t)(loader.global.end - loader.global.first));
    return loader.own && loader.own_map ? &loader : NULL;
}

/* A namespace starts with its first object and the number of its objects. Both are cleared, as
 * closing its last object would do. libc's clean-up for Valgrind then passes over the library too,
 * where it would free memory that no malloc gave. */
void loader_return_namespace(void)
{
    uintptr_t *space = loader.global.first;
    while (space + 1 < loader.global.end && *space != (uintptr_t)loader.own_map)
        space++;
    if (space + 1 == loader.global.end || (uint32_t)space[1] != 1)
        return;
    space[0] = space[1] = 0;
    debug_entry *entry = (debug_entry *)loader_symbol("_r_debug");
    for (; entry; entry = entry->base.r_version > 1 ? entry->next : NULL)
        if (entry->base.r_map == loader.own_map)
            entry->base.r_map = NULL;
    /* Before glibc 2.35 the r_debug structs are not chained. */
    for (; space < loader.global.end; space++)
        if (*space == (uintptr_t)loader.own_map)
            *space = 0;
}

void loader_end_auditing(void)
{
    const Elf64_Phdr *relro = map_segment(loader.map, PT_GNU_RELRO, NULL);
    const uintptr_t mask = ~(at_start->page_size - 1);
    const uintptr_t start = relro ? loader.map->l_addr + relro->p_vaddr : 0;
    const uintptr_t size = relro ? ((start + relro->p_memsz) & mask) - (start & mask) : 0;
    if (KERNEL(mprotect, start & mask, size, PROT_READ | PROT_WRITE) != 0)
        return;
    *(uint32_t *)&auditor_list[1] = 0;
    auditor_list[0] = 0;
    KERNEL(mprotect, start & mask, size, PROT_READ);
}
