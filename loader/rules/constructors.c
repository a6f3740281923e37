/* What constructors and destructors were seen to do. Only running them can show it. */
#include "rules/engine/phrase.h"

extern const rule rule_load_crash, rule_load_timeout, rule_signal_handler, rule_float_state;

typedef enum death_kind {
    DIES_ALONE,
    DIES_IN_GROUP,
    DIED_ONCE /* in a group, and not again */
} death_kind;

/* The probe knows a file by the path that ld.so printed, which need not be in the plugin's tree. */
static const ldso_object *object_seen(rules_pass *pass, const process_plugin *plugin,
                                      const char *path)
{
    const char *real = ldso_real_path(pass->process->world, path);
    VEC_EACH(object, &plugin->reach)
        if (text_equal(ldso_real_path(pass->process->world, (*object)->path), real))
            return *object;
    ldso_object *stranger = ARENA_NEW(pass->memory, ldso_object);
    if (stranger)
        *stranger = (ldso_object){
            .file = plugin->load->root->file, .path = path, .loader = plugin->load->root};
    return stranger;
}

static const rule *rule_of(const process_probe *death)
{
    return death->end == PROBE_HUNG ? &rule_load_timeout : &rule_load_crash;
}

static rule_case case_of(rules_pass *pass, process_plugin *plugin, const char *library)
{
    return (rule_case){.plugin = plugin,
                       .object = object_seen(pass, plugin, library ? library : plugin->path),
                       .modes = IN_ANY_MODE};
}

static void record_by_path(rules_pass *pass, const rule *broken, rule_case the_case)
{
    rules_add_case(pass, broken, ldso_real_path(pass->process->world, the_case.object->path),
                   the_case);
}

static void record_traces(rules_pass *pass, const rule *broken, process_plugin *plugin,
                          const probe_traces *traces)
{
    VEC_EACH(trace, traces) {
        rule_case the_case = case_of(pass, plugin, trace->library);
        the_case.subject = trace->what;
        if (the_case.object)
            record_by_path(pass, broken, the_case);
    }
}

/* Plugins that die beside the same sibling share a finding. */
static void record_clash(rules_pass *pass, process_plugin *victim, const probe_clash *clash)
{
    rule_case the_case = case_of(pass, victim, clash->death.library);
    if (!the_case.object)
        return;
    const process_habits *habits = &pass->process->habits;
    the_case.kind = clash->group.count ? DIES_IN_GROUP : DIED_ONCE;
    the_case.modes = clash->modes;
    the_case.meant.object = victim->load->root;
    if (the_case.kind == DIED_ONCE || habits->several_programs ||
        (habits->mode_unknown && clash->modes == IN_GLOBAL))
        the_case.verdict = VERDICT_DOUBTFUL;
    if (the_case.kind == DIED_ONCE)
        record_by_path(pass, rule_of(&clash->death), the_case);
    const char *key = NULL;
    VEC_EACH(member, &clash->group) {
        if (*member == victim)
            continue;
        key = key ? key : (*member)->path;
        the_case.other = *member;
        the_case.landed.object = (*member)->load->root;
        the_case.subject = path_name((*member)->path);
        rules_add_case(pass, rule_of(&clash->death), key, the_case);
    }
}

static void detect(rules_pass *pass, process_plugin *plugin)
{
    const process_probe *probe = &plugin->probe;
    if (probe->end == PROBE_CRASHED || probe->end == PROBE_HUNG) {
        const rule_case the_case = case_of(pass, plugin, probe->library);
        if (the_case.object)
            record_by_path(pass, rule_of(probe), the_case);
    }
    if (probe->clash)
        record_clash(pass, plugin, probe->clash);
    record_traces(pass, &rule_signal_handler, plugin, &probe->handlers);
    record_traces(pass, &rule_float_state, plugin, &probe->float_changes);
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

static void word_death_alone(rules_pass *pass, rule_finding *finding, const process_probe *death)
{
    const rule_case *the_case = finding->cases.items;
    finding->headline = SAY("the process %s while %s is %s", death->how, pick_plugin(the_case),
                            death->unloading ? "unloaded" : "loaded");
    add_death_rows(pass, finding, death);
    finding->when =
        death->loads_lazily
            ? "with RTLD_NOW or LD_BIND_NOW; it loads with RTLD_LAZY, so give --lazy if the host "
              "uses that"
        : the_case->kind == DIED_ONCE
            ? "once, among the other plugins, and not when that was tried again; it may depend on "
              "timing, such as a thread that outlives its library"
            : "on this machine, with the host's libraries loaded but not initialised; a plugin "
              "that relies on its host's start-up may do better there";
    finding->fix =
        death->relocating
            ? SAY("let each IFUNC resolver that %s reaches use only static or hidden names: it "
                  "runs before the others are bound",
                  pick_file(the_case))
            : SAY("move work that can fail or block out of the %s of %s",
                  death->unloading ? "destructors" : "constructors", pick_file(the_case));
}

static void word_death_in_group(rules_pass *pass, rule_finding *finding, const probe_clash *clash)
{
    const rule_case *the_case = finding->cases.items;
    string_vec all = {0}, others = {0};
    VEC_EACH(member, &clash->group) {
        VEC_PUSH(pass->memory, &all, path_name((*member)->path));
        if (*member != the_case->plugin)
            VEC_PUSH(pass->memory, &others, path_name((*member)->path));
    }
    finding->headline =
        SAY("the process %s while %s is %s %s", clash->death.how, pick_plugin(the_case),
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

static void word_load_failure(rules_pass *pass, rule_finding *finding)
{
    const rule_case *the_case = finding->cases.items;
    const process_probe *probe = &the_case->plugin->probe;
    if (the_case->kind == DIES_IN_GROUP)
        word_death_in_group(pass, finding, probe->clash);
    else
        word_death_alone(pass, finding, the_case->kind == DIED_ONCE ? &probe->clash->death : probe);
}

static void word_float_state(rules_pass *pass, rule_finding *finding)
{
    const rule_case *the_case = finding->cases.items;
    const string_vec changes = phrase_pick(pass, finding, pick_subject);
    finding->headline =
        SAY("%s changes the process's floating-point arithmetic when %s is loaded",
            pick_file(the_case), the_case->object->loader ? pick_plugin(the_case) : "it");
    phrase_add_row(pass, finding, "change", "it %s", phrase_list(pass, &changes, changes.count));
    phrase_add_affected(pass, finding);
    finding->when = "in every mode, for all code in the thread that loads it and in threads that "
                    "this one starts later";
    finding->fix =
        SAY("link %s without -ffast-math, -Ofast, -funsafe-math-optimizations, -mdaz-ftz "
            "and -mpc32 or -mpc64; if a constructor sets the mode, set and restore it "
            "around the library's own work",
            pick_file(the_case));
}

static void word_signal_handler(rules_pass *pass, rule_finding *finding)
{
    const rule_case *the_case = finding->cases.items;
    const string_vec signals = phrase_pick(pass, finding, pick_subject);
    finding->headline = SAY("%s leaves a signal handler behind when %s is unloaded",
                            pick_file(the_case), pick_plugin(the_case));
    phrase_add_row(pass, finding, "signals", "%s; the handler then points at unmapped code",
                   phrase_list(pass, &signals, 8));
    phrase_add_affected(pass, finding);
    finding->when = "in every mode, if the signal comes after the host has closed the plugin";
    finding->fix = SAY("restore the old handler in a destructor of %s, or link it with -z nodelete",
                       pick_file(the_case));
}

/* Only the plugins that are left without the victims were seen to load together. */
const rule rule_load_crash = {
    .name = "load-crash",
    .summary = "The process dies in a constructor, a destructor or an IFUNC resolver.",
    .severity = MCALOAD_SEVERITY_ERROR,
    .on_plugin = detect,
    .word = word_load_failure,
    .spares_siblings = true,
    .needs_probe = true,
    .loading = {.event = EVENT_CRASH}};

const rule rule_load_timeout = {.name = "load-timeout",
                                .summary = "A constructor or destructor does not return in time.",
                                .severity = MCALOAD_SEVERITY_ERROR,
                                .word = word_load_failure,
                                .spares_siblings = true,
                                .needs_probe = true,
                                .loading = {.event = EVENT_TIMEOUT}};

const rule rule_signal_handler = {.name = "signal-handler",
                                  .summary =
                                      "A signal handler points into a file that has been unloaded.",
                                  .severity = MCALOAD_SEVERITY_WARNING,
                                  .word = word_signal_handler,
                                  .needs_probe = true,
                                  .loading = {.event = EVENT_DANGLING_HANDLER}};

const rule rule_float_state = {.name = "float-state",
                               .summary =
                                   "Loading a file changes the process's floating-point modes.",
                               .severity = MCALOAD_SEVERITY_WARNING,
                               .word = word_float_state,
                               .needs_probe = true};
