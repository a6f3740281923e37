#include "rules/evidence/interposition.h"

#include "disasm/twin.h"
#include "elf/notes.h"
#include "elf/pieces.h"
#include "model/known.h"
#include "model/name_index.h"
#include "model/runtime.h"
#include "model/slots.h"
#include "rules/engine/cases.h"
#include "rules/evidence/harmless.h"
#include "rules/evidence/startup.h"

#include <string.h>

static const char pairs, firsts, stored_files, differing; /* owners of memos */

/* Returns the file on disk that a loaded object came from, or NULL if it has been replaced. Memory
 * shows neither the initial values of variables nor private symbols. */
static const elf_object *as_stored(rules_pass *pass, const ldso_file *file)
{
    if (!file->elf.image.loaded)
        return &file->elf;
    bool fresh;
    const elf_object **stored =
        rules_memo(pass, &stored_files, &file, sizeof file, sizeof *stored, &fresh);
    const ldso_file *found = fresh ? ldso_file_open(pass->process->world, file->path) : NULL;
    if (found && !found->defect.kind &&
        (elf_same_build(&found->elf.image, &file->elf.image) || ldso_files_alike(found, file)))
        *stored = &found->elf;
    return stored ? *stored : NULL;
}

/* Returns the stored file's entry for a loaded symbol. It goes by name, since tools such as
 * patchelf keep the build id and may reorder the symbols. */
static const Elf64_Sym *symbol_in(const elf_object *stored, const ldso_file *file,
                                  const Elf64_Sym *symbol)
{
    if (!stored || stored == &file->elf)
        return stored ? symbol : NULL;
    const elf_query query = slots_query(&file->elf, symbol);
    return elf_lookup(stored, &query);
}

static twin_verdict compare_files(rules_pass *pass, const ldso_file *a, const Elf64_Sym *in_a,
                                  const ldso_file *b, const Elf64_Sym *in_b)
{
    const elf_object *left = as_stored(pass, a), *right = as_stored(pass, b);
    in_a = symbol_in(left, a, in_a);
    in_b = symbol_in(right, b, in_b);
    if (!in_a || !in_b)
        return (twin_verdict){.kind = TWIN_UNKNOWN,
                              .fact = "a file has been replaced since it was loaded"};
    if (!pass->twins)
        pass->twins = twin_comparer_new(pass->memory);
    return twin_compare(pass->twins, left, in_a, right, in_b);
}

static twin_verdict compare_pair(rules_pass *pass, ldso_definition a, ldso_definition b)
{
    const Elf64_Sym *const key[] = {a.symbol, b.symbol};
    bool fresh;
    twin_verdict *verdict = rules_memo(pass, &pairs, key, sizeof key, sizeof *verdict, &fresh);
    if (!fresh)
        return verdict ? *verdict : (twin_verdict){.kind = TWIN_UNKNOWN, .fact = "memory ran out"};
    /* The processes of a prefix have the same symbols for the files that they share. */
    shared_map *known = pass->process->prefix ? pass->process->prefix->twins : NULL;
    const twin_verdict *earlier = known ? shared_map_get(known, key, sizeof key) : NULL;
    *verdict = earlier ? *earlier
                       : compare_files(pass, a.object->file, a.symbol, b.object->file, b.symbol);
    if (known && !earlier)
        shared_map_put(pass->memory, known, key, sizeof key, verdict);
    return *verdict;
}

/* Compares two definitions of a name. Where many files define it, each is compared with the first
 * definition, and two twins of that one need no comparison with each other. */
static twin_verdict compare(rules_pass *pass, const char *name, ldso_definition a,
                            ldso_definition b)
{
    bool fresh;
    ldso_definition *first = rules_memo(pass, &firsts, name, strlen(name), sizeof *first, &fresh);
    if (fresh)
        *first = b;
    if (first && first->symbol != a.symbol && first->symbol != b.symbol) {
        const twin_verdict left = compare_pair(pass, a, *first),
                           right =
                               left.kind >= TWIN_STATEFUL ? compare_pair(pass, b, *first) : left;
        if (left.kind >= TWIN_STATEFUL && right.kind >= TWIN_STATEFUL)
            return left.kind <= right.kind ? left : right;
    }
    return compare_pair(pass, a, b);
}

bool evidence_shows_twins(rules_pass *pass, const char *name, ldso_definition a, ldso_definition b)
{
    return a.symbol == b.symbol || compare(pass, name, a, b).kind >= TWIN_STATEFUL;
}

bool evidence_shows_difference(rules_pass *pass, const char *name, ldso_definition a,
                               ldso_definition b)
{
    return compare(pass, name, a, b).kind == TWIN_DIFFERENT;
}

/* Compares each export with itself, which shows whether it reaches state. */
bool evidence_shows_no_state(rules_pass *pass, const ldso_file *file)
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

bool evidence_is_variable(ldso_definition definition)
{
    return ELF64_ST_TYPE(definition.symbol->st_info) == STT_OBJECT &&
           elf_image_is_writable(&definition.object->file->elf.image, definition.symbol->st_value);
}

bool evidence_is_allocation(const char *name)
{
    return text_starts(name, "_Znw") || text_starts(name, "_Zna") || text_starts(name, "_Zdl") ||
           text_starts(name, "_Zda");
}

/* Returns true, so that a caller can settle a case and say so in one statement. */
static bool settle(rule_case *the_case, evidence_kind kind, rule_verdict verdict, const char *fact)
{
    the_case->kind = (unsigned char)kind;
    the_case->verdict = verdict;
    the_case->remark = fact;
    return true;
}

/* Whether both definers are, or link, one library that defines the name. */
static bool share_a_definer(const process *model, const rule_case *the_case)
{
    VEC_EACH(library, ldso_closure(model->world, the_case->meant.object))
        if (elf_lookup_name(&(*library)->file->elf, the_case->subject) &&
            ldso_closure_has(model->world, the_case->landed.object, (*library)->file))
            return true;
    return false;
}

/* Whether the captor is one that the hook is meant for. Any other file's function of that name may
 * be another thing altogether. */
static bool may_take_hook(const process *model, const known_row *hook, const rule_case *the_case)
{
    const ldso_object *winner = the_case->landed.object;
    return winner == model->program || winner->file->elf.program ||
           (hook->kind == KNOWN_LIBRARY_HOOK && share_a_definer(model, the_case));
}

static bool weigh_known_name(const process *model, rule_case *the_case)
{
    const known_row *known = known_name(the_case->subject);
    const ldso_object *meant = the_case->meant.object;
    const bool plugins_own = !meant->loader && !meant->resident && !meant->file->elf.program &&
                             !known_family(&meant->file->elf);
    if (known && known->kind == KNOWN_STAND_IN)
        return settle(the_case, EVIDENCE_STAND_IN, VERDICT_HARMLESS, known->reason);
    const bool excused = known && may_take_hook(model, known, the_case);
    if (excused && known->kind == KNOWN_UNUSED_CLASH)
        return settle(the_case, EVIDENCE_UNUSED, VERDICT_DOUBTFUL, known->reason);
    /* A plugin that defines a hook wants its own to be called, so losing it may matter. */
    if (excused)
        return settle(the_case, EVIDENCE_KNOWN_NAME,
                      plugins_own ? VERDICT_DOUBTFUL : VERDICT_HARMLESS, known->reason);
    if (evidence_is_allocation(the_case->subject) && runtime_is_cxx(&meant->file->elf))
        return settle(the_case, EVIDENCE_ALLOCATOR, VERDICT_DOUBTFUL, NULL);
    if (model->habits.overrides_data && plugins_own &&
        !elf_symbol_is_code(the_case->meant.symbol) &&
        process_is_hosts(model, the_case->landed.object))
        return settle(the_case, EVIDENCE_PLACEHOLDER, VERDICT_HARMLESS,
                      "this host's plugins define placeholders, and mean its variables to win");
    return false;
}

/* Fortran's users of a library each define its common blocks, and rely on getting one copy. MPI
 * knows MPI_IN_PLACE and its kin by their address alone, so there the size does not matter. */
static bool is_common_block(const process *model, const rule_case *the_case)
{
    const Elf64_Sym *meant = the_case->meant.symbol, *landed = the_case->landed.symbol;
    return text_ends(the_case->subject, "_") && !text_starts(the_case->subject, "_Z") &&
           ELF64_ST_TYPE(meant->st_info) == STT_OBJECT &&
           ELF64_ST_TYPE(landed->st_info) == STT_OBJECT &&
           (landed->st_size >= meant->st_size || text_starts(the_case->subject, "mpi_fortran_")) &&
           share_a_definer(model, the_case);
}

/* Some toolchains make what C++ emits in every user GLOBAL, and not weak or unique. It is still one
 * entity, if the files share a library that defines it. */
static bool is_one_cxx_entity(const process *model, const rule_case *the_case)
{
    const char *name = the_case->subject;
    const Elf64_Sym *meant = the_case->meant.symbol, *landed = the_case->landed.symbol;
    if (!text_starts(name, "_Z") || evidence_is_allocation(name) ||
        symbol_shapes_differ(meant, landed))
        return false;
    const bool is_emitted = text_starts(name, "_ZT") ||
                            ELF64_ST_BIND(meant->st_info) != STB_GLOBAL ||
                            ELF64_ST_BIND(landed->st_info) != STB_GLOBAL ||
                            elf_lookup_name(&the_case->meant.object->file->elf,
                                            text_format(model->memory, "_ZGV%s", name + 2));
    return is_emitted && (the_case->within_tree || share_a_definer(model, the_case));
}

/* Whether the definition hands the call on: to MPI's profiling name, or to what dlsym finds for the
 * name, which it then holds as a string beside the one in its symbol table. */
static bool hands_on(const process *model, ldso_definition definition, const char *name)
{
    const elf_object *wrapper = &definition.object->file->elf;
    if (!elf_symbol_is_code(definition.symbol))
        return false;
    if (elf_imports(wrapper, text_format(model->memory, "%c%s", *name == 'M' ? 'P' : 'p', name)))
        return true;
    if (!elf_imports(wrapper, "dlsym") && !elf_imports(wrapper, "dlvsym"))
        return false;
    const elf_span string = {(const unsigned char *)name, strlen(name) + 1};
    const elf_image *image = wrapper->image.loaded
                                 ? &ldso_file_open(model->world, definition.object->path)->elf.image
                                 : &wrapper->image;
    return elf_pieces_count(image, 0, string, 2) + elf_pieces_count(image, PF_X, string, 2) > 1;
}

/* Whether a library loses to libc a function that it has in order to replace libc's for everyone.
 */
static bool is_idle_replacement(const process *model, const rule_case *the_case)
{
    const char *name = the_case->subject;
    const elf_object *library = &the_case->meant.object->file->elf;
    return the_case->meant.object == the_case->object &&
           runtime_is_c(&the_case->landed.object->file->elf) &&
           (((known_lists(KNOWN_ALLOCATOR, name) || known_lists(KNOWN_HOOKED, name)) &&
             elf_lookup_name(library, "malloc")) ||
            (elf_imports(library, "dlsym") && hands_on(model, the_case->meant, name)));
}

bool evidence_weigh_name(const process *model, rule_case *the_case)
{
    const elf_object *meant = &the_case->meant.object->file->elf,
                     *landed = &the_case->landed.object->file->elf;
    if (known_widths_differ(meant, landed, the_case->subject))
        return settle(the_case, EVIDENCE_WIDTH, VERDICT_USUAL, NULL);
    if (known_are_relatives(meant, landed))
        return settle(the_case, EVIDENCE_FAMILY, VERDICT_HARMLESS, known_family(meant)->reason);
    if (process_is_preloaded(model, the_case->landed.object) &&
        hands_on(model, the_case->landed, the_case->subject))
        return settle(the_case, EVIDENCE_STAND_IN, VERDICT_HARMLESS,
                      "a preloaded wrapper takes the call, and hands it on");
    if (is_idle_replacement(model, the_case))
        return settle(the_case, EVIDENCE_KNOWN_NAME, VERDICT_HARMLESS,
                      "the library replaces libc's only if it is preloaded, or a program links it");
    if (is_one_cxx_entity(model, the_case))
        return settle(the_case, EVIDENCE_ONE_ENTITY, VERDICT_HARMLESS,
                      "C++ emits it in each file that uses it, and means all to share one");
    const bool meant_is_code = elf_symbol_is_code(the_case->meant.symbol),
               landed_is_code = elf_symbol_is_code(the_case->landed.symbol);
    if (meant_is_code && landed_is_code && runtime_is_cxx_library(meant) &&
        harmless_is_standard_cxx(the_case->subject) && !runtime_is_cxx_library(landed))
        return settle(
            the_case, EVIDENCE_STAND_IN, VERDICT_HARMLESS,
            "a file that must run on older systems carries the newer pieces of the C++ library");
    const known_row *standard =
        meant_is_code && landed_is_code ? known_standard(meant, landed, the_case->subject) : NULL;
    if (standard)
        return settle(the_case, EVIDENCE_STAND_IN, VERDICT_HARMLESS, standard->reason);
    if (the_case->within_tree && meant_is_code && landed_is_code &&
        known_is_standard_routine(meant, the_case->subject))
        return settle(the_case, EVIDENCE_STAND_IN, VERDICT_HARMLESS,
                      "packages carry copies of routines of BLAS and LAPACK, and any serves");
    if (is_common_block(model, the_case))
        return settle(the_case, EVIDENCE_KNOWN_NAME, VERDICT_HARMLESS,
                      "it is a library's Fortran common block, which its users must share");
    return (!symbol_shapes_differ(the_case->meant.symbol, the_case->landed.symbol) ||
            (!meant_is_code && !landed_is_code && model->habits.overrides_data)) &&
           weigh_known_name(model, the_case);
}

/* Whether the captor links the library that was meant, and uses its version name, which is no
 * accident. */
static bool overrides_by_version(const process *model, const rule_case *the_case)
{
    ldso_object *upper = the_case->landed.object;
    const ldso_object *lower = the_case->meant.object;
    const elf_version *ours = elf_symbol_version(&upper->file->elf, the_case->landed.symbol),
                      *theirs = elf_symbol_version(&lower->file->elf, the_case->meant.symbol);
    return upper->loader && ours && theirs && text_equal(ours->name, theirs->name) &&
           ldso_closure_has(model->world, upper, lower->file);
}

/* Whether the definition is data whose own bytes can be read. If a comparison of such data is
 * undecided, that is only because of what it points to. */
static bool is_comparable_data(rules_pass *pass, ldso_definition definition)
{
    const elf_object *elf = as_stored(pass, definition.object->file);
    return ELF64_ST_TYPE(definition.symbol->st_info) == STT_OBJECT && definition.symbol->st_size &&
           elf && !elf->program;
}

/* In a prefix and in the log of a load, the captures between two files are one finding. Once a
 * function shows them to differ, comparing the others could not change it. */
static twin_verdict compare_if_news(rules_pass *pass, const rule_case *the_case)
{
    const ldso_file *const key[] = {the_case->meant.object->file, the_case->landed.object->file};
    const bool by_pair = pass->process->prefix || (pass->is_brief && the_case->within_tree);
    bool fresh,
        *differs = by_pair && elf_symbol_is_code(the_case->meant.symbol) &&
                           !known_name(the_case->subject) &&
                           !overrides_by_version(pass->process, the_case)
                       ? rules_memo(pass, &differing, key, sizeof key, sizeof *differs, &fresh)
                       : NULL;
    if (differs && *differs)
        return (twin_verdict){.kind = TWIN_DIFFERENT, .fact = "other functions of the two differ"};
    const twin_verdict twins = compare(pass, the_case->subject, the_case->meant, the_case->landed);
    if (differs)
        *differs = twins.kind == TWIN_DIFFERENT;
    return twins;
}

void evidence_weigh(rules_pass *pass, const ldso_load *load, rule_case *the_case)
{
    /* Reading code is slow, and outside the case's modes would only turn one note into another. */
    if (evidence_weigh_name(pass->process, the_case) ||
        symbol_shapes_differ(the_case->meant.symbol, the_case->landed.symbol) ||
        !rule_case_in_mode(pass, the_case))
        return;
    const twin_verdict twins = compare_if_news(pass, the_case);
    the_case->remark = twins.fact;
    the_case->undecided = twins.kind == TWIN_UNKNOWN;
    if (twins.kind == TWIN_SAME)
        settle(the_case, EVIDENCE_TWIN, VERDICT_HARMLESS, NULL);
    else if (twins.kind == TWIN_STATEFUL)
        settle(the_case, EVIDENCE_TWIN_STATE, VERDICT_DOUBTFUL, twins.fact);
    else if (process_is_start(load) && the_case->landed.object == load->root)
        settle(the_case, EVIDENCE_PROGRAM, VERDICT_DOUBTFUL, twins.fact);
    else if (overrides_by_version(pass->process, the_case))
        settle(the_case, EVIDENCE_VERSION, VERDICT_DOUBTFUL, twins.fact);
    else if (twins.only_start ||
             (the_case->undecided && is_comparable_data(pass, the_case->meant) &&
              is_comparable_data(pass, the_case->landed)))
        settle(the_case, EVIDENCE_LIKE_DATA, VERDICT_DOUBTFUL, twins.fact);
}

static startup_effect effect_of_startup(rules_pass *pass, ldso_definition definition)
{
    const elf_object *elf = as_stored(pass, definition.object->file);
    const Elf64_Sym *symbol = symbol_in(elf, definition.object->file, definition.symbol);
    return symbol ? startup_effect_on(pass, elf, symbol) : STARTUP_NONE;
}

bool evidence_weigh_constructors(rules_pass *pass, rule_case *the_case, bool and_end)
{
    const startup_effect least = and_end ? STARTUP_SETS_AND_ENDS : STARTUP_SETS;
    if (the_case->meant.object != the_case->object)
        return false;
    const startup_effect own = effect_of_startup(pass, the_case->meant);
    return own >= least && effect_of_startup(pass, the_case->landed) >= least &&
           settle(the_case, EVIDENCE_TWICE, VERDICT_USUAL,
                  own == STARTUP_SETS ? "the second undoes the work of the first"
                                      : "so do their destructors, which may free it twice");
}

bool evidence_weigh_weak(rules_pass *pass, rule_case *the_case)
{
    const ldso_object *landed = the_case->landed.object;
    /* The C library's weak names are aliases of real functions, not defaults to override. */
    if (pass->loading || !(the_case->sibling || landed->sibling) ||
        runtime_is_c(&landed->file->elf) || !rule_case_in_mode(pass, the_case) ||
        !harmless_only_if_alike(the_case->subject, the_case->meant.symbol) ||
        !elf_symbol_is_weak(the_case->landed.symbol) || known_name(the_case->subject) ||
        text_equal(process_identity_of(landed), process_identity_of(the_case->meant.object)))
        return false;
    const twin_verdict twins = compare(pass, the_case->subject, the_case->meant, the_case->landed);
    return twins.kind == TWIN_DIFFERENT &&
           settle(the_case, EVIDENCE_WEAK_RIVAL, VERDICT_DOUBTFUL, twins.fact);
}

void evidence_close(rules_pass *pass)
{
    twin_comparer_close(pass->twins);
    pass->twins = NULL;
}
