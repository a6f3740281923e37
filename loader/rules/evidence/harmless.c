#include "rules/evidence/harmless.h"

#include "model/name_index.h"
#include "model/runtime.h"

#include <string.h>

static bool is_one_of(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

bool harmless_is_linker_made(const char *name, const Elf64_Sym *symbol)
{
    static const char *const reserved[] = {"_init",
                                           "_fini",
                                           "_end",
                                           "_edata",
                                           "_etext",
                                           "__etext",
                                           "__end__",
                                           "__bss_start",
                                           "__bss_start__",
                                           "__bss_end__",
                                           "_bss_end__",
                                           "__data_start",
                                           "__dso_handle",
                                           "_DYNAMIC",
                                           "_GLOBAL_OFFSET_TABLE_",
                                           "__TMC_END__",
                                           "__executable_start",
                                           "__ehdr_start"};
    /* A program may have variables of these names; the linker's have no type. */
    static const char *const plain[] = {"end", "edata", "etext", "data_start"};
    if (name[0] == '_')
        return name[1] != 'Z' && is_one_of(name, reserved, COUNT_OF(reserved));
    return ELF64_ST_TYPE(symbol->st_info) == STT_NOTYPE && is_one_of(name, plain, COUNT_OF(plain));
}

bool harmless_is_standard_cxx(const char *name)
{
    if (!text_starts(name, "_Z"))
        return false;
    /* Skips the marks of a vtable, type information, guard, clone or thread-local, then those of a
     * local or nested name and its qualifiers, to the outermost namespace. */
    const char *at = name + 2;
    if ((at[0] == 'T' || at[0] == 'G') && at[1])
        at += text_starts(at, "GTt") ? 3 : 2;
    at += strspn(at, "ZNKVROP");
    return (at[0] == 'S' && at[1] && strchr("tabsiod", at[1])) || text_starts(at, "9__gnu_cxx") ||
           text_starts(at, "10__cxxabiv1");
}

static bool is_vague(const Elf64_Sym *symbol)
{
    return elf_symbol_is_weak(symbol) || elf_symbol_is_unique(symbol);
}

/* A library may hold the one strong copy of type information or of the standard library's
 * templates. */
bool harmless_is_vague_linkage(const char *name, const Elf64_Sym *meant, const Elf64_Sym *landed)
{
    if (!text_starts(name, "_Z"))
        return elf_symbol_is_unique(meant) && elf_symbol_is_unique(landed);
    /* Only inline functions and templates export statics and guards, whatever their binding. */
    if ((is_vague(meant) && is_vague(landed)) || text_starts(name, "_ZZ") ||
        text_starts(name, "_ZGV"))
        return true;
    return (is_vague(meant) || is_vague(landed)) &&
           (text_starts(name, "_ZT") || harmless_is_standard_cxx(name));
}

bool harmless_only_if_alike(const char *name, const Elf64_Sym *symbol)
{
    if (!elf_symbol_is_weak(symbol))
        return false;
    if (!text_starts(name, "_Z"))
        return !harmless_is_linker_made(name, symbol);
    return ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && name[2] != 'T' && name[2] != 'G' &&
           !harmless_is_standard_cxx(name);
}

bool harmless_is_overridable(const elf_reference *reference)
{
    const Elf64_Sym *symbol = reference->symbol;
    return symbol->st_shndx != SHN_UNDEF &&
           (elf_symbol_is_weak(symbol) || harmless_is_linker_made(reference->query.name, symbol));
}

/* Whether the two cannot be one thing, weak or not: two classes of one name, say, whose vtables
 * differ in size. A strong C definition may have any size, since somebody wrote it to override. */
static bool is_misfit(const char *name, const Elf64_Sym *meant, const Elf64_Sym *landed)
{
    if (!symbol_shapes_differ(meant, landed) || harmless_is_standard_cxx(name))
        return false;
    return elf_symbol_is_code(meant) || elf_symbol_is_code(landed) || text_starts(name, "_Z") ||
           (is_vague(landed) && landed->st_size < meant->st_size);
}

bool harmless_stands_in(const ldso_object *referrer, const char *name, ldso_definition meant,
                        ldso_definition landed)
{
    const ldso_file *from = meant.object->file, *to = landed.object->file;
    if (from == to || harmless_is_linker_made(name, meant.symbol) ||
        (runtime_is_c(&from->elf) && runtime_is_c(&to->elf)) ||
        (runtime_is_unwinder(&from->elf) && runtime_is_unwinder(&to->elf)))
        return true;
    /* Unique objects have a rule of their own. */
    if (elf_symbol_is_unique(meant.symbol) && elf_symbol_is_unique(landed.symbol))
        return true;
    return ((meant.object == referrer && elf_symbol_is_weak(meant.symbol)) ||
            harmless_is_vague_linkage(name, meant.symbol, landed.symbol)) &&
           !is_misfit(name, meant.symbol, landed.symbol);
}
