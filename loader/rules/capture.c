#include "rules/capture.h"

#include "model/name_index.h"
#include "model/runtime.h"
#include "rules/capture_words.h"
#include "rules/duplicate.h"
#include "rules/engine/phrase.h"
#include "rules/evidence/harmless.h"
#include "rules/evidence/interposition.h"
#include "rules/evidence/programs.h"
#include "rules/evidence/string_abi.h"
#include "rules/evidence/tree.h"

extern const rule rule_host_capture, rule_sibling_capture, rule_tree_capture, rule_shadowed;

/* Returns the definition that was meant. Where a sibling overrides a weak default that this plugin
 * overrides too, the plugin's own definition was meant. */
static ldso_definition override_meant(const rule_binding *binding)
{
    const rule_case *the_case = &binding->facts;
    ldso_object *root = binding->load->root;
    const bool is_default =
        !the_case->meant.object ||
        (the_case->meant.object == the_case->object && elf_symbol_is_weak(the_case->meant.symbol));
    const Elf64_Sym *own =
        is_default && root && (the_case->sibling || the_case->landed.object->sibling)
            ? elf_lookup(&root->file->elf, &binding->link.query)
            : NULL;
    return own && !elf_symbol_is_weak(own) ? (ldso_definition){root, own} : the_case->meant;
}

/* Whether the whole process has agreed on a replacement, as with an allocator or a profiler. A C
 * host has no C++ runtime in its global scope, yet its allocator replaces operator new on purpose.
 * The same goes for whatever library a sanitizer wraps. Clang links the sanitizer into the program,
 * whose own names must still count. */
static bool is_replaced_on_purpose(const process *model, const ldso_load *load,
                                   const rule_case *the_case)
{
    const char *name = the_case->subject;
    const ldso_object *landed = the_case->landed.object;
    const elf_object *meant = &the_case->meant.object->file->elf;
    const bool at_start = process_is_start(load);
    if (process_is_hosts(model, the_case->meant.object) || runtime_is_sanitizer(meant) ||
        (at_start && (runtime_is_c(meant) || process_is_preloaded(model, landed))))
        return true;
    if (!landed->resident && !landed->file->elf.program && runtime_is_sanitizer(&landed->file->elf))
        return true;
    if (!at_start && (!landed->resident || landed->sibling || the_case->meant.object == load->root))
        return false;
    return evidence_is_allocation(name) ||
           (runtime_is_sanitizer(&landed->file->elf) &&
            (text_starts(name, "__cxa_") ||
             elf_lookup_name(&landed->file->elf,
                             text_format(model->memory, "__interceptor_%s", name))));
}

static const rule *rule_for_captor(const process *model, const rule_binding *binding,
                                   const rule_case *the_case)
{
    ldso_object *landed = the_case->landed.object;
    if (ldso_closure_has(model->world, binding->link.referrer, landed->file))
        return &rule_shadowed;
    if (process_is_hosts(model, landed) || landed == model->program)
        return &rule_host_capture;
    return !the_case->sibling && ldso_scope_member(&binding->load->scope, landed->file)
               ? &rule_tree_capture
               : &rule_sibling_capture;
}

/* Whether comparing would be slow: the first comparison in a file goes through all of its code. */
static bool is_huge(const ldso_object *object)
{
    enum {
        MOST_CODE_BYTES = 16 << 20
    };
    const elf_image *image = &object->file->elf.image;
    for (const Elf64_Phdr *at = image->segments; at < image->segments + image->segment_count; at++)
        if (at->p_type == PT_LOAD && (at->p_flags & PF_X) && at->p_filesz > MOST_CODE_BYTES)
            return true;
    return false;
}

static bool is_in_job(const rules_pass *pass, const rule_case *the_case)
{
    return !pass->loading && the_case->plugin && the_case->plugin->observed;
}

/* Whether reading code could usefully soften the case. It cannot soften a warning about a variable,
 * since twins that hold state are a warning too, unless one tree has both. Nor is turning a warning
 * into a note worth seconds of a load. */
static bool is_worth_comparing(const rules_pass *pass, const rule *row, const rule_case *the_case)
{
    const bool warns = row->severity != MCALOAD_SEVERITY_ERROR;
    if (warns && evidence_is_variable(the_case->meant) && !the_case->within_tree)
        return false;
    return !pass->loading || !(warns || the_case->within_tree) ||
           !(is_huge(the_case->meant.object) || is_huge(the_case->landed.object));
}

/* Whether the case would be only a warning about state, which constructors can prove to be a fault.
 * A load that is not refused for it does not wait for that proof. */
static bool may_be_constructed_twice(const rules_pass *pass, const rule *row,
                                     const rule_case *the_case)
{
    if (!rule_case_in_mode(pass, the_case) || (pass->loading && the_case->within_tree))
        return false;
    if (the_case->kind == EVIDENCE_NONE)
        return !pass->loading && evidence_is_variable(the_case->meant) &&
               (the_case->within_tree || row->severity != MCALOAD_SEVERITY_ERROR);
    return the_case->kind == EVIDENCE_TWIN_STATE ||
           ((the_case->kind == EVIDENCE_LIKE_DATA || the_case->kind == EVIDENCE_PROGRAM) &&
            evidence_is_variable(the_case->meant));
}

/* Sets the kind and verdict of a capture that is not harmless by its nature. */
static void weigh_evidence(rules_pass *pass, const rule *row, const ldso_load *load,
                           rule_case *the_case)
{
    const bool in_job = is_in_job(pass, the_case);
    if (is_worth_comparing(pass, row, the_case))
        evidence_weigh(pass, load, the_case);
    else
        evidence_weigh_name(pass->process, the_case);
    /* To set a variable twice may do no harm, so what has run or is about to run needs more. */
    if (may_be_constructed_twice(pass, row, the_case))
        evidence_weigh_constructors(pass, the_case,
                                    the_case->within_tree || in_job || pass->loading);
    /* In a job, how it ended tells more than that the tree was built so. */
    if (the_case->within_tree && !in_job)
        tree_weigh(pass, row, the_case);
}

/* Returns the rule of capture that the binding breaks, or NULL, and weighs the case's evidence. */
static const rule *classify(rules_pass *pass, const rule_binding *binding, rule_case *the_case)
{
    const process *model = pass->process;
    if (!the_case->landed.object || !(the_case->meant = override_meant(binding)).object ||
        the_case->meant.object->file == the_case->landed.object->file)
        return NULL;
    const bool by_nature =
        harmless_stands_in(the_case->object, the_case->subject, the_case->meant, the_case->landed);
    const bool mixes_strings = by_nature && string_abi_clashes(pass, the_case);
    if ((by_nature && !mixes_strings && !evidence_weigh_weak(pass, the_case)) ||
        is_replaced_on_purpose(model, binding->load, the_case))
        return NULL;
    if (model->habits.several_programs && the_case->plugin &&
        programs_include(model, the_case->landed.object) &&
        programs_never_meet(pass, the_case->plugin, &binding->link.query))
        return NULL;
    const rule *row = rule_for_captor(model, binding, the_case);
    the_case->within_tree =
        (is_in_job(pass, the_case) || !tree_is_component(pass, the_case->plugin)) &&
        tree_makes_capture(binding, the_case);
    /* Such a capture is a warning at most, which was given when the file was first loaded. */
    if (the_case->within_tree && pass->loading &&
        (pass->tree_was_judged || the_case->object->resident))
        return NULL;
    if (the_case->kind == EVIDENCE_WEAK_RIVAL)
        return row;
    if (mixes_strings) {
        the_case->kind = EVIDENCE_STRING_ABI;
        the_case->verdict = VERDICT_DOUBTFUL;
    } else {
        weigh_evidence(pass, row, binding->load, the_case);
    }
    if (the_case->verdict == VERDICT_USUAL &&
        (row->severity == MCALOAD_SEVERITY_ERROR || the_case->kind == EVIDENCE_TWICE))
        the_case->verdict = model->habits.mode_unknown && the_case->modes == IN_GLOBAL
                                ? VERDICT_DOUBTFUL
                                : VERDICT_CERTAIN;
    return row;
}

/* Adds a case if the binding is a capture. Returns the rule that it breaks, or NULL. */
static const rule *add_capture(rules_pass *pass, const rule_binding *binding, rule_case *the_case)
{
    *the_case = binding->facts;
    const rule *row = classify(pass, binding, the_case);
    if (!row)
        return NULL;
    /* Of siblings for which there is the same evidence, one is example enough. */
    const uintptr_t key[] = {(uintptr_t)binding->link.reference, the_case->kind, the_case->modes};
    if (the_case->kind && the_case->sibling && !rules_first_time(pass, row, key, sizeof key))
        return row;
    if (the_case->kind == EVIDENCE_WEAK_RIVAL || !duplicate_takes(pass, the_case))
        rules_add_clash(pass, row, *the_case);
    return row;
}

static bool detect(rules_pass *pass, const rule_binding *binding)
{
    return add_capture(pass, binding, &(rule_case){0}) != NULL;
}

bool capture_try(rules_pass *pass, const rule_binding *binding)
{
    rule_case the_case;
    const rule *row = add_capture(pass, binding, &the_case);
    /* Among weak definitions of one shape, no other sibling could do worse than differ. */
    if (row && the_case.kind == EVIDENCE_WEAK_RIVAL)
        return pass->process->index &&
               !name_index_is_mixed(pass->process->index, &binding->link.query);
    return row && the_case.kind == EVIDENCE_NONE && row->severity == MCALOAD_SEVERITY_ERROR;
}

bool capture_is_stateless(const rule *row, const rule_case *the_case)
{
    return row->is_capture &&
           (the_case->kind == EVIDENCE_TWIN ||
            (the_case->kind == EVIDENCE_ONE_ENTITY && !evidence_is_variable(the_case->meant) &&
             ELF64_ST_TYPE(the_case->meant.symbol->st_info) != STT_TLS) ||
            ((the_case->kind == EVIDENCE_NONE || the_case->kind == EVIDENCE_STAND_IN) &&
             elf_symbol_is_code(the_case->meant.symbol) && !the_case->within_tree));
}

bool capture_may_be_shared(const rule *row, const rule_case *the_case)
{
    if (!row->is_capture || the_case->kind == EVIDENCE_TWICE ||
        !evidence_is_variable(the_case->meant) ||
        symbol_shapes_differ(the_case->meant.symbol, the_case->landed.symbol))
        return false;
    const bool has_initialiser = elf_image_segment_at(&the_case->meant.object->file->elf.image,
                                                      the_case->meant.symbol->st_value);
    return the_case->undecided || !has_initialiser;
}

static const char *case_line(const rules_pass *pass, const rule_case *the_case)
{
    return SAY("%s's use of %s lands in %s and not in %s", process_name_of(the_case->object),
               the_case->subject, process_name_of(the_case->landed.object),
               the_case->meant.object == the_case->object
                   ? "itself"
                   : process_name_of(the_case->meant.object));
}

/* A capture within a tree only warns, since its author ran it that way and may mean it. */
static rule_weight weigh(const rules_pass *pass, const rule_case *the_case)
{
    (void)pass;
    return the_case->verdict == VERDICT_DOUBTFUL || the_case->within_tree ? WEIGHT_WARNING
                                                                          : WEIGHT_ERROR;
}

const rule rule_host_capture = {
    .name = "host-capture",
    .summary = "A plugin's reference lands in the host, in place of the definition that was meant.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .on_binding = detect,
    .explain = capture_explain,
    .about_symbols = true,
    .is_capture = true,
    .loading = {.line = case_line, .weigh = weigh, .remedy = REMEDY_NAMESPACE},
    .pins = {.method = PINS_UNLESS_STATE}};

const rule rule_sibling_capture = {
    .name = "sibling-capture",
    .summary = "A plugin's reference lands in another plugin's files, and not where it was meant.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .explain = capture_explain,
    .about_symbols = true,
    .is_capture = true,
    .names_every_captor = true,
    .loading = {.line = case_line, .weigh = weigh, .remedy = REMEDY_NAMESPACE},
    .pins = {.method = PINS_TO_MEANT}};

const rule rule_tree_capture = {
    .name = "tree-capture",
    .summary = "A library's reference lands elsewhere in the same load than where it was meant.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .explain = capture_explain,
    .about_symbols = true,
    .is_capture = true,
    .loading = {.line = case_line, .weigh = weigh, .remedy = REMEDY_DEPENDENCY_FIRST},
    .pins = {.method = PINS_TO_MEANT}};

const rule rule_shadowed = {
    .name = "shadowed",
    .summary =
        "A reference lands in one of the referrer's own dependencies, and not where it was meant.",
    .severity = MCALOAD_SEVERITY_WARNING,
    .explain = capture_explain,
    .about_symbols = true,
    .is_capture = true,
    .loading = {.line = case_line},
    .pins = {.method = PINS_UNLESS_ALIKE}};
