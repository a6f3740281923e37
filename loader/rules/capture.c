#include "rules/capture.h"

#include "process/runtime.h"
#include "rules/harmless.h"
#include "rules/phrase.h"

extern const rule rule_host_capture, rule_sibling_capture, rule_tree_capture, rule_shadowed;

/* A C host has no C++ runtime in its global scope, yet its allocator replaces operator new on
 * purpose. The same goes for whatever library a sanitizer wraps. Clang links the sanitizer into the
 * program, whose own names must still count. */
static bool is_replaced_on_purpose(const link_load *load, const rule_case *one)
{
    static const char *const replaceable[] = {"_Znw", "_Zna", "_Zdl", "_Zda"};
    const char *name = one->subject;
    const link_object *landed = one->landed.object;
    if (!landed->resident || landed->sibling || one->meant.object == load->root)
        return false;
    for (size_t i = 0; i < COUNT_OF(replaceable); i++)
        if (text_starts(name, replaceable[i]))
            return true;
    return runtime_is_sanitizer(&landed->file->elf) &&
           (runtime_is_sanitizer(&one->meant.object->file->elf) || text_starts(name, "__cxa_") ||
            elf_lookup_name(&landed->file->elf,
                            text_format(load->space->world->memory, "__interceptor_%s", name)));
}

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

/* NULL if all is well. */
static const rule *classify(const rules_pass *pass, const rule_binding *binding,
                            const rule_case *one)
{
    const process *whole = pass->process;
    link_object *landed = one->landed.object;
    if (harmless_stands_in(one->object, one->subject, one->meant, one->landed))
        return NULL;
    /* The whole process has agreed on a replacement, as with an allocator or a profiler. */
    if (process_is_hosts(whole, one->meant.object) || is_replaced_on_purpose(binding->load, one))
        return NULL;
    if (link_closure_has(whole->world, binding->link.referrer, landed->file))
        return &rule_shadowed;
    if (process_is_hosts(whole, landed))
        return &rule_host_capture;
    return !one->other && link_scope_member(&binding->load->scope, landed->file)
               ? &rule_tree_capture
               : &rule_sibling_capture;
}

static const rule *detect(rules_pass *pass, const rule_binding *binding, rule_case *one)
{
    *one = binding->facts;
    if (!one->landed.object)
        return NULL;
    one->meant = override_meant(binding);
    const rule *broken = one->meant.object ? classify(pass, binding, one) : NULL;
    if (broken)
        rules_record_clash(pass, broken, *one);
    return broken;
}

static bool detect_capture(rules_pass *pass, const rule_binding *binding)
{
    rule_case one;
    return detect(pass, binding, &one) != NULL;
}

bool capture_try(rules_pass *pass, const rule_binding *binding)
{
    rule_case one;
    const rule *broken = detect(pass, binding, &one);
    return broken && rule_case_severity(broken, &one) == MCALOAD_SEVERITY_ERROR;
}

static const char *tell_capture(const rules_pass *pass, const rule_case *one)
{
    return SAY("%s's use of %s lands in %s and not in %s", process_name_of(one->object),
               one->subject, process_name_of(one->landed.object),
               one->meant.object == one->object ? "itself" : process_name_of(one->meant.object));
}

/* A loaded library wins only by being loaded: an old hwloc behind the host's own core, say.
 * Stand-ins for functions of the C library are common, and as good as the real ones. */
static rule_weight weigh_shadowed(const rules_pass *pass, const rule_case *one)
{
    (void)pass;
    const link_object *landed = one->landed.object;
    return landed->resident && !runtime_is_c(&landed->file->elf) ? WEIGHT_AVOID : WEIGHT_WARNING;
}

/* The case to tell: best of all, a library that loses its own function to a plugin. */
static const rule_case *example_of(const rule_finding *finding)
{
    const rule_case *best = finding->cases.items;
    int best_score = -1;
    VEC_EACH(one, &finding->cases) {
        const int score = 4 * ((one->modes & IN_LOCAL) != 0) + 2 * (one->object->loader != NULL) +
                          (one->landed.object->loader == NULL);
        if (score > best_score) {
            best = one;
            best_score = score;
        }
    }
    return best;
}

static string_vec definers_of(const rules_pass *pass, const rule_finding *finding)
{
    string_vec names = {0};
    map seen = {0};
    VEC_EACH(one, &finding->cases) {
        const link_object *both[] = {one->meant.object, one->landed.object};
        for (size_t i = 0; i < COUNT_OF(both); i++)
            if (map_add(pass->memory, &seen, &both[i]->file, sizeof both[i]->file))
                VEC_PUSH(pass->memory, &names, path_name(both[i]->path));
    }
    return names;
}

static const char *sibling_order(const rules_pass *pass, const rule_case *one)
{
    const char *order = SAY("with %s loaded before %s", one->other->name, one->plugin->name);
    if (!(one->modes & IN_LOCAL))
        return SAY("RTLD_GLOBAL, %s; safe under RTLD_LOCAL", order);
    if (link_scope_has(&one->other->exposed, one->landed.object))
        return SAY(
            "even under RTLD_LOCAL, %s, since %s is made global as it loads; safe in a namespace",
            order, pick_landed(one));
    return SAY("even under RTLD_LOCAL, %s, since both share %s; safe in a namespace", order,
               pick_file(one));
}

static const char *capture_fix(const rules_pass *pass, const rule_finding *finding,
                               const rule_case *example, size_t definer_count)
{
    static const char how[] = "(-fvisibility=hidden or a version script)";
    const char *them = finding->symbols.count == 1 ? "the symbol" : "the symbols";
    bool all_internal = true, all_plugins = true;
    VEC_EACH(one, &finding->cases) {
        all_internal &= one->meant.object == one->object;
        all_plugins &= !one->object->loader && !one->landed.object->loader;
    }
    if (all_internal && example->landed.object->resident)
        return SAY("hide %s in %s %s", them,
                   definer_count > 2 ? "each plugin's files" : pick_meant(example), how);
    if (all_internal)
        return SAY("hide %s in %s %s%s", them, definer_count > 2 ? "every file" : "both files", how,
                   all_plugins ? "; for an entry point, link each with -Wl,-Bsymbolic instead"
                               : "");
    return SAY("rename %s in one file; or version %s, each under a name of its own, and relink "
               "their users",
               them, definer_count > 2 ? "every file" : "both files");
}

static void word_capture(rules_pass *pass, rule_finding *finding)
{
    const rule_case *one = example_of(finding);
    const string_vec definers = definers_of(pass, finding);
    const bool call = elf_symbol_is_code(one->meant.symbol);
    const char *place =
        one->landed.object == pass->process->program ? SAY("the host program %s", pick_landed(one))
        : finding->broken == &rule_host_capture      ? SAY("the host's %s", pick_landed(one))
                                                     : pick_landed(one);
    finding->headline =
        SAY("%s would %s %s%s", pick_file(one), call ? "call into" : "use data of", place,
            definers.count > 2 ? SAY(", and %zu files clash in all", definers.count) : "");
    phrase_add_symbols(
        pass, finding,
        SAY(one->meant.object == one->object ? "%s defines %s too" : "%s should supply %s",
            pick_meant(one), finding->symbols.count == 1 ? "it" : "them"));
    phrase_add_mismatch(pass, finding);
    phrase_add_files(pass, finding, &definers);
    const string_vec plugins = phrase_plugins(pass, finding);
    if (definers.count <= 2 && plugins.count > 2)
        phrase_add_row(pass, finding, "affects", "%s", phrase_list(pass, &plugins, 6));

    if (one->other)
        finding->when = sibling_order(pass, one);
    else if (finding->broken == &rule_tree_capture && one->object->loader)
        finding->when = SAY("in every mode, when %s is the first to bring %s; siblings that share "
                            "it then suffer too",
                            one->plugin->name, pick_file(one));
    finding->fix = capture_fix(pass, finding, one, definers.count);
}

const rule rule_host_capture = {.name = "host-capture",
                                .severity = MCALOAD_SEVERITY_ERROR,
                                .on_binding = detect_capture,
                                .word = word_capture,
                                .about_symbols = true,
                                .loading = {.line = tell_capture, .remedy = REMEDY_NAMESPACE}};

const rule rule_sibling_capture = {.name = "sibling-capture",
                                   .severity = MCALOAD_SEVERITY_ERROR,
                                   .word = word_capture,
                                   .about_symbols = true,
                                   .names_every_captor = true,
                                   .loading = {.line = tell_capture, .remedy = REMEDY_NAMESPACE}};

const rule rule_tree_capture = {
    .name = "tree-capture",
    .severity = MCALOAD_SEVERITY_ERROR,
    .word = word_capture,
    .about_symbols = true,
    .loading = {.line = tell_capture, .remedy = REMEDY_DEPENDENCY_FIRST}};

const rule rule_shadowed = {.name = "shadowed",
                            .severity = MCALOAD_SEVERITY_WARNING,
                            .word = word_capture,
                            .about_symbols = true,
                            .loading = {.line = tell_capture, .weigh = weigh_shadowed}};
