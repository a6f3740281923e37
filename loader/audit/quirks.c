#include "audit/quirks.h"

#include "audit/arch.h"
#include "audit/start.h"
#include "audit/tables.h"

enum {
    BLOCK_ALIGNMENT = 128,
    BLOCK_REACH = 4096,
    SHORT_FUNCTION = 64,   /* bytes */
    TABLE_BEFORE_RANGE = 3 /* words of a link map, from the table of bindings to the mapped range */
};

typedef void free_function(uintptr_t block);

/* The head of a block of _dl_find_object's table. */
typedef struct unwinding_block {
    uintptr_t previous, allocation;
    size_t count, capacity;
} unwinding_block;

/* The PLT's relocations follow the ordinary ones, which are never lazy. So DT_RELASZ is stretched
 * over them, as some linkers do, and they are removed from ld.so's index of the dynamic section. */
void quirk_keep_binding_now(audit_map *object)
{
    const Elf64_Dyn **index = (const Elf64_Dyn **)((uintptr_t)object + sizeof(layout_head));
    const Elf64_Dyn *start = index[DT_RELA], *plt = index[DT_JMPREL],
                    *plt_size = index[DT_PLTRELSZ];
    Elf64_Dyn *size = tables_entry(object, DT_RELASZ);
    if (!tables_entry(object, DT_BIND_NOW) && !(tables_value(object, DT_FLAGS) & DF_BIND_NOW) &&
        !(tables_value(object, DT_FLAGS_1) & DF_1_NOW))
        return;
    if (!start || !plt || !plt_size || !size || index[DT_RELASZ] != size ||
        plt->d_un.d_ptr - start->d_un.d_ptr > size->d_un.d_val)
        return;
    size->d_un.d_val = plt->d_un.d_ptr + plt_size->d_un.d_val - start->d_un.d_ptr;
    index[DT_JMPREL] = index[DT_PLTREL] = index[DT_PLTRELSZ] = NULL;
}

quirk_dlmopen quirk_use_of_dlmopen(audit_map *object)
{
    const dynamic_tables tables = tables_read(object);
    bool calls = false, needs_binding = false;
    for (size_t i = 0; i < tables_reference_count(&tables); i++) {
        const Elf64_Sym *symbol = tables_reference(&tables, i);
        const bool is_dlmopen = symbol->st_shndx == SHN_UNDEF &&
                                string_equal(tables.strings + symbol->st_name, "dlmopen");
        calls |= is_dlmopen;
        needs_binding |=
            i < tables.relocations[0].count
                ? is_dlmopen
                : ELF64_R_TYPE(tables_relocation(&tables, i)->r_info) == R_X86_64_TLSDESC;
    }
    return !calls ? QUIRK_NO_DLMOPEN : needs_binding ? QUIRK_EAGER_DLMOPEN : QUIRK_LAZY_DLMOPEN;
}

/* The block was allocated after the library's map and just before its hooks, so it lies near one of
 * them. Only such addresses are followed, and not the one that marks the end of a mapping. */
static bool may_be_early_block(const loader_state *loader, uintptr_t address)
{
    const bool is_before_hooks = (uintptr_t)loader->own - address < BLOCK_REACH;
    const bool is_after_map = address - (uintptr_t)loader->own_map < BLOCK_REACH;
    return address % BLOCK_ALIGNMENT == 0 &&
           (is_before_hooks || (is_after_map && address % at_start->page_size));
}

void quirk_forget_early_block(const loader_state *loader)
{
    for (const uintptr_t *word = loader->data.first; word < loader->data.end; word++) {
        unwinding_block *block = (unwinding_block *)*word;
        if (may_be_early_block(loader, *word) && *word - block->allocation <= BLOCK_ALIGNMENT &&
            block->count - 1 < LAYOUT_MOST_SPACES && block->count < block->capacity)
            block->allocation = 0;
    }
}

/* Returns the target of a RIP-relative instruction, given the address of its end. */
static const unsigned char *relative_to(const unsigned char *end)
{
    int32_t distance;
    __builtin_memcpy(&distance, end - sizeof distance, sizeof distance);
    return end + distance;
}

static bool is_relative_load(const unsigned char *code)
{
    return code[0] == 0x8b && (code[1] & 0xc7) == 0x05;
}

/* On x86-64, __tls_get_addr aligns the stack with an AND, and calls its slow path. That loads the
 * number of threads in an update, tests it, branches, and loads the count, which lies in RELRO.
 * Other archs reach static TLS with no call of __tls_get_addr. */
uintptr_t *quirk_find_module_count(const loader_state *loader)
{
    if (ARCH != EM_X86_64)
        return NULL;
    const unsigned char *code = (const unsigned char *)loader_symbol("__tls_get_addr"),
                        *slow = NULL;
    for (const unsigned char *at = code; at && at < code + SHORT_FUNCTION && !slow; at++)
        if (at[0] == 0x83 && at[1] == 0xe4 && at[2] == 0xf0 && at[3] == 0xe8)
            slow = relative_to(at + 8);
    const Elf64_Phdr *relro = map_segment(loader->map, PT_GNU_RELRO, NULL);
    for (const unsigned char *at = slow; relro && at && at < slow + SHORT_FUNCTION; at++) {
        if (!is_relative_load(at) || at[6] != 0x85 || at[8] != 0x74 || at[10] != 0x48 ||
            !is_relative_load(at + 11))
            continue;
        uintptr_t *count = (uintptr_t *)(uintptr_t)relative_to(at + 17);
        if ((uintptr_t)count - loader->map->l_addr - relro->p_vaddr < relro->p_memsz && *count <= 1)
            return count;
    }
    return NULL;
}

/* ld.so allocates with the program's malloc, and itself calls the program's free at this point. */
void quirk_free_bindings(audit_map *program, audit_map *object)
{
    uintptr_t range[2] = {UINTPTR_MAX, 0};
    for (const Elf64_Phdr *load = NULL; (load = map_segment(object, PT_LOAD, load));) {
        if (!range[1])
            range[0] = (object->l_addr + load->p_vaddr) & ~(at_start->page_size - 1);
        range[1] = object->l_addr + load->p_vaddr + load->p_memsz;
    }
    uintptr_t *words = map_find_words(object, range, 2);
    const uintptr_t table = words ? words[-TABLE_BEFORE_RANGE] : 0;
    if (!table)
        return;
    const map_definition release =
        map_look_up(&map_body(program)->closure, "free", ARCH_FIRST_VERSION);
    if (!release.object || ELF64_ST_TYPE(release.symbol->st_info) != STT_FUNC)
        return;
    words[-TABLE_BEFORE_RANGE] = 0;
    ((free_function *)(release.object->l_addr + release.symbol->st_value))(table);
}
