#include "rules/evidence/string_abi.h"

#include "rules/engine/cases.h"
#include "rules/evidence/harmless.h"
#include "rules/evidence/interposition.h"

#include <ctype.h>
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

const char *string_abi_of_name(const char *name)
{
    return strstr(name, "cxx11")    ? "the C++11 std::string (-D_GLIBCXX_USE_CXX11_ABI=1)"
           : strstr(name, "St3__1") ? "libc++ (-stdlib=libc++)"
                                    : "the old std::string (-D_GLIBCXX_USE_CXX11_ABI=0)";
}

/* Returns the scopes and the name of a mangled entity, without its ABI tags and parameters. */
static const char *entity_of(arena *memory, const char *name)
{
    text entity = {.memory = memory};
    const char *at = name + strlen("_Z");
    for (at += strspn(at, "NKVRO"); isdigit((unsigned char)*at);) {
        char *start;
        const size_t length = strtoul(at, &start, 10);
        at = start + strnlen(start, length);
        text_add(&entity, "%.*s:", (int)(at - start), start);
        at += text_starts(at, "B5cxx11") ? strlen("B5cxx11") : 0;
        if (name[2] != 'N')
            break;
    }
    if (entity.length && name[2] == 'N' && *at != 'E')
        text_add(&entity, "%.2s", at); /* a constructor, a destructor or an operator */
    return text_string(&entity);
}

/* Whether the name shows its ABI. A function that only returns a string has no mark under the old
 * one, but its counterpart then has a tag. */
static bool is_marked(const char *name, const char *counterpart)
{
    static const char *const marks[] = {"cxx11", "St3__1", "Ss", "SbI", "St4list"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(name, marks[i]))
            return true;
    return strstr(counterpart, "B5cxx11") != NULL;
}

const char *string_abi_find_counterpart(arena *memory, const elf_object *elf, const char *name)
{
    const char *entity = text_starts(name, "_Z") ? entity_of(memory, name) : "";
    const size_t shared = strspn(name, "_ZNKVRO0123456789") + strcspn(entity, ":");
    for (size_t i = elf->hash.first; *entity && i < elf->hash.end; i++) {
        const char *other = elf_symbol_name(elf, &elf->symbols[i]);
        if (elf->symbols[i].st_shndx == SHN_UNDEF || strncmp(name, other, shared) != 0 ||
            text_equal(string_abi_of_name(name), string_abi_of_name(other)))
            continue;
        if (is_marked(name, other) && is_marked(other, name) &&
            text_equal(entity, entity_of(memory, other)))
            return other;
    }
    return NULL;
}
