#include "rules/capture.h"

#include "model/name_index.h"
#include "model/runtime.h"
#include "rules/capture_words.h"
#include "rules/duplicate.h"
#include "rules/evidence/evidence.h"
#include "rules/evidence/harmless.h"
#include "rules/engine/phrase.h"
#include "rules/evidence/programs.h"
#include "rules/evidence/string_abi.h"

extern const rule rule_host_capture, rule_sibling_capture, rule_tree_capture, rule_shadowed;

/* A weak default is there to be overridden, but by this plugin if it tries, and not by another. */
static link_definition override_meant(const rule_binding *binding)
{
    const rule_case *one = &binding->facts;
    link_object *root = binding->load->root;
    const bool is_default = !one->meant.object || (one->meant.object == one->object &&
                                                   elf_symbol_is_weak(one->meant.symbol));
    const Elf64_Sym *own = is_default && root && (one->other || one->landed.object->sibling)
                               ? elf_lookup(&root->file->elf, &binding->link.query)
                               : NULL;
    return own && !elf_symbol_is_weak(own) ? (link_definition){root, own} : one->meant;
}

/* Whether the whole process has agreed on a replacement, as with an allocator or a profiler. A C
 * host has no C++ runtime in its global scope, yet its allocator replaces operator new on purpose.
 * The same goes for whatever library a sanitizer wraps. Clang links the sanitizer into the program,
 * whose own names must still count. */
static bool is_replaced_on_purpose(const process *whole, const link_load *load,
                                   const rule_case *one)
{
    const char *name = one->subject;
    const link_object *landed = one->landed.object;
    const elf_object *meant = &one->meant.object->file->elf;
    const bool at_start = process_is_start(load);
    if (process_is_hosts(whole, one->meant.object) || runtime_is_sanitizer(meant) ||
        (at_start && (runtime_is_c(meant) || process_is_preloaded(whole, landed))))
        return true;
    if (!landed->resident && !landed->file->elf.program && runtime_is_sanitizer(&landed->file->elf))
        return true;
    if (!at_start && (!landed->resident || landed->sibling || one->meant.object == load->root))
        return false;
    return evidence_is_allocation(name) ||
           (runtime_is_sanitizer(&landed->file->elf) &&
            (text_starts(name, "__cxa_") ||
             elf_lookup_name(&landed->file->elf,
                             text_format(whole->memory, "__interceptor_%s", name))));
}

static const rule *name_captor(const process *whole, const rule_binding *binding,
                               const rule_case *one)
{
    link_object *landed = one->landed.object;
    if (link_closure_has(whole->world, binding->link.referrer, landed->file))
        return &rule_shadowed;
    if (process_is_hosts(whole, landed) || landed == whole->program)
        return &rule_host_capture;
    return !one->other && link_scope_member(&binding->load->scope, landed->file)
               ? &rule_tree_capture
               : &rule_sibling_capture;
}

/* Two libraries that an earlier plugin brought together were bound within that plugin's tree. */
static bool is_within_tree(const rule_binding *binding, const rule_case *one)
{
    const link_load *load = binding->load;
    if (one->object->resident && one->landed.object->linked &&
        !link_is_global(load->space, one->landed.object))
        return true;
    const link_object *first =
        link_find_linked(load->space->world, load->root, &binding->link.query).object;
    return first && first->file == one->landed.object->file;
}

/* The first comparison in a file goes through all of its code. */
static bool is_huge(const link_object *object)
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

/* Twins that hold state would get a warning too, so reading code could not soften that for a
 * variable. Nor is it worth seconds of a load to turn a warning into a note. */
static bool is_worth_comparing(const rules_pass *pass, const rule *broken, const rule_case *one)
{
    if (broken == &rule_shadowed && evidence_is_variable(one->meant))
        return false;
    const bool at_most_warns = broken == &rule_shadowed || one->within_tree;
    return !pass->loading || !at_most_warns ||
           !(is_huge(one->meant.object) || is_huge(one->landed.object));
}

/* NULL if all is well. */
static const rule *classify(rules_pass *pass, const rule_binding *binding, rule_case *one)
{
    const process *whole = pass->process;
    if (!one->landed.object || !(one->meant = override_meant(binding)).object ||
        one->meant.object->file == one->landed.object->file)
        return NULL;
    const bool by_nature = harmless_stands_in(one->object, one->subject, one->meant, one->landed);
    const bool mixes_strings = by_nature && string_abi_clashes(pass, one);
    if ((by_nature && !mixes_strings && !evidence_weigh_weak(pass, one)) ||
        is_replaced_on_purpose(whole, binding->load, one))
        return NULL;
    if (whole->habits.several_programs && one->plugin &&
        programs_include(whole, one->landed.object) &&
        programs_never_meet(pass, one->plugin, &binding->link.query))
        return NULL;
    const rule *broken = name_captor(whole, binding, one);
    one->within_tree = pass->foreign && is_within_tree(binding, one);
    /* It would be a warning at most, and was one when the file was first loaded. */
    if (one->within_tree && (pass->foretold || one->object->resident))
        return NULL;
    if (one->kind == EVIDENCE_WEAK_RIVAL)
        return broken;
    if (mixes_strings) {
        one->kind = EVIDENCE_STRING_ABI;
        one->verdict = VERDICT_DOUBTFUL;
    } else if (!is_worth_comparing(pass, broken, one)) {
        evidence_weigh_name(whole, one);
    } else {
        evidence_weigh(pass, binding->load, one);
    }
    if (one->verdict == VERDICT_USUAL && broken->severity == MCALOAD_SEVERITY_ERROR)
        one->verdict = whole->habits.mode_unknown && one->modes == IN_GLOBAL ? VERDICT_DOUBTFUL
                                                                             : VERDICT_CERTAIN;
    return broken;
}

/* True if it is a capture. */
static bool detect(rules_pass *pass, const rule_binding *binding, bool *is_worst)
{
    rule_case one = binding->facts;
    const rule *broken = classify(pass, binding, &one);
    if (!broken)
        return false;
    /* Among weak definitions of one shape, no other sibling could do worse than differ. */
    *is_worst = one.kind == EVIDENCE_WEAK_RIVAL
                    ? pass->process->index &&
                          !process_index_is_mixed(pass->process->index, &binding->link.query)
                    : one.kind == EVIDENCE_NONE && broken != &rule_shadowed;
    /* One innocent sibling is example enough. */
    const uintptr_t key[] = {(uintptr_t)binding->link.reference, one.kind, one.modes};
    if (one.kind && one.other && !rules_see_first(pass, broken, key, sizeof key))
        return true;
    if (one.kind == EVIDENCE_WEAK_RIVAL || !duplicate_takes(pass, &one))
        rules_record_clash(pass, broken, one);
    return true;
}

static bool detect_capture(rules_pass *pass, const rule_binding *binding)
{
    bool is_worst;
    return detect(pass, binding, &is_worst);
}

bool capture_try(rules_pass *pass, const rule_binding *binding)
{
    bool is_worst;
    return detect(pass, binding, &is_worst) && is_worst;
}

bool capture_is_stateless(const rule *broken, const rule_case *one)
{
    if (broken->word != capture_word)
        return false;
    return one->kind == EVIDENCE_TWIN ||
           ((one->kind == EVIDENCE_NONE || one->kind == EVIDENCE_STAND_IN) &&
            elf_symbol_is_code(one->meant.symbol) && !one->within_tree);
}

bool capture_may_be_shared(const rule *broken, const rule_case *one)
{
    if (broken->word != capture_word || !evidence_is_variable(one->meant) ||
        process_shapes_differ(one->meant.symbol, one->landed.symbol))
        return false;
    const bool has_initialiser =
        elf_image_segment_at(&one->meant.object->file->elf.image, one->meant.symbol->st_value);
    return one->undecided || !has_initialiser;
}

static const char *tell_capture(const rules_pass *pass, const rule_case *one)
{
    return SAY("%s's use of %s lands in %s and not in %s", process_name_of(one->object),
               one->subject, process_name_of(one->landed.object),
               one->meant.object == one->object ? "itself" : process_name_of(one->meant.object));
}

/* Whoever built a tree for dlopen ran it with that capture, and may mean it. */
static rule_weight weigh(const rules_pass *pass, const rule_case *one)
{
    (void)pass;
    return one->verdict == VERDICT_DOUBTFUL || one->within_tree ? WEIGHT_WARNING : WEIGHT_ERROR;
}

const rule rule_host_capture = {
    .name = "host-capture",
    .severity = MCALOAD_SEVERITY_ERROR,
    .on_binding = detect_capture,
    .word = capture_word,
    .about_symbols = true,
    .loading = {.line = tell_capture, .weigh = weigh, .remedy = REMEDY_NAMESPACE}};

const rule rule_sibling_capture = {
    .name = "sibling-capture",
    .severity = MCALOAD_SEVERITY_ERROR,
    .word = capture_word,
    .about_symbols = true,
    .names_every_captor = true,
    .loading = {.line = tell_capture, .weigh = weigh, .remedy = REMEDY_NAMESPACE}};

const rule rule_tree_capture = {
    .name = "tree-capture",
    .severity = MCALOAD_SEVERITY_ERROR,
    .word = capture_word,
    .about_symbols = true,
    .loading = {.line = tell_capture, .weigh = weigh, .remedy = REMEDY_DEPENDENCY_FIRST}};

const rule rule_shadowed = {.name = "shadowed",
                            .severity = MCALOAD_SEVERITY_WARNING,
                            .word = capture_word,
                            .about_symbols = true,
                            .loading = {.line = tell_capture}};
