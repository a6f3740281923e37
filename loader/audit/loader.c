#include "audit/loader.h"

#include "audit/kernel.h"
#include "audit/start.h"
#include "audit/tables.h"

#include <sys/mman.h>

typedef audit_map *holder_function(uintptr_t address);

/* struct r_debug_extended, which older headers lack. */
typedef struct debug_record {
    struct r_debug shown;
    struct debug_record *next; /* from version 2 */
} debug_record;

static loader_state loader;
static dynamic_tables symbols;
static uintptr_t *auditor_list; /* the first auditor, and then their number */

uintptr_t loader_symbol(const char *name)
{
    const Elf64_Sym *symbol = tables_resolve(&symbols, name, NULL);
    return symbol ? loader.map->l_addr + symbol->st_value : 0;
}

static loader_words words_of(const char *name)
{
    const Elf64_Sym *symbol = tables_resolve(&symbols, name, NULL);
    uintptr_t *first = (uintptr_t *)loader_symbol(name);
    return (loader_words){first, symbol ? first + symbol->st_size / sizeof *first : NULL};
}

/* Its last writable segment; an earlier one has only what is sealed after start-up. */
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

/* The list is the last member that is a pointer with a small count behind it. */
static uintptr_t *find_auditor_list(void)
{
    for (uintptr_t *words = loader.settled.end - 2; words >= loader.settled.first; words--)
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

const loader_state *loader_learn(audit_map *map, uintptr_t own_hook)
{
    loader.map = map;
    symbols = tables_read(map);
    loader.data = find_data();
    loader.changing = words_of("_rtld_global");
    loader.settled = words_of("_rtld_global_ro");
    holder_function *holder_of = (holder_function *)loader_symbol("_dl_find_dso_for_object");
    if (!loader.changing.end || !loader.settled.end || !holder_of ||
        !(auditor_list = find_auditor_list()))
        return NULL;
    loader_auditor *auditor = loader.auditors = (loader_auditor *)auditor_list[0];
    for (uint32_t left = (uint32_t)auditor_list[1]; auditor && left; left--) {
        *(is_ours(holder_of(auditor->open)) ? &loader.our_count : &loader.foreign_count) += 1;
        if (auditor->open == own_hook)
            loader.own = auditor;
        auditor = auditor->next;
    }
    loader.own_map = holder_of(own_hook);
    return loader.own && loader.own_map ? &loader : NULL;
}

/* A namespace starts with its first object and the number of its objects. What is left is what
 * closing the last of them leaves. libc's clean-up for Valgrind then passes over the library too,
 * where it would free memory that no malloc gave. */
void loader_return_namespace(void)
{
    uintptr_t *space = loader.changing.first;
    while (space + 1 < loader.changing.end && *space != (uintptr_t)loader.own_map)
        space++;
    if (space + 1 == loader.changing.end || (uint32_t)space[1] != 1)
        return;
    space[0] = space[1] = 0;
    debug_record *record = (debug_record *)loader_symbol("_r_debug");
    for (; record; record = record->shown.r_version > 1 ? record->next : NULL)
        if (record->shown.r_map == loader.own_map)
            record->shown.r_map = NULL;
    /* Before glibc 2.35 the records for debuggers are not chained. */
    for (; space < loader.changing.end; space++)
        if (*space == (uintptr_t)loader.own_map)
            *space = 0;
}

void loader_end_auditing(void)
{
    const Elf64_Phdr *sealed = map_segment(loader.map, PT_GNU_RELRO, NULL);
    const uintptr_t mask = ~(at_start->page_size - 1);
    const uintptr_t start = sealed ? loader.map->l_addr + sealed->p_vaddr : 0;
    const uintptr_t size = sealed ? ((start + sealed->p_memsz) & mask) - (start & mask) : 0;
    if (KERNEL(mprotect, start & mask, size, PROT_READ | PROT_WRITE) != 0)
        return;
    *(uint32_t *)&auditor_list[1] = 0;
    auditor_list[0] = 0;
    KERNEL(mprotect, start & mask, size, PROT_READ);
}
