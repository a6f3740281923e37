#include "disasm/pairing.h"

#include "elf/symbols.h"

#include <inttypes.h>

void twin_require(twin_pairing *pairing, twin_pair pair)
{
    const code_view *view = &pairing->sides[0]->view;
    if (code_view_spend(view, 4) &&
        map_add(pairing->scratch, &pairing->visited, &pair, sizeof pair) &&
        code_view_spend(view, 28))
        VEC_PUSH(pairing->scratch, &pairing->pairs, pair);
}

void twin_conclude(twin_pairing *pairing, twin_kind kind, const char *format, ...)
{
    static const int precedence[] = {
        [TWIN_SAME] = 0, [TWIN_STATEFUL] = 1, [TWIN_UNKNOWN] = 2, [TWIN_DIFFERENT] = 3};
    if (precedence[kind] <= precedence[pairing->verdict.kind] &&
        !(kind == TWIN_UNKNOWN && pairing->verdict.only_start))
        return;
    va_list arguments;
    va_start(arguments, format);
    pairing->verdict = (twin_verdict){
        .kind = kind, .fact = text_vformat(pairing->sides[0]->view.memory, format, arguments)};
    va_end(arguments);
}

void twin_conclude_at(twin_pairing *pairing, twin_kind kind, const char *what, const uint64_t at[2])
{
    twin_conclude(pairing, kind, "%s, at %#" PRIx64 " and %#" PRIx64, what, at[0], at[1]);
}

/* A relocation, with what its symbol says. */
typedef struct target {
    const elf_object *object;
    const code_reloc *reloc;
    const char *name, *version; /* NULL if there is none */
    bool inside;                /* the object defines the target, at `address` */
    uint64_t address;
} target;

static target target_of(const code_view *view, const code_reloc *reloc)
{
    target found = {view->object, reloc, .inside = reloc->kind == CODE_RELOC_ADDRESS,
                    .address = reloc->addend};
    if (!reloc->symbol)
        return found;
    const elf_version *version = elf_symbol_version(view->object, reloc->symbol);
    const unsigned type = ELF64_ST_TYPE(reloc->symbol->st_info);
    found.name = elf_symbol_name(view->object, reloc->symbol);
    found.version = version ? version->name : NULL;
    found.inside = reloc->symbol->st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_OBJECT);
    found.address += reloc->symbol->st_value;
    code_view_spend(view, strlen(found.name) / 16 + (version ? strlen(version->name) / 16 : 0));
    return found;
}

static const char *spell(arena *memory, const target *used)
{
    if (!used->name)
        return "something of its own";
    return text_format(memory, "%.200s%s%.100s", used->name, used->version ? "@" : "",
                       used->version ? used->version : "");
}

/* One object imports what the other, bound to itself, exports under that name. */
static bool exports(const target *owner, const target *user)
{
    const Elf64_Sym *symbol = user->name && !owner->name && owner->inside
                                  ? elf_lookup_name(owner->object, user->name)
                                  : NULL;
    return symbol && symbol->st_value + user->reloc->addend == owner->address;
}

static bool have_same_name(const target *a, const target *b)
{
    return a->name && text_equal(a->name, b->name) && a->reloc->addend == b->reloc->addend &&
           (!a->version || !b->version || !strcmp(a->version, b->version));
}

void twin_require_relocs(twin_pairing *pairing, const code_reloc *first, const code_reloc *second)
{
    const target a = target_of(&pairing->sides[0]->view, first),
                 b = target_of(&pairing->sides[1]->view, second);
    const uint64_t at[2] = {first->address, second->address};
    if (have_same_name(&a, &b) || (!a.inside && exports(&b, &a)) || (!b.inside && exports(&a, &b)))
        return;
    if (first->kind == CODE_RELOC_TLS && second->kind == CODE_RELOC_TLS)
        twin_conclude_at(pairing, TWIN_STATEFUL, "each uses a thread-local variable of its own",
                         at);
    else if (first->kind == CODE_RELOC_IFUNC && second->kind == CODE_RELOC_IFUNC)
        twin_require(pairing, (twin_pair){{a.address, b.address}, .reach = TWIN_ENTRY});
    else if (a.inside && b.inside && (!a.name || !b.name || !strcmp(a.name, b.name)))
        twin_require(pairing, (twin_pair){{a.address, b.address}, .reach = TWIN_POINTEE});
    else
        twin_conclude(pairing, TWIN_DIFFERENT, "one uses %s where the other uses %s",
                      spell(pairing->scratch, &a), spell(pairing->scratch, &b));
}
