#include "rules/evidence.h"

#include "code/twin.h"
#include "process/index.h"
#include "process/runtime.h"
#include "rules/harmless.h"
#include "rules/known_names.h"
#include "rules/record.h"

#include <string.h>

static const char pairs, firsts; /* owners of memos */

static twin_verdict compare_pair(rules_pass *pass, link_definition a, link_definition b)
{
    const Elf64_Sym *const key[] = {a.symbol, b.symbol};
    bool fresh;
    twin_verdict *verdict = rules_recall(pass, &pairs, key, sizeof key, sizeof *verdict, &fresh);
    if (fresh && !pass->twins)
        pass->twins = twin_comparer_new(pass->memory);
    if (fresh)
        *verdict = twin_compare(pass->twins, &a.object->file->elf, a.symbol, &b.object->file->elf,
                                b.symbol);
    return verdict ? *verdict : (twin_verdict){TWIN_UNKNOWN, "memory ran out"};
}

/* Where many files hold one helper, each is compared with the first, and not with every other. */
static twin_verdict compare(rules_pass *pass, const char *name, link_definition a,
                            link_definition b)
{
    bool fresh;
    link_definition *first = rules_recall(pass, &firsts, name, strlen(name), sizeof *first, &fresh);
    if (fresh)
        *first = b;
    if (first && first->symbol != a.symbol && first->symbol != b.symbol) {
        const twin_verdict left = compare_pair(pass, a, *first),
                           right = compare_pair(pass, b, *first);
        if (left.kind >= TWIN_STATEFUL && right.kind >= TWIN_STATEFUL)
            return left.kind <= right.kind ? left : right;
    }
    return compare_pair(pass, a, b);
}

bool evidence_shows_twins(rules_pass *pass, const char *name, link_definition a, link_definition b)
{
    return a.symbol == b.symbol || compare(pass, name, a, b).kind >= TWIN_STATEFUL;
}

bool evidence_shows_difference(rules_pass *pass, const char *name, link_definition a,
                               link_definition b)
{
    return compare(pass, name, a, b).kind == TWIN_DIFFERENT;
}

bool evidence_is_variable(link_definition definition)
{
    return ELF64_ST_TYPE(definition.symbol->st_info) == STT_OBJECT &&
           elf_image_is_writable(&definition.object->file->elf.image, definition.symbol->st_value);
}

bool evidence_is_allocation(const char *name)
{
    static const char *const operators[] = {"_Znw", "_Zna", "_Zdl", "_Zda"};
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (text_starts(name, operators[i]))
            return true;
    return false;
}

static bool settle(rule_case *one, evidence_kind kind, rule_verdict verdict, const char *fact)
{
    one->kind = (unsigned char)kind;
    one->verdict = verdict;
    one->remark = fact;
    return true;
}

static bool weigh_name(const process *whole, rule_case *one)
{
    const known_name *known = known_names_find(one->subject);
    const bool plugins_own = !one->meant.object->loader && !one->meant.object->file->elf.program;
    /* A plugin's own hook is what it wants to be called, so losing that may matter. */
    if (known)
        return settle(one, EVIDENCE_KNOWN_NAME,
                      known->kind == KNOWN_HOOK && plugins_own ? VERDICT_DOUBTFUL
                                                               : VERDICT_HARMLESS,
                      known->reason);
    if (evidence_is_allocation(one->subject) && runtime_is_cxx(&one->meant.object->file->elf))
        return settle(one, EVIDENCE_ALLOCATOR, VERDICT_DOUBTFUL, NULL);
    if (whole->habits.overrides_data && plugins_own && !elf_symbol_is_code(one->meant.symbol) &&
        process_is_hosts(whole, one->landed.object))
        return settle(one, EVIDENCE_PLACEHOLDER, VERDICT_HARMLESS,
                      "this host's plugins define placeholders, and mean its variables to win");
    return false;
}

/* Fortran's users of a library each define its common blocks, and rely on getting one copy. MPI
 * knows MPI_IN_PLACE and its kin by their address alone, so there the size does not matter. */
static bool is_common_block(const process *whole, const rule_case *one)
{
    const Elf64_Sym *meant = one->meant.symbol, *landed = one->landed.symbol;
    if (!text_ends(one->subject, "_") || text_starts(one->subject, "_Z") ||
        ELF64_ST_TYPE(meant->st_info) != STT_OBJECT ||
        ELF64_ST_TYPE(landed->st_info) != STT_OBJECT ||
        (landed->st_size < meant->st_size && !text_starts(one->subject, "mpi_fortran_")))
        return false;
    VEC_EACH(library, link_closure(whole->world, one->meant.object))
        if (elf_lookup_name(&(*library)->file->elf, one->subject) &&
            link_closure_has(whole->world, one->landed.object, (*library)->file))
            return true;
    return false;
}

bool evidence_weigh_name(const process *whole, rule_case *one)
{
    if (is_common_block(whole, one))
        return settle(one, EVIDENCE_KNOWN_NAME, VERDICT_HARMLESS,
                      "it is a library's Fortran common block, which its users must share");
    const bool both_data =
        !elf_symbol_is_code(one->meant.symbol) && !elf_symbol_is_code(one->landed.symbol);
    return (!process_shapes_differ(one->meant.symbol, one->landed.symbol) ||
            (both_data && whole->habits.overrides_data)) &&
           weigh_name(whole, one);
}

/* Taking a version name of a library that one links is no accident. */
static bool overrides_by_version(const process *whole, const rule_case *one)
{
    link_object *upper = one->landed.object;
    const link_object *lower = one->meant.object;
    const elf_version *ours = elf_symbol_version(&upper->file->elf, one->landed.symbol),
                      *theirs = elf_symbol_version(&lower->file->elf, one->meant.symbol);
    return upper->loader && ours && theirs && text_equal(ours->name, theirs->name) &&
           link_closure_has(whole->world, upper, lower->file);
}

/* Its own bytes are known, so only what it points to can have been left undecided. */
static bool is_comparable_data(link_definition definition)
{
    const elf_object *elf = &definition.object->file->elf;
    return ELF64_ST_TYPE(definition.symbol->st_info) == STT_OBJECT && definition.symbol->st_size &&
           !elf->program && !elf->image.loaded;
}

void evidence_weigh(rules_pass *pass, const link_load *load, rule_case *one)
{
    if (evidence_weigh_name(pass->process, one))
        return;
    /* A host that only selects components does not open Capstone. It has cures of its own. */
    if (pass->loading || process_shapes_differ(one->meant.symbol, one->landed.symbol))
        return;
    /* Reading code is slow, and would only turn one note into another. */
    if (one->modes && !(one->modes & 1U << pass->process->mode))
        return;
    const twin_verdict twins = compare(pass, one->subject, one->meant, one->landed);
    one->remark = twins.fact;
    one->undecided = twins.kind == TWIN_UNKNOWN;
    if (twins.kind == TWIN_SAME)
        settle(one, EVIDENCE_TWIN, VERDICT_HARMLESS, NULL);
    else if (twins.kind == TWIN_STATEFUL)
        settle(one, EVIDENCE_TWIN_STATE, VERDICT_DOUBTFUL, twins.fact);
    else if (process_is_start(load) && one->landed.object == load->root)
        settle(one, EVIDENCE_PROGRAM, VERDICT_DOUBTFUL, twins.fact);
    else if (overrides_by_version(pass->process, one))
        settle(one, EVIDENCE_VERSION, VERDICT_DOUBTFUL, twins.fact);
    else if (one->undecided && is_comparable_data(one->meant) && is_comparable_data(one->landed))
        settle(one, EVIDENCE_LIKE_DATA, VERDICT_DOUBTFUL, twins.fact);
}

bool evidence_weigh_weak(rules_pass *pass, rule_case *one)
{
    const link_object *landed = one->landed.object;
    /* The C library's weak names are aliases of real functions, and no defaults. */
    if (pass->loading || !(one->other || landed->sibling) || runtime_is_c(&landed->file->elf) ||
        (one->modes && !(one->modes & 1U << pass->process->mode)) ||
        !harmless_only_if_alike(one->subject, one->meant.symbol) ||
        !elf_symbol_is_weak(one->landed.symbol) || known_names_find(one->subject) ||
        text_equal(process_identity_of(landed), process_identity_of(one->meant.object)))
        return false;
    const twin_verdict twins = compare(pass, one->subject, one->meant, one->landed);
    return twins.kind == TWIN_DIFFERENT &&
           settle(one, EVIDENCE_WEAK_RIVAL, VERDICT_DOUBTFUL, twins.fact);
}

void evidence_close(rules_pass *pass)
{
    twin_comparer_close(pass->twins);
    pass->twins = NULL;
}
