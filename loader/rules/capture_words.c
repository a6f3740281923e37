#include "rules/capture_words.h"

#include "model/runtime.h"
#include "rules/engine/phrase.h"
#include "rules/evidence/interposition.h"
#include "rules/evidence/overlap.h"
#include "rules/evidence/string_abi.h"

/* Returns the case that shows the finding best: ideally a library that loses its own function to a
 * plugin, even under RTLD_LOCAL. */
static const rule_case *example_of(const rule_finding *finding, const rule_case *best)
{
    int best_score = -1;
    VEC_EACH(the_case, &finding->cases) {
        const int score = 4 * ((the_case->modes & IN_LOCAL) != 0) +
                          2 * (the_case->object->loader != NULL) +
                          (the_case->landed.object->loader == NULL);
        if (score > best_score) {
            best = the_case;
            best_score = score;
        }
    }
    return best;
}

static string_vec definers_of(const rules_pass *pass, const rule_finding *finding)
{
    string_vec names = {0};
    map seen = {0};
    VEC_EACH(the_case, &finding->cases) {
        const ldso_object *both[] = {the_case->meant.object, the_case->landed.object};
        for (size_t i = 0; i < COUNT_OF(both); i++)
            if (map_add(pass->memory, &seen, &both[i]->file, sizeof both[i]->file))
                VEC_PUSH(pass->memory, &names, path_name(both[i]->path));
    }
    return names;
}

/* Returns the `when` of a capture by a sibling. */
static const char *sibling_order(const rules_pass *pass, const rule_case *the_case)
{
    const char *order =
        SAY("with %s loaded before %s", the_case->sibling->name, the_case->plugin->name);
    if (!(the_case->modes & IN_LOCAL))
        return SAY("RTLD_GLOBAL, %s; safe under RTLD_LOCAL", order);
    if (ldso_scope_has(&the_case->sibling->exposed, the_case->landed.object))
        return SAY(
            "even under RTLD_LOCAL, %s, since %s is made global as it loads; safe in a namespace",
            order, pick_landed(the_case));
    return SAY("even under RTLD_LOCAL, %s, since both share %s; safe in a namespace", order,
               pick_file(the_case));
}

/* Whether some file takes the name from the definer, which therefore cannot hide it. */
static bool is_needed_from(const rules_pass *pass, const ldso_object *definer, const char *name)
{
    const uint32_t hash = elf_name_hash(name);
    VEC_EACH(slot, &pass->process->world->files) {
        const ldso_file *file = *slot;
        bool links = false;
        for (size_t i = 0; !file->defect.kind && i < file->elf.dependencies.count; i++)
            links |= text_equal(file->elf.dependencies.items[i].name, definer->file->elf.soname) ||
                     text_equal(file->elf.dependencies.items[i].name, path_name(definer->path));
        for (size_t i = 0; links && i < file->references.count; i++) {
            const elf_reference *reference = &file->references.items[i];
            if (reference->query.hash == hash && reference->symbol->st_shndx == SHN_UNDEF &&
                text_equal(reference->query.name, name))
                return true;
        }
    }
    return false;
}

typedef struct clash_shape {
    bool all_internal; /* each file loses only its own references */
    bool all_plugins;  /* no definer is a plugin's library, so the names may be entry points */
    bool all_code;
    bool needed; /* another file may link a definer for one of the names */
} clash_shape;

static clash_shape shape_of(const rules_pass *pass, const rule_finding *finding)
{
    enum {
        MOST_ASKED = 64
    };
    clash_shape shape = {true, true, true, finding->cases.count > MOST_ASKED};
    VEC_EACH(the_case, &finding->cases) {
        shape.all_internal &= the_case->meant.object == the_case->object;
        shape.all_plugins &= !the_case->object->loader && (!the_case->landed.object->loader ||
                                                           the_case->landed.object->resident);
        shape.all_code &= elf_symbol_is_code(the_case->meant.symbol);
        shape.needed = shape.needed ||
                       is_needed_from(pass, the_case->meant.object, the_case->subject) ||
                       (!the_case->landed.object->resident &&
                        is_needed_from(pass, the_case->landed.object, the_case->subject));
    }
    return shape;
}

static bool is_versioned(ldso_definition definition)
{
    return elf_symbol_version(&definition.object->file->elf, definition.symbol) != NULL;
}

/* Returns the name of the one definer that has no versions, or NULL. Changing it alone is a cure: a
 * versioned reference takes no definition of another version, so libc and the like can stay. */
static const char *lone_unversioned(const rule_finding *finding)
{
    const ldso_object *lone = NULL;
    VEC_EACH(the_case, &finding->cases) {
        const ldso_object *plain =
            is_versioned(the_case->meant) ? the_case->landed.object : the_case->meant.object;
        if (is_versioned(the_case->meant) == is_versioned(the_case->landed) ||
            (lone && lone->file != plain->file))
            return NULL;
        lone = plain;
    }
    return lone ? path_name(lone->path) : NULL;
}

/* Returns the `fix`. Hiding a name is the cleanest cure, but breaks whoever links it or looks it
 * up. */
static const char *advise_author(const rules_pass *pass, const rule_finding *finding,
                                 const rule_case *example)
{
    const size_t definer_count = finding->names.count;
    static const char how[] = "(-fvisibility=hidden or a version script)";
    const clash_shape shape = shape_of(pass, finding);
    const char *them = finding->symbols.count == 1 ? "the symbol" : "the symbols";
    const char *it = finding->symbols.count == 1 ? "it" : "them";
    const char *every = definer_count > 2 ? "every file" : "both files";
    const bool by_host =
        example->landed.object->resident || example->landed.object->file->elf.program;
    const char *where = !by_host            ? every
                        : definer_count > 2 ? "each plugin's files"
                                            : pick_meant(example);
    const char *symbolic =
        SAY("link %s with -Wl,-Bsymbolic%s", where, shape.all_code ? "-functions" : "");
    /* Binding a plugin's variables to itself would cut them off from the host's. */
    if (shape.all_internal && pass->process->habits.overrides_data)
        return shape.all_code ? symbolic
                              : SAY("rename %s in one file, unless the host looks %s up; this "
                                    "host's variables must go on winning",
                                    them, it);
    const char *lone = shape.all_internal ? NULL : lone_unversioned(finding);
    if (lone)
        return SAY("rename %s in %s, or give that file a version script; then relink its users",
                   them, lone);
    if (!shape.all_internal && runtime_is_c(&example->landed.object->file->elf))
        return SAY("rename %s in each file but %s, or version those; then relink their users", them,
                   pick_landed(example));
    if (!shape.all_internal)
        return SAY("rename %s in one file; or version %s, each under a name of its own, and relink "
                   "their users",
                   them, every);
    if (shape.needed)
        return SAY("%s, which keeps the exports that other files use; or rename %s in one file",
                   symbolic, them);
    if (shape.all_plugins)
        return SAY("%s; or, unless the host looks %s up by name, hide %s in %s %s", symbolic, it,
                   them, where, how);
    return SAY("hide %s in %s %s", them, where, how);
}

static void add_evidence(rules_pass *pass, rule_finding *finding, const rule_case *the_case)
{
    const char *name = phrase_symbol(pass, the_case->subject);
    switch ((evidence_kind)the_case->kind) {
    case EVIDENCE_NONE:
        if (the_case->undecided)
            phrase_add_row(pass, finding, "settle",
                           "harmless if the copies of %s are the same, but %s", name,
                           the_case->remark);
        else if (the_case->remark && pass->verbose)
            phrase_add_row(pass, finding, "compared", "%s: %s", name, the_case->remark);
        if (pass->process->habits.mode_unknown && the_case->modes == IN_GLOBAL)
            phrase_add_row(pass, finding, "settle",
                           "give --mode: the files do not show whether the host uses RTLD_GLOBAL");
        break;
    case EVIDENCE_TWIN:
        phrase_add_row(pass, finding, "harmless", "the copies are the same code and constants");
        break;
    case EVIDENCE_TWIN_STATE:
        phrase_add_row(pass, finding, "twins", "%s is the same in both, but %s", name,
                       the_case->remark);
        phrase_add_row(pass, finding, "settle",
                       "harmless unless each file needs that state to itself");
        break;
    case EVIDENCE_TWICE:
        phrase_add_row(pass, finding, "effect", "the constructors of both files run on %s%s; %s",
                       elf_symbol_is_code(the_case->meant.symbol) ? "the state behind " : "", name,
                       the_case->remark);
        break;
    case EVIDENCE_ONE_TREE:
        if (the_case->remark && pass->verbose)
            phrase_add_row(pass, finding, "compared", "%s: %s", name, the_case->remark);
        phrase_add_row(pass, finding, "settle",
                       "harmless if %s's %s is a copy or a replacement of %s's; they are linked "
                       "together, so every run has been like this",
                       pick_landed(the_case), name, pick_meant(the_case));
        break;
    case EVIDENCE_UNUSED:
        phrase_add_row(pass, finding, "settle", "%s; harmless unless a plugin uses those",
                       the_case->remark);
        break;
    case EVIDENCE_WIDTH:
        phrase_add_row(pass, finding, "differs", "only one of %s and %s takes 64-bit integers",
                       pick_meant(the_case), pick_landed(the_case));
        break;
    case EVIDENCE_KNOWN_NAME:
    case EVIDENCE_STAND_IN:
    case EVIDENCE_ONE_ENTITY:
    case EVIDENCE_FAMILY:
    case EVIDENCE_PLACEHOLDER:
        phrase_add_row(pass, finding, the_case->verdict == VERDICT_HARMLESS ? "harmless" : "hook",
                       "%s: %s", name, the_case->remark);
        break;
    case EVIDENCE_ALLOCATOR:
        phrase_add_row(
            pass, finding, "effect",
            "%s keeps this allocator for good, and other plugins free its blocks with their own",
            pick_meant(the_case));
        if (the_case->landed.object->loader) {
            finding->avoid = SAY("preload it, so that it serves all: %s",
                                 phrase_preload(pass, the_case->landed.object->path));
            finding->fix =
                "leave the choice of an allocator to the program, and link no plugin with one";
        }
        break;
    case EVIDENCE_VERSION:
        phrase_add_row(pass, finding, "settle",
                       "harmless if %s means to replace %s: it links %s, and takes its version",
                       pick_landed(the_case), name, pick_meant(the_case));
        break;
    case EVIDENCE_LIKE_DATA:
        phrase_add_row(pass, finding, "settle",
                       "harmless if the copies of %s are the same; they are alike as far as they "
                       "can be compared, but %s",
                       name, the_case->remark);
        break;
    case EVIDENCE_PROGRAM:
        phrase_add_row(pass, finding, "settle", "harmless if the program means to replace %s",
                       name);
        break;
    case EVIDENCE_WEAK_RIVAL:
        phrase_add_row(pass, finding, "differs", "%s is weak in both, and %s", name,
                       the_case->remark);
        phrase_add_row(pass, finding, "settle", "harmless if either definition will do for both");
        break;
    case EVIDENCE_STRING_ABI:
        phrase_add_row(pass, finding, "differs", "%s has %s std::string, and %s %s one",
                       pick_meant(the_case), string_abi_name(pass, the_case->meant.object),
                       pick_landed(the_case), string_abi_name(pass, the_case->landed.object));
        phrase_add_row(pass, finding, "settle",
                       "harmless unless these classes hold a string, as std::regex's do");
        finding->fix = SAY(
            "build both with one _GLIBCXX_USE_CXX11_ABI, or link %s with -Wl,-Bsymbolic-functions",
            pick_meant(the_case));
        break;
    }
}

void capture_explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    static const char *const verbs[2][2] = {{"would use data of", "would call into"},
                                            {"uses data of", "calls into"}};
    const rule_case *the_case = example_of(finding, first);
    const string_vec definers = finding->names = definers_of(pass, finding);
    ldso_object *landed = the_case->landed.object;
    const char *place = landed == pass->process->program && process_is_program(&landed->file->elf)
                            ? SAY("the host program %s", pick_landed(the_case))
                        : process_is_hosts(pass->process, landed) &&
                                finding->rule->severity == MCALOAD_SEVERITY_ERROR
                            ? SAY("the host's %s", pick_landed(the_case))
                            : pick_landed(the_case);
    finding->headline =
        SAY("%s %s %s%s", pick_file(the_case),
            verbs[the_case->observed][elf_symbol_is_code(the_case->meant.symbol)], place,
            definers.count > 2 ? SAY(", and %zu files clash in all", definers.count) : "");
    phrase_add_symbols(pass, finding,
                       SAY(the_case->meant.object == the_case->object ? "%s defines %s too"
                                                                      : "%s should supply %s",
                           pick_meant(the_case), finding->symbols.count == 1 ? "it" : "them"));
    phrase_add_mismatch(pass, finding);
    const overlap common = overlap_of(pass, the_case->meant.object, landed);
    if (common.kind == OVERLAP_BUNDLE)
        phrase_add_row(pass, finding, "bundled", "%s",
                       overlap_describe(pass, the_case->meant.object, landed));
    add_evidence(pass, finding, the_case);
    phrase_add_files(pass, finding);
    const string_vec plugins = phrase_plugins(pass, finding);
    if (definers.count <= 2 && plugins.count > 2)
        phrase_add_row(pass, finding, "affects", "%s",
                       phrase_list(pass, &plugins, PHRASE_MOST_ROWS));

    if (the_case->sibling)
        finding->when = sibling_order(pass, the_case);
    else if (process_is_start(the_case->plugin->load))
        finding->when = "whenever the program runs";
    else if (finding->rule->loading.remedy == REMEDY_DEPENDENCY_FIRST && the_case->object->loader)
        finding->when = SAY("in every mode, when %s is the first to bring %s; siblings that share "
                            "it then suffer too",
                            the_case->plugin->name, pick_file(the_case));
    if (the_case->verdict == VERDICT_HARMLESS)
        finding->avoid = finding->fix = "nothing needs doing";
    if (!finding->fix && common.kind == OVERLAP_BUNDLE && !landed->file->elf.program)
        finding->fix = "hide the names in the library that only carries copies (a version script, "
                       "or -Wl,--exclude-libs,ALL), or build it against the other";
    if (!finding->fix)
        finding->fix = advise_author(pass, finding, the_case);
}
