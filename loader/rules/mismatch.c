/* Parts of a real process that were built for different binary interfaces, though all their names
 * bind. */
#include "elf/pieces.h"
#include "model/known.h"
#include "rules/engine/phrase.h"

extern const rule rule_wrong_launcher, rule_abi_mismatch;

enum {
    OF_MPI, /* the kinds of an ABI mismatch */
    OF_WIDTH
};

/* Returns the number of ranks that the launcher's variable gives, or 0. */
static long count_ranks(const process_history *history, const known_row *launcher)
{
    const size_t length = strcspn(launcher->names, " ");
    VEC_EACH(setting, history->environment)
        if (strncmp(*setting, launcher->names, length) == 0 && (*setting)[length] == '=')
            return strtol(*setting + length + 1, NULL, 10);
    return 0;
}

/* Whether anything in the process can talk to the launcher. */
static bool is_understood(const process_history *history, const known_row *launcher)
{
    VEC_EACH(item, &history->objects) {
        const known_row *family = known_mpi(&item->object->file->elf);
        if ((family && text_equal(family->title, launcher->title)) ||
            known_is_defined_by(launcher, &item->object->file->elf))
            return true;
    }
    return false;
}

static void detect_launcher(rules_pass *pass)
{
    const process_history *history = process_history_of(pass->process);
    const known_row *foreign = NULL;
    for (const known_row *launcher = NULL;
         history && (launcher = known_next(KNOWN_LAUNCHER, launcher));) {
        const long ranks = count_ranks(history, launcher);
        if (ranks && is_understood(history, launcher))
            return;
        foreign = ranks > 1 ? launcher : foreign;
    }
    for (size_t i = 0; foreign && i < history->objects.count; i++) {
        const ldso_object *library = history->objects.items[i].object;
        if (known_mpi(&library->file->elf))
            rules_add_case(
                pass, &rule_wrong_launcher, "",
                (rule_case){.object = library, .remark = foreign->reason, .observed = true});
    }
}

static void explain_launcher(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const char *family = known_mpi(&first->object->file->elf)->title;
    finding->headline =
        SAY("%s is %s, but the ranks were started by %s", pick_file(first), family, first->remark);
    phrase_add_row(pass, finding, "library", "%s", phrase_path(pass, first->object->path));
    phrase_add_row(
        pass, finding, "effect",
        "it cannot talk to that launcher, so each process runs alone as rank 0 of 1, or aborts");
    finding->avoid = SAY("start the job with the mpiexec that came with %s", pick_file(first));
    finding->fix = "take the launcher and the library from one MPI, and look at PATH";
}

const rule rule_wrong_launcher = {
    .name = "wrong-launcher",
    .summary = "The launcher of one MPI started ranks that use the library of another.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .on_process = detect_launcher,
    .explain = explain_launcher,
    .job = {.weight = JOB_FIRST_SUSPECT}};

/* Whether the file's code puts MPICH's MPI_COMM_WORLD, 0x44000000, into a register for a
 * call. MPICH's users name no symbol of their MPI, since its handles are constants. */
static bool passes_mpich_handle(const elf_image *image)
{
    static const struct {
        unsigned arch;
        unsigned char bytes[5];
        size_t size;
    } instructions[] = {{EM_X86_64, {0xbf, 0, 0, 0, 0x44}, 5},  /* mov $0x44000000, %edi */
                        {EM_X86_64, {0xbe, 0, 0, 0, 0x44}, 5},  /* %esi */
                        {EM_X86_64, {0xb8, 0, 0, 0, 0x44}, 5},  /* %eax or %r8d */
                        {EM_X86_64, {0xb9, 0, 0, 0, 0x44}, 5},  /* %ecx or %r9d */
                        {EM_AARCH64, {0, 0x80, 0xa8, 0x52}, 4}, /* mov w0, #0x44000000 */
                        {EM_PPC64, {0, 0x44, 0x60, 0x3c}, 4}};  /* lis r3, 0x4400 */
    for (size_t i = 0; i < COUNT_OF(instructions); i++)
        if (instructions[i].arch == image->arch->number &&
            elf_pieces_count(image, PF_X, (elf_span){instructions[i].bytes, instructions[i].size},
                             1))
            return true;
    return false;
}

/* Returns the family of MPI that the file was built for, or NULL. */
static const char *built_for(const ldso_file *file)
{
    const known_row *row = NULL;
    VEC_EACH(reference, &file->references)
        row = row ? row : known_listing(KNOWN_MPI_USER, reference->query.name);
    if (!row && passes_mpich_handle(&file->elf.image))
        return known_listing(KNOWN_MPI, "MPIR_Dup_fn")->title;
    VEC_EACH(needed, &file->elf.dependencies)
        row = row ? row : known_listing(KNOWN_MPI_USER, needed->name);
    return row ? row->title : NULL;
}

static bool links_wide_blas(const elf_object *elf)
{
    bool found = known_family(elf) || known_lists(KNOWN_WIDE, elf->soname);
    VEC_EACH(needed, &elf->dependencies)
        found |=
            known_lists(KNOWN_WIDE, needed->name) || known_lists(KNOWN_EITHER_WIDTH, needed->name);
    return found;
}

static void examine_call(rules_pass *pass, const history_binding *binding)
{
    const char *name = binding->reference->query.name;
    const ldso_file *user = binding->referrer->file, *library = binding->landed.object->file;
    const bool is_mpi = text_starts(name, "MPI_") || text_starts(name, "PMPI_");
    const bool is_wide = known_is_blas_name(name) && !text_ends(name, "64_") &&
                         !text_ends(name, "_64") && known_lists(KNOWN_WIDE, library->elf.soname);
    const ldso_file *const pair[] = {user, library};
    if ((!is_mpi && !is_wide) || !rules_first_time(pass, &rule_abi_mismatch, pair, sizeof pair))
        return;
    const known_row *family = is_mpi && !known_mpi(&user->elf) ? known_mpi(&library->elf) : NULL;
    const char *wanted = family ? built_for(user) : NULL;
    if (is_mpi ? wanted && !text_equal(wanted, family->title) : !links_wide_blas(&user->elf))
        rules_add_by_file(pass, &rule_abi_mismatch, binding->landed.object,
                          (rule_case){.object = binding->referrer,
                                      .subject = name,
                                      .remark = wanted,
                                      .landed = binding->landed,
                                      .kind = is_mpi ? OF_MPI : OF_WIDTH,
                                      .observed = true});
}

static void detect_abi(rules_pass *pass)
{
    const process_history *history = process_history_of(pass->process);
    for (size_t i = 0; history && i < history->bindings.count; i++) {
        const history_binding *binding = &history->bindings.items[i];
        if (!binding->uncalled && binding->referrer != binding->landed.object &&
            elf_symbol_is_code(binding->landed.symbol))
            examine_call(pass, binding);
    }
}

static void explain_abi(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const char *library = pick_landed(first);
    phrase_add_symbols(pass, finding, SAY("in %s", phrase_path(pass, first->landed.object->path)));
    phrase_add_files(pass, finding);
    if (first->kind == OF_WIDTH) {
        finding->headline = SAY("%s %s, which takes 64-bit integers, without linking it",
                                phrase_agree(pass, finding, "calls", "call"), library);
        phrase_add_row(pass, finding, "effect", "%s", known_first(KNOWN_WIDE)->reason);
        phrase_add_row(pass, finding, "settle", "harmless if %s was built for ILP64 too",
                       phrase_each(finding));
        finding->avoid = SAY("put a BLAS with 32-bit integers (LP64) in the place of %s", library);
        finding->fix = "use a 64-bit BLAS only under names of its own, such as dgemm_64_";
        return;
    }
    const known_row *family = known_mpi(&first->landed.object->file->elf);
    finding->headline =
        SAY("%s built for %s, but %s is %s", phrase_agree(pass, finding, "was", "were"),
            first->remark, library, family->title);
    phrase_add_row(pass, finding, "effect", "the handles and constants mean nothing to %s: %s",
                   family->title, family->reason);
    finding->avoid = SAY("use a build of %s for %s, or run with %s", phrase_each(finding),
                         family->title, first->remark);
    finding->fix = "build everything with one MPI's compiler wrappers";
}

const rule rule_abi_mismatch = {
    .name = "abi-mismatch",
    .summary = "In a job that failed, code for one MPI or one width of BLAS called into another.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .on_process = detect_abi,
    .explain = explain_abi,
    .about_symbols = true,
    .job = {.weight = JOB_SUSPECT},
    .pins = {.obstacle = "the library that the file was built for may not be loaded at all"}};
