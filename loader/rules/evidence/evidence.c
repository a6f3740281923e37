#include "rules/evidence/evidence.h"

#include "disasm/twin.h"
#include "elf/notes.h"
#include "model/name_index.h"
#include "model/known.h"
#include "model/runtime.h"
#include "model/slots.h"
#include "rules/evidence/harmless.h"
#include "rules/engine/cases.h"

#include <string.h>

static const char pairs, firsts, stored_files; /* owners of memos */

/* The file that a loaded object came from, or NULL if that has been replaced. Memory no longer
 * shows how its variables began, and has no table of private symbols. */
static const elf_object *as_stored(rules_pass *pass, const link_file *file)
{
    if (!file->elf.image.loaded)
        return &file->elf;
    bool fresh;
    const elf_object **stored =
        rules_recall(pass, &stored_files, &file, sizeof file, sizeof *stored, &fresh);
    const link_file *found = fresh ? link_file_open(pass->process->world, file->path) : NULL;
    if (found && !found->problem.fault &&
        (elf_same_build(&found->elf.image, &file->elf.image) || link_files_alike(found, file)))
        *stored = &found->elf;
    return stored ? *stored : NULL;
}

/* By name, since tools such as patchelf keep the build id and may reorder the symbols. */
static const Elf64_Sym *symbol_in(const elf_object *stored, const link_file *file,
                                  const Elf64_Sym *symbol)
{
    if (!stored || stored == &file->elf)
        return stored ? symbol : NULL;
    const elf_query query = slots_query(&file->elf, symbol);
    return elf_lookup(stored, &query);
}

static twin_verdict compare_files(rules_pass *pass, const link_file *a, const Elf64_Sym *in_a,
                                  const link_file *b, const Elf64_Sym *in_b)
{
    const elf_object *left = as_stored(pass, a), *right = as_stored(pass, b);
    in_a = symbol_in(left, a, in_a);
    in_b = symbol_in(right, b, in_b);
    if (!in_a || !in_b)
        return (twin_verdict){TWIN_UNKNOWN, "a file has been replaced since it was loaded"};
    if (!pass->twins)
        pass->twins = twin_comparer_new(pass->memory);
    return twin_compare(pass->twins, left, in_a, right, in_b);
}

static twin_verdict compare_pair(rules_pass *pass, link_definition a, link_definition b)
{
    const Elf64_Sym *const key[] = {a.symbol, b.symbol};
    bool fresh;
    twin_verdict *verdict = rules_recall(pass, &pairs, key, sizeof key, sizeof *verdict, &fresh);
    if (fresh)
        *verdict = compare_files(pass, a.object->file, a.symbol, b.object->file, b.symbol);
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

/* A definition is its own twin, and the comparison says whether it reaches state. */
bool evidence_shows_no_state(rules_pass *pass, const link_file *file)
{
    const elf_object *elf = &file->elf;
    if (elf->tls_size)
        return false;
    for (size_t i = elf->hash.first; i < elf->hash.end; i++) {
        const Elf64_Sym *symbol = &elf->symbols[i];
        if (elf_symbol_is_offered(symbol) && symbol->st_shndx != SHN_UNDEF &&
            symbol->st_shndx != SHN_ABS &&
            !harmless_is_linker_made(elf_symbol_name(elf, symbol), symbol) &&
            compare_files(pass, file, symbol, file, symbol).kind != TWIN_SAME)
            return false;
    }
    return true;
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

/* Whether both definers are, or link, one library that defines the name. */
static bool share_a_definer(const process *whole, const rule_case *one)
{
    VEC_EACH(library, link_closure(whole->world, one->meant.object))
        if (elf_lookup_name(&(*library)->file->elf, one->subject) &&
            link_closure_has(whole->world, one->landed.object, (*library)->file))
            return true;
    return false;
}

/* Anyone else's function of that name may be another thing altogether. */
static bool may_take_hook(const process *whole, const known_row *hook, const rule_case *one)
{
    const link_object *winner = one->landed.object;
    return winner == whole->program || winner->file->elf.program ||
           (hook->kind == KNOWN_LIBRARY_HOOK && share_a_definer(whole, one));
}

static bool weigh_name(const process *whole, rule_case *one)
{
    const known_row *known = known_name(one->subject);
    const link_object *meant = one->meant.object;
    const bool plugins_own = !meant->loader && !meant->resident && !meant->file->elf.program;
    if (known && known->kind == KNOWN_STAND_IN)
        return settle(one, EVIDENCE_STAND_IN, VERDICT_HARMLESS, known->reason);
    const bool excused = known && may_take_hook(whole, known, one);
    if (excused && known->kind == KNOWN_UNUSED_CLASH)
        return settle(one, EVIDENCE_UNUSED, VERDICT_DOUBTFUL, known->reason);
    /* A plugin's own hook is what it wants to be called, so losing that may matter. */
    if (excused)
        return settle(one, EVIDENCE_KNOWN_NAME, plugins_own ? VERDICT_DOUBTFUL : VERDICT_HARMLESS,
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
    return share_a_definer(whole, one);
}

bool evidence_weigh_name(const process *whole, rule_case *one)
{
    const elf_object *meant = &one->meant.object->file->elf,
                     *landed = &one->landed.object->file->elf;
    if (known_widths_differ(meant, landed, one->subject))
        return settle(one, EVIDENCE_WIDTH, VERDICT_USUAL, NULL);
    if (known_are_relatives(meant, landed))
        return settle(one, EVIDENCE_FAMILY, VERDICT_HARMLESS, known_family(meant)->reason);
    const known_row *standard =
        elf_symbol_is_code(one->meant.symbol) && elf_symbol_is_code(one->landed.symbol)
            ? known_standard(meant, landed, one->subject)
            : NULL;
    if (standard)
        return settle(one, EVIDENCE_STAND_IN, VERDICT_HARMLESS, standard->reason);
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
static bool is_comparable_data(rules_pass *pass, link_definition definition)
{
    const elf_object *elf = as_stored(pass, definition.object->file);
    return ELF64_ST_TYPE(definition.symbol->st_info) == STT_OBJECT && definition.symbol->st_size &&
           elf && !elf->program;
}

void evidence_weigh(rules_pass *pass, const link_load *load, rule_case *one)
{
    if (evidence_weigh_name(pass->process, one))
        return;
    if (process_shapes_differ(one->meant.symbol, one->landed.symbol))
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
    else if (one->undecided && is_comparable_data(pass, one->meant) &&
             is_comparable_data(pass, one->landed))
        settle(one, EVIDENCE_LIKE_DATA, VERDICT_DOUBTFUL, twins.fact);
}

bool evidence_weigh_weak(rules_pass *pass, rule_case *one)
{
    const link_object *landed = one->landed.object;
    /* The C library's weak names are aliases of real functions, and no defaults. */
    if (pass->loading || !(one->other || landed->sibling) || runtime_is_c(&landed->file->elf) ||
        (one->modes && !(one->modes & 1U << pass->process->mode)) ||
        !harmless_only_if_alike(one->subject, one->meant.symbol) ||
        !elf_symbol_is_weak(one->landed.symbol) || known_name(one->subject) ||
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
