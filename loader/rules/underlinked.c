/* A file uses a library that was not on its link line. */
#include "model/known.h"
#include "model/runtime.h"
#include "rules/engine/phrase.h"
#include "rules/evidence/programs.h"

extern const rule rule_underlinked, rule_old_version;

/* Whether an unversioned reference gets an old version of a symbol. One that is a mere alias of the
 * default version, at the same address, is as good. */
static bool is_outdated(const ldso_binding *binding, ldso_definition landed)
{
    const elf_object *elf = &landed.object->file->elf;
    if (binding->query.version || !elf_symbol_is_compat(elf, landed.symbol))
        return false;
    elf_query newest = binding->query;
    newest.newest = true;
    const Elf64_Sym *current = elf_lookup(elf, &newest);
    return current && current->st_value != landed.symbol->st_value;
}

static bool is_borrowed_from_host(const process *model, const rule_binding *binding)
{
    const ldso_object *landed = binding->facts.landed.object;
    return !binding->facts.meant.object && !elf_symbol_is_weak(binding->link.reference->symbol) &&
           landed != binding->load->space->program && !runtime_is_libc(&landed->file->elf) &&
           !runtime_is_loader(&landed->file->elf) && !programs_include(model, landed);
}

/* What a program links is global whenever that program is the host. In a prefix a library is taken
 * for the host because it supplies the names, and its own programs link it. */
static bool is_always_global(const process *model, const ldso_object *library)
{
    return model->habits.stays_global || programs_link(model, library) ||
           (model->prefix && model->host_assumed);
}

/* A family's members use each other's names by design, and by the thousand. */
static bool is_within_family(rules_pass *pass, const rule_case *the_case)
{
    const ldso_file *const key[] = {the_case->object->file, the_case->landed.object->file};
    bool fresh,
        *related = rules_memo(pass, &rule_underlinked, key, sizeof key, sizeof *related, &fresh);
    if (fresh)
        *related = known_are_relatives(&key[0]->elf, &key[1]->elf);
    return related && *related;
}

static bool detect(rules_pass *pass, const rule_binding *binding)
{
    rule_case the_case = binding->facts;
    if (is_outdated(&binding->link, the_case.landed) &&
        !runtime_is_sanitizer(&the_case.object->file->elf)) {
        the_case.modes = IN_ANY_MODE;
        /* libm's old versions differ only in calling matherr, which nothing defines any more. */
        if (text_equal(the_case.landed.object->file->elf.soname, "libm.so.6") ||
            known_lists(KNOWN_SAFE_VERSION, the_case.subject))
            the_case.verdict = VERDICT_HARMLESS;
        rules_add_by_file(pass, &rule_old_version, the_case.landed.object, the_case);
    } else if (is_borrowed_from_host(pass->process, binding) &&
               !is_within_family(pass, &the_case)) {
        the_case.verdict = is_always_global(pass->process, the_case.landed.object)
                               ? VERDICT_HARMLESS
                               : VERDICT_USUAL;
        rules_add_case(pass, &rule_underlinked, "", the_case);
    }
    return false;
}

static const char *case_line_underlinked(const rules_pass *pass, const rule_case *the_case)
{
    return SAY("%s uses %s from %s, which it does not link", pick_file(the_case), the_case->subject,
               pick_landed(the_case));
}

/* When loading it is only a note, since this process has the library. */
static rule_weight weigh_underlinked(const rules_pass *pass, const rule_case *the_case)
{
    (void)pass, (void)the_case;
    return WEIGHT_NOTE;
}

static const char *case_line_old_version(const rules_pass *pass, const rule_case *the_case)
{
    return SAY("%s gets an outdated %s from %s", pick_file(the_case), the_case->subject,
               pick_landed(the_case));
}

/* A file that links the library may date from before it had versions, and want the oldest. A
 * component that does not was compiled against today's headers. */
static rule_weight weigh_old_version(const rules_pass *pass, const rule_case *the_case)
{
    const ldso_object *library = the_case->landed.object;
    VEC_EACH(edge, &the_case->object->needs)
        if (edge->object == library)
            return WEIGHT_WARNING;
    return !pass->no_manifest && text_equal(the_case->object->path, pass->loading) &&
                   !runtime_is_c(&library->file->elf)
               ? WEIGHT_ERROR
               : WEIGHT_WARNING;
}

static void explain_underlinked(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const string_vec plugins = phrase_plugins(pass, finding);
    const string_vec libraries = phrase_pick(pass, finding, pick_landed);
    const char *list = phrase_list(pass, &libraries, 6);
    finding->headline =
        SAY("%s %s without linking %s",
            plugins.count > 2 ? SAY("%zu plugins use", plugins.count)
                              : phrase_agree(pass, finding, "uses", "use"),
            libraries.count == 1 ? SAY("the host's %s", list) : "libraries of the host",
            libraries.count == 1 ? "it" : "them");
    phrase_add_symbols(pass, finding, libraries.count == 1 ? NULL : SAY("from %s", list));
    finding->fix =
        SAY("link %s against the libraries that it uses, with -z defs", phrase_each(finding));
    if (plugins.count > 2)
        finding->names = plugins;
    phrase_add_files(pass, finding);
    const bool is_safe = first->verdict == VERDICT_HARMLESS;
    finding->when =
        is_safe ? "never in this host, whose libraries are always global; only in a namespace"
        : pass->process->habits.is_embedded
            ? "only where the host's libraries are not global: under Python or Java, or in a "
              "namespace"
            : "only where the host's libraries are themselves opened RTLD_LOCAL, or in a namespace";
    const ldso_scope *roots = &pass->process->host_roots;
    const ldso_object *last = roots->count ? roots->items[roots->count - 1] : NULL;
    finding->avoid =
        is_safe ? "nothing needs doing"
                : SAY("there, open %s with RTLD_GLOBAL first, or put it in LD_PRELOAD",
                      last && last != pass->process->program ? path_name(last->path) : list);
}

static void explain_old_version(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const elf_object *elf = &first->landed.object->file->elf;
    const Elf64_Sym *current = elf_lookup_name(elf, first->subject);
    const elf_version *old = elf_symbol_version(elf, first->landed.symbol);
    const elf_version *latest = current ? elf_symbol_version(elf, current) : NULL;
    finding->headline = SAY("%s an outdated version from %s",
                            phrase_agree(pass, finding, "gets", "get"), pick_landed(first));
    phrase_add_symbols(pass, finding,
                       SAY("with no version asked for, %s binds to %s and not to %s",
                           first->subject, old ? old->name : "the oldest",
                           latest ? latest->name : "the default"));
    phrase_add_files(pass, finding);
    finding->fix = SAY("put %s on the link line, so that the reference records its version",
                       pick_landed(first));
}

const rule rule_underlinked = {
    .name = "underlinked",
    .summary = "A file uses a library of the host without linking it.",
    .severity = MCALOAD_SEVERITY_WARNING,
    .on_binding = detect,
    .explain = explain_underlinked,
    .has_one_cause = true,
    .about_symbols = true,
    .loading = {.line = case_line_underlinked, .weigh = weigh_underlinked},
    .job = {.weight = JOB_LEFT_OUT}};

const rule rule_old_version = {
    .name = "old-version",
    .summary = "A reference with no version gets an old version of a library's symbol.",
    .severity = MCALOAD_SEVERITY_WARNING,
    .explain = explain_old_version,
    .about_symbols = true,
    .loading = {.line = case_line_old_version,
                .weigh = weigh_old_version,
                .cure = "link it with the library that defines the symbol"},
    .pins = {.obstacle = "the files do not say which version was meant"}};
