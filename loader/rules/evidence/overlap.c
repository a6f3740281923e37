#include "rules/evidence/overlap.h"

#include "model/runtime.h"
#include "rules/engine/phrase.h"

bool overlap_counts(const Elf64_Sym *symbol)
{
    return elf_symbol_is_code(symbol) && elf_symbol_is_offered(symbol) &&
           symbol->st_shndx != SHN_UNDEF && !elf_symbol_is_weak(symbol);
}

elf_query overlap_query(const elf_object *elf, const Elf64_Sym *symbol)
{
    const char *name = elf_symbol_name(elf, symbol);
    return (elf_query){name, elf_symbol_version(elf, symbol), elf_name_hash(name), true, true};
}

/* Counts the file's own functions; with `also_in`, only those that are that file's too. */
static size_t count_functions(const elf_object *elf, const elf_object *also_in)
{
    size_t count = 0;
    for (size_t i = elf->hash.first; i < elf->hash.end; i++) {
        if (!overlap_counts(&elf->symbols[i]))
            continue;
        const elf_query query = also_in ? overlap_query(elf, &elf->symbols[i]) : (elf_query){0};
        const Elf64_Sym *other = also_in ? elf_lookup(also_in, &query) : NULL;
        count += !also_in || (other && overlap_counts(other));
    }
    return count;
}

bool overlap_is_library(const ldso_object *object)
{
    return (object->loader || object->linked || (object->resident && !object->sibling) ||
            object->file->elf.program) &&
           !runtime_is_c(&object->file->elf) && !runtime_is_sanitizer(&object->file->elf);
}

/* Returns the length of a soname without its release: of "libnl" in libnl-3.so.200. */
static size_t stem_length(const char *soname)
{
    size_t length = strcspn(soname, ".");
    while (length && strchr("0123456789-_", soname[length - 1]))
        length--;
    return length;
}

/* A later release may export several times as much as an earlier one. */
static bool have_one_name(const char *a, const char *b)
{
    return a && b && stem_length(a) == stem_length(b) && strncmp(a, b, stem_length(a)) == 0;
}

static overlap measure(const ldso_object *a, const ldso_object *b)
{
    const elf_object *left = &a->file->elf, *right = &b->file->elf;
    if (known_are_relatives(left, right) ||
        (runtime_is_unwinder(left) && runtime_is_unwinder(right)))
        return (overlap){0};
    const known_row *known = known_runtime_of(left, right);
    if (known || !overlap_is_library(a) || !overlap_is_library(b))
        return (overlap){.kind = known ? OVERLAP_BUILDS : OVERLAP_LITTLE, .known = known};
    const size_t counts[] = {count_functions(left, NULL), count_functions(right, NULL)};
    const bool swap = counts[1] < counts[0];
    const size_t fewer = counts[swap], more = counts[!swap];
    overlap found = {.shared = swap ? count_functions(right, left) : count_functions(left, right),
                     .smaller = (swap ? b : a)->file,
                     .smaller_count = fewer};
    if (found.shared < OVERLAP_MANY)
        found.kind = found.shared && found.shared == more ? OVERLAP_BUILDS : OVERLAP_LITTLE;
    else if (2 * found.shared > fewer)
        found.kind = 4 * found.shared > 3 * more || have_one_name(left->soname, right->soname)
                         ? OVERLAP_BUILDS
                         : OVERLAP_BUNDLE;
    return found;
}

overlap overlap_of(rules_pass *pass, const ldso_object *a, const ldso_object *b)
{
    static const char memo_owner;
    const bool in_order = a->file->number < b->file->number;
    /* A file may be one plugin, and another plugin's library. */
    const uintptr_t key[] = {(in_order ? a : b)->file->number, (in_order ? b : a)->file->number,
                             overlap_is_library(a) && overlap_is_library(b)};
    bool fresh;
    overlap *memo = rules_memo(pass, &memo_owner, key, sizeof key, sizeof *memo, &fresh);
    if (fresh)
        *memo = measure(a, b);
    return memo ? *memo : (overlap){0};
}

const char *overlap_describe(rules_pass *pass, const ldso_object *a, const ldso_object *b)
{
    const overlap common = overlap_of(pass, a, b);
    const bool swap = common.smaller == b->file;
    return SAY("%s also defines %zu of the %zu functions of %s", process_name_of(swap ? a : b),
               common.shared, common.smaller_count, process_name_of(swap ? b : a));
}
