#include "rules/evidence/string_abi.h"

#include "rules/engine/cases.h"
#include "rules/evidence/harmless.h"
#include "rules/evidence/interposition.h"

#include <string.h>

typedef enum layout {
    LAYOUT_NONE,
    LAYOUT_OLD,
    LAYOUT_NEW,
    LAYOUT_BOTH
} layout;

static const char layouts; /* the owner of memos */

/* Tells a file's layout by the members of std::string that it imports from libstdc++. */
static layout find_layout(const elf_object *elf)
{
    bool uses_cxx = false;
    VEC_EACH(dependency, &elf->dependencies)
        uses_cxx |= text_starts(dependency->name, "libstdc++");
    unsigned found = LAYOUT_NONE;
    const size_t end = !uses_cxx ? 0 : elf->hash.bloom ? elf->hash.first : elf->hash.end;
    for (size_t i = 1; i < end && i < elf->symbol_room; i++) {
        const char *name = elf_symbol_name(elf, &elf->symbols[i]);
        if (elf->symbols[i].st_shndx != SHN_UNDEF || !text_starts(name, "_ZN"))
            continue;
        name += strlen("_ZN") + (name[3] == 'K');
        found |= text_starts(name, "Ss")           ? LAYOUT_OLD
                 : text_starts(name, "St7__cxx11") ? LAYOUT_NEW
                                                   : LAYOUT_NONE;
    }
    return (layout)found;
}

static layout layout_of(rules_pass *pass, const ldso_file *file)
{
    bool fresh;
    layout *known = rules_memo(pass, &layouts, &file, sizeof file, sizeof *known, &fresh);
    if (fresh)
        *known = find_layout(&file->elf);
    return known ? *known : LAYOUT_NONE;
}

bool string_abi_is_mixed(rules_pass *pass)
{
    bool fresh, *mixed = rules_memo(pass, &layouts, "", 0, sizeof *mixed, &fresh);
    if (fresh) {
        bool seen[LAYOUT_BOTH + 1] = {false};
        VEC_EACH(file, &pass->process->world->files)
            if (!(*file)->defect.kind)
                seen[find_layout(&(*file)->elf)] = true;
        *mixed = seen[LAYOUT_OLD] && seen[LAYOUT_NEW];
    }
    return mixed && *mixed;
}

/* Whether the name is of std::regex's scanner: a standard template that holds a string but lacks
 * the ABI tag. */
static bool is_of_regex(const char *name)
{
    return text_starts(name, "_ZNSt8__detail8_Scanner") ||
           text_starts(name, "_ZNKSt8__detail8_Scanner");
}

bool string_abi_clashes(rules_pass *pass, const rule_case *the_case)
{
    const char *name = the_case->subject;
    if (!text_starts(name, "_ZN") || !elf_symbol_is_code(the_case->meant.symbol) ||
        (harmless_is_standard_cxx(name) ? !is_of_regex(name) : pass->loading != NULL))
        return false;
    const layout meant = layout_of(pass, the_case->meant.object->file),
                 landed = layout_of(pass, the_case->landed.object->file);
    return meant && landed && (meant ^ landed) == LAYOUT_BOTH &&
           (is_of_regex(name) ||
            !evidence_shows_twins(pass, name, the_case->meant, the_case->landed));
}

const char *string_abi_name(rules_pass *pass, const ldso_object *object)
{
    return layout_of(pass, object->file) == LAYOUT_OLD ? "the old" : "the C++11";
}
