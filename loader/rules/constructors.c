/* What constructors and destructors do to the process. Only --probe can show it. */
#include "rules/engine/phrase.h"

extern const rule rule_load_crash, rule_load_timeout, rule_signal_handler, rule_float_state;

typedef enum death_kind {
    DIES_ALONE,
    DIES_IN_GROUP,
    DIED_ONCE /* in a group, and not again */
} death_kind;

/* Returns a case about the file at `path`, as ld.so printed it, or about the plugin itself if that
 * is NULL. The file need not be in the plugin's tree. */
static rule_case case_of(rules_pass *pass, process_plugin *plugin, const char *path)
{
    path = path ? path : plugin->path;
    const char *real = ldso_real_path(pass->process->world, path);
    VEC_EACH(object, &plugin->reach)
        if (text_equal(ldso_real_path(pass->process->world, (*object)->path), real))
            return (rule_case){.plugin = plugin, .object = *object};
    const ldso_object *root = plugin->load->root;
    return (rule_case){.plugin = plugin, .object = rules_new_object(pass, root->file, path, root)};
}

static const rule *rule_of(const process_probe *death)
{
    return death->end == PROBE_HUNG ? &rule_load_timeout : &rule_load_crash;
}

static void add_by_path(rules_pass *pass, const rule *row, rule_case the_case)
{
    if (the_case.object)
        rules_add_case(pass, row, ldso_real_path(pass->process->world, the_case.object->path),
                       the_case);
}

static void add_traces(rules_pass *pass, const rule *row, process_plugin *plugin,
                       const probe_traces *traces)
{
    VEC_EACH(trace, traces) {
        rule_case the_case = case_of(pass, plugin, trace->library);
        the_case.subject = trace->what;
        add_by_path(pass, row, the_case);
    }
}

/* Plugins that die beside the same sibling share a finding. */
static void add_clash(rules_pass *pass, process_plugin *victim, const probe_clash *clash)
{
    rule_case the_case = case_of(pass, victim, clash->death.library);
    const process_habits *habits = &pass->process->habits;
    the_case.kind = clash->group.count ? DIES_IN_GROUP : DIED_ONCE;
    the_case.modes = clash->modes;
    the_case.meant.object = victim->load->root;
    if (the_case.kind == DIED_ONCE || habits->several_programs ||
        (habits->mode_unknown && clash->modes == IN_GLOBAL))
        the_case.verdict = VERDICT_DOUBTFUL;
    if (the_case.kind == DIED_ONCE)
        add_by_path(pass, rule_of(&clash->death), the_case);
    const char *key = NULL;
    VEC_EACH(member, &clash->group) {
        if (*member == victim)
            continue;
        key = key ? key : (*member)->path;
        the_case.sibling = *member;
        the_case.landed.object = (*member)->load->root;
        the_case.subject = path_name((*member)->path);
        rules_add_case(pass, rule_of(&clash->death), key, the_case);
    }
}

static void detect(rules_pass *pass, process_plugin *plugin)
{
    const process_probe *probe = &plugin->probe;
    if (probe->end == PROBE_CRASHED || probe->end == PROBE_HUNG)
        add_by_path(pass, rule_of(probe), case_of(pass, plugin, probe->library));
    if (probe->clash)
        add_clash(pass, plugin, probe->clash);
    add_traces(pass, &rule_signal_handler, plugin, &probe->handlers);
    add_traces(pass, &rule_float_state, plugin, &probe->float_changes);
}

static void add_death_rows(rules_pass *pass, rule_finding *finding, const process_probe *death)
{
    phrase_add_row(pass, finding, "where", "%s %s",
                   !death->library     ? death->unloading ? "in the unloading of"
                                                          : "before any constructor, in the loading of"
                   : death->relocating ? "before any constructor, in the relocation of"
                   : death->unloading  ? "in a destructor of"
                                       : "in a constructor of",
                   finding->files.items[0]);
    if (death->said)
        phrase_add_row(pass, finding, "output", "%s", death->said);
    phrase_add_affected(pass, finding);
}

static void explain_death_alone(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const process_probe *probe = &first->plugin->probe;
    const process_probe *death = first->kind == DIED_ONCE ? &probe->clash->death : probe;
    finding->headline = SAY("the process %s while %s is %s", death->how, pick_plugin(first),
                            death->unloading ? "unloaded" : "loaded");
    add_death_rows(pass, finding, death);
    finding->when =
        death->loads_lazily
            ? "with RTLD_NOW or LD_BIND_NOW; it loads with RTLD_LAZY, so give --lazy if the host "
              "uses that"
        : first->kind == DIED_ONCE
            ? "once, among the other plugins, and not when that was tried again; it may depend on "
              "timing, such as a thread that outlives its library"
            : "on this machine, with the host's libraries loaded but not initialised; a plugin "
              "that relies on its host's start-up may do better there";
    finding->fix =
        death->relocating
            ? SAY("let each IFUNC resolver that %s reaches use only static or hidden names: it "
                  "runs before the others are bound",
                  pick_file(first))
            : SAY("move work that can fail or block out of the %s of %s",
                  death->unloading ? "destructors" : "constructors", pick_file(first));
}

static void explain_death_in_group(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const probe_clash *clash = first->plugin->probe.clash;
    string_vec all = {0}, others = {0};
    VEC_EACH(member, &clash->group) {
        VEC_PUSH(pass->memory, &all, path_name((*member)->path));
        if (*member != first->plugin)
            VEC_PUSH(pass->memory, &others, path_name((*member)->path));
    }
    finding->headline =
        SAY("the process %s while %s is %s %s", clash->death.how, pick_plugin(first),
            clash->death.unloading ? "unloaded, having been loaded with" : "loaded after",
            phrase_list(pass, &others, 3));
    phrase_add_row(pass, finding, "loaded", "%s, in that order; each is fine alone",
                   phrase_list(pass, &all, PHRASE_MOST_FILES));
    add_death_rows(pass, finding, &clash->death);
    finding->when =
        SAY("%s, if %s",
            clash->modes == IN_GLOBAL  ? "with RTLD_GLOBAL, and not with RTLD_LOCAL"
            : clash->modes == IN_LOCAL ? "with RTLD_LOCAL, and not with RTLD_GLOBAL"
                                       : "with RTLD_GLOBAL or RTLD_LOCAL",
            pass->process->habits.several_programs ? "one of the host's programs loads them all"
                                                   : "the host has them open at once");
    finding->fix =
        clash->modes == IN_GLOBAL
            ? "hide the names that they both define, or open them with RTLD_LOCAL"
            : "they set up or take down the same state, often because each has a static "
              "copy of one library: link that dynamically, or make a second set-up harmless";
}

static void explain_death(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    if (first->kind == DIES_IN_GROUP)
        explain_death_in_group(pass, finding, first);
    else
        explain_death_alone(pass, finding, first);
}

static void explain_float_state(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const string_vec changes = phrase_pick(pass, finding, pick_subject);
    finding->headline = SAY("%s changes the process's floating-point arithmetic when %s is loaded",
                            pick_file(first), first->object->loader ? pick_plugin(first) : "it");
    phrase_add_row(pass, finding, "change", "it %s", phrase_list(pass, &changes, changes.count));
    phrase_add_affected(pass, finding);
    finding->when = "in every mode, for all code in the thread that loads it and in threads that "
                    "this one starts later";
    finding->fix =
        SAY("link %s without -ffast-math, -Ofast, -funsafe-math-optimizations, -mdaz-ftz "
            "and -mpc32 or -mpc64; if a constructor sets the mode, set and restore it "
            "around the library's own work",
            pick_file(first));
}

static void explain_signal_handler(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const string_vec signals = phrase_pick(pass, finding, pick_subject);
    finding->headline = SAY("%s leaves a signal handler behind when %s is unloaded",
                            pick_file(first), pick_plugin(first));
    phrase_add_row(pass, finding, "signals", "%s; the handler then points at unmapped code",
                   phrase_list(pass, &signals, 8));
    phrase_add_affected(pass, finding);
    finding->when = "in every mode, if the signal comes after the host has closed the plugin";
    finding->fix = SAY("restore the old handler in a destructor of %s, or link it with -z nodelete",
                       pick_file(first));
}

/* These two spare siblings, since only the set without the victims was seen to load together. */
const rule rule_load_crash = {
    .name = "load-crash",
    .summary = "The process dies in a constructor, a destructor or an IFUNC resolver.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .on_plugin = detect,
    .explain = explain_death,
    .spares_siblings = true,
    .needs_probe = true,
    .loading = {.event = EVENT_CRASH}};

const rule rule_load_timeout = {.name = "load-timeout",
                                .summary = "A constructor or destructor does not return in time.",
                                .severity = MCALOAD_SEVERITY_ERROR,
                                .explain = explain_death,
                                .spares_siblings = true,
                                .needs_probe = true,
                                .loading = {.event = EVENT_TIMEOUT}};

const rule rule_signal_handler = {.name = "signal-handler",
                                  .summary =
                                      "A signal handler points into a file that has been unloaded.",
                                  .severity = MCALOAD_SEVERITY_WARNING,
                                  .explain = explain_signal_handler,
                                  .needs_probe = true,
                                  .loading = {.event = EVENT_DANGLING_HANDLER}};

const rule rule_float_state = {.name = "float-state",
                               .summary =
                                   "Loading a file changes the process's floating-point modes.",
                               .severity = MCALOAD_SEVERITY_WARNING,
                               .explain = explain_float_state,
                               .needs_probe = true};
