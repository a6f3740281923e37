#include "rules/unloadable.h"

#include "model/known.h"
#include "model/runtime.h"
#include "rules/engine/phrase.h"
#include "rules/engine/search_steps.h"
#include "rules/evidence/absent.h"
#include "rules/evidence/copies.h"
#include "rules/injected.h"

enum {
    MOST_SEARCH_STEPS = 20
};

extern const rule rule_corrupt_file, rule_wrong_architecture, rule_missing_library,
    rule_missing_version;

enum {
    STOOD_IN = ABSENT_KINDS /* a wrapper of dlopen asked, so the real caller's RUNPATH was unused */
};

/* If a wrapper of dlopen made the request, returns a loaded object whose own search would have
 * found the library, and sets `found`; else NULL. */
static const ldso_object *find_real_caller(const process_plugin *plugin, const ldso_fault *fault,
                                           ldso_found *found)
{
    const ldso_space *space = plugin->load->space;
    const ldso_object *opener = plugin->seen.opener;
    if (!opener || fault->requester != opener || strchr(fault->name, '/') ||
        runtime_is_c(&opener->file->elf) || !elf_lookup_name(&opener->file->elf, "dlopen"))
        return NULL;
    for (size_t i = space->objects.count; i-- > 0;) {
        const ldso_object *caller = space->objects.items[i];
        if (elf_imports(&caller->file->elf, "dlopen") &&
            (*found = ldso_search(space, caller, fault->name)).file)
            return caller;
    }
    return NULL;
}

/* Whether a vendor's file asks for another of its family, which it cannot work without. */
static bool is_own_part(const ldso_fault *fault)
{
    const known_row *family = fault->requester ? known_family(&fault->requester->file->elf) : NULL;
    return family && family == known_listing(KNOWN_FAMILY, path_name(fault->name));
}

/* Whether the plugin's package may have picked another build of it, for an older system. */
static bool has_build_that_loads(const process *model, const process_plugin *plugin)
{
    for (size_t i = 0; model->habits.has_other_platforms && i < model->plugins.count; i++)
        if (process_can_load(model->plugins.items[i]) &&
            text_equal(model->plugins.items[i]->name, plugin->name))
            return true;
    return false;
}

static void detect(rules_pass *pass, process_plugin *plugin, const ldso_fault *fault)
{
    rule_case the_case = {.plugin = plugin, .object = fault->requester, .fault = fault};
    if (fault->kind == LDSO_MISSING_LIBRARY) {
        the_case.subject = fault->name;
        the_case.kind = find_real_caller(plugin, fault, &(ldso_found){0}) ? STOOD_IN : ABSENT_PLAIN;
        the_case.verdict = the_case.kind || is_own_part(fault) ? VERDICT_CERTAIN : VERDICT_USUAL;
        absent_weigh(pass, &the_case);
        if (the_case.kind <= ABSENT_GPU && injected_add_fault(pass, plugin, fault))
            return;
        rules_add_case(pass, &rule_missing_library, the_case.remark ? the_case.remark : fault->name,
                       the_case);
    } else if (fault->kind == LDSO_MISSING_VERSION && !injected_add_fault(pass, plugin, fault)) {
        the_case.subject = fault->version;
        the_case.verdict =
            has_build_that_loads(pass->process, plugin) ? VERDICT_DOUBTFUL : VERDICT_USUAL;
        rules_add_by_file(pass, &rule_missing_version, fault->provider, the_case);
    } else if (fault->kind == LDSO_BAD_FILE) {
        rules_add_case(
            pass, fault->defect.kind == ELF_FOREIGN ? &rule_wrong_architecture : &rule_corrupt_file,
            fault->defect.cause, the_case);
    }
}

const char *unloadable_text(arena *memory, const ldso_fault *fault)
{
    const char *requester = process_name_of(fault->requester);
    if (fault->kind == LDSO_MISSING_LIBRARY)
        return text_format(memory, "%s needs %s, which cannot be found", requester, fault->name);
    if (fault->kind == LDSO_MISSING_VERSION)
        return text_format(memory, "%s needs version %s of %s, which %s lacks", requester,
                           fault->version, fault->name, fault->provider->path);
    return text_format(memory, "%s %s; %s", fault->path, fault->defect.cause, fault->defect.cure);
}

static const char *case_line(const rules_pass *pass, const rule_case *the_case)
{
    return unloadable_text(pass->memory, the_case->fault);
}

/* Two faults kill the process inside dlopen: a truncated file raises SIGBUS, and a library with no
 * version table fails an assertion. */
static rule_weight weigh(const rules_pass *pass, const rule_case *the_case)
{
    (void)pass;
    return the_case->fault->kind == LDSO_BAD_FILE ||
                   !the_case->fault->provider->file->elf.symbol_versions
               ? WEIGHT_FATAL
               : WEIGHT_ERROR;
}

void unloadable_explain_defect(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const string_vec *names = &finding->names;
    finding->headline =
        SAY("%s%s %s", names->count > 1 ? "each of " : "",
            names->count > 2 ? SAY("%zu files", names->count) : phrase_list(pass, names, 2),
            first->fault->defect.cause);
    if (names->count == 1)
        phrase_add_row(pass, finding, "file", "%s", finding->files.items[0]);
    phrase_add_files(pass, finding);
    phrase_add_affected(pass, finding);
    finding->fix = first->fault->defect.cure;
}

static void explain_architecture(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    unloadable_explain_defect(pass, finding, first);
    if (finding->names.count == pass->process->plugins.count)
        phrase_add_row(pass, finding, "hint",
                       "to check another machine's files, give --sysroot or that machine's --host");
}

static void blame_wrapper(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    ldso_found found;
    const ldso_object *caller = find_real_caller(first->plugin, first->fault, &found);
    if (!caller)
        return;
    const char *wrapper = pick_file(first), *path = phrase_path(pass, found.path);
    const bool preloaded = process_is_preloaded(pass->process, first->object);
    phrase_add_row(
        pass, finding, "cause",
        "%s%s wraps dlopen, so ld.so takes it for the caller; %s would find %s by the %s", wrapper,
        preloaded ? ", from LD_PRELOAD," : "", process_name_of(caller), path,
        search_route_name(pass->memory, found.route));
    finding->avoid = SAY("add %s to LD_LIBRARY_PATH%s", path_directory(pass->memory, path),
                         preloaded ? SAY(", or take %s out of LD_PRELOAD", wrapper) : "");
    finding->fix =
        SAY("have %s end in a jump to the real dlopen, or open the library by its path", wrapper);
}

static void explain_missing_library(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    finding->missing = phrase_pick(pass, finding, pick_subject);
    if (absent_explain_expected(pass, finding, first))
        return;
    const char *libraries = phrase_list(pass, &finding->missing, 3);
    finding->headline = SAY("%s %s, which cannot be found",
                            phrase_agree(pass, finding, "needs", "need"), libraries);
    phrase_add_files(pass, finding);
    phrase_add_affected(pass, finding);
    const ldso_steps steps =
        ldso_search_steps(first->plugin->load->space, first->object, first->subject, false);
    const string_vec rows = search_steps_text(pass->memory, &steps, first->object);
    for (size_t i = 0;
         i < rows.count && phrase_has_room(pass, finding, "searched", i, MOST_SEARCH_STEPS); i++)
        phrase_add_row(pass, finding, "searched", "%s", rows.items[i]);
    VEC_EACH(sibling, &pass->process->plugins) {
        const ldso_object *brought = map_get_string(&(*sibling)->load->by_name, first->subject);
        if (brought && process_can_load(*sibling) && !finding->when)
            finding->when = SAY("unless a sibling such as %s was loaded before, which brings %s",
                                (*sibling)->name, phrase_path(pass, brought->path));
    }
    finding->fix = SAY("install %s, or link %s with a RUNPATH to its directory (-Wl,-rpath,DIR)",
                       libraries, phrase_each(finding));
    absent_explain_places(pass, finding, first, &steps);
    if (first->kind == STOOD_IN)
        blame_wrapper(pass, finding, first);
    else if (first->object != first->plugin->seen.opener)
        copies_blame_preload(pass, finding, first->plugin->load->space, first->object);
}

static bool has_versions(const ldso_file *file, const string_vec *versions)
{
    VEC_EACH(version, versions)
        if (!elf_find_version(&file->elf, *version))
            return false;
    return true;
}

static void explain_missing_version(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const ldso_fault *fault = first->fault;
    const elf_object *elf = &fault->provider->file->elf;
    const string_vec versions = phrase_pick(pass, finding, pick_subject);
    string_vec offered = {0};
    for (size_t i = elf->version_count; i-- > 0;)
        if (elf->versions[i].name && !elf->versions[i].library)
            VEC_PUSH(pass->memory, &offered, elf->versions[i].name);
    finding->headline = SAY("%s %s, which %s lacks", phrase_agree(pass, finding, "needs", "need"),
                            phrase_list(pass, &versions, 3), fault->name);
    const ldso_space *space = first->plugin->load->space;
    const library_origin *origin =
        copies_find(pass, space, fault->requester, fault->name, fault->provider);
    if (!origin)
        return;
    phrase_add_row(pass, finding, "found", "%s, with %s", copies_describe(pass, origin),
                   offered.count ? phrase_list(pass, &offered, 3) : "no versions at all");
    VEC_EACH(copy, &origin->lost)
        if (!finding->wrong_copy && has_versions(copy->file, &versions))
            copies_offer(pass, finding, origin, copy,
                         versions.count == 1 ? "that version" : "those versions");
    copies_blame_preload(pass, finding, space, fault->requester);
    if (first->verdict == VERDICT_DOUBTFUL)
        phrase_add_row(pass, finding, "settle",
                       "harmless if its package picks another file of that name, which loads");
    phrase_add_files(pass, finding);
    phrase_add_affected(pass, finding);
    finding->fix = SAY(finding->wrong_copy ? "keep one %s in reach, the newer"
                                           : "install a newer %s, or rebuild against this one",
                       fault->name);
}

const rule rule_corrupt_file = {
    .name = "corrupt-file",
    .summary = "A file is truncated, unreadable, or not one that ld.so can map and relocate.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .on_fault = detect,
    .explain = unloadable_explain_defect,
    .loading = {.line = case_line, .weigh = weigh},
    .job = {.explains_failure = true}};

const rule rule_wrong_architecture = {
    .name = "wrong-architecture",
    .summary = "A file is built for another processor, system or kernel.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .explain = explain_architecture,
    .loading = {.line = case_line, .weigh = weigh},
    .job = {.explains_failure = true}};

/* The loader decides, since the model may not know every place where ld.so looks. */
const rule rule_missing_library = {
    .name = "missing-library",
    .summary = "A library that a file needs cannot be found.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .explain = explain_missing_library,
    .loading = {.line = case_line,
                .loader_decides = true,
                .cure = "install it, or add its directory to LD_LIBRARY_PATH"},
    .job = {.weight = JOB_OFTEN_OPTIONAL, .explains_failure = true},
    .pins = {.obstacle =
                 "a pin only chooses among definitions that are loaded, and this library is not"}};

const rule rule_missing_version = {
    .name = "missing-version",
    .summary = "A library lacks a symbol version that its user needs.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .explain = explain_missing_version,
    .loading = {.line = case_line,
                .weigh = weigh,
                .cure = "install a newer library, or build against this one"},
    .job = {.explains_failure = true},
    .pins = {.obstacle = "ld.so refuses this load before any pin counts"}};
