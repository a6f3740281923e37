#include "check/summary.h"

#include "base/words.h"
#include "check/prefix/overview.h"
#include "report/build/builder.h"
#include "rules/engine/pass.h"
#include "rules/engine/phrase.h"

enum {
    MOST_NAMES = 8,
    MOST_HOSTS = 3
};

/* How JSON and the heading say why a host was assumed. */
static const struct {
    const char *name, *words;
} evidence_words[] = {[HOST_NO_EVIDENCE] = {"preset", "installed with the plugins"},
                      [HOST_DEFINES_NAMES] = {"defines-names", NULL},
                      [HOST_NAMES_DIRECTORY] = {"names-directory", "it names the directory"},
                      [HOST_IS_LINKED] = {"linked", "the plugins link it, and it opens files"}};

static void add_row(const rules_pass *pass, report_heading *heading, const char *label,
                    const char *words)
{
    VEC_PUSH(pass->memory, &heading->rows, (report_row){label, words});
}

static const char *describe_flags(const rules_pass *pass, bool lazy, bool deepbind)
{
    return SAY("%s%s", lazy ? "|RTLD_LAZY" : "", deepbind ? "|RTLD_DEEPBIND" : "");
}

static const char *describe_mode(const check_target *target, const rules_pass *pass)
{
    static const char *const modes[] = {[MCALOAD_MODE_GLOBAL] = "opened RTLD_GLOBAL",
                                        [MCALOAD_MODE_LOCAL] = "opened RTLD_LOCAL",
                                        [MCALOAD_MODE_NAMESPACE] = "each in a namespace"};
    const process *model = &target->files.model;
    const process_habits *habits = &model->habits, *usual = &target->preset->habits;
    const char *flags =
        describe_flags(pass, habits->lazy && !usual->lazy, habits->deepbind && !usual->deepbind);
    if (model->mode == MCALOAD_MODE_NAMESPACE && *flags)
        return SAY("%s with %s", modes[model->mode], flags + 1);
    return SAY("%s%s%s", habits->mode_unknown ? "perhaps " : "", modes[model->mode], flags);
}

static const char *describe_assumptions(const check_target *target, const rules_pass *pass)
{
    const process *model = &target->files.model;
    const char *host = NULL, *opener = NULL;
    if (target->evidence == HOST_DEFINES_NAMES)
        host = SAY("assumed: %s %s that the plugins use",
                   model->host_roots.count > 1 ? "they supply" : "it supplies",
                   words_count(pass->memory, target->names_supplied, "name"));
    else if (model->host_assumed)
        host = SAY("assumed: %s", evidence_words[target->evidence].words);
    if (model->habits.mode_unknown)
        opener = target->opener ? SAY("%s opens files in both modes, so give --mode",
                                      path_name(target->opener))
                                : "its code does not show the mode, so give --mode";
    else if (target->opener)
        opener = SAY("flags read from %s", path_name(target->opener));
    return host && opener   ? SAY(" (%s; %s)", host, opener)
           : host || opener ? SAY(" (%s)", host ? host : opener)
                            : "";
}

static size_t count_judged(const check_target *target)
{
    return target->files.model.plugins.count - target->providers.count;
}

static void add_plugins(text *line, const check_target *target, const rules_pass *pass)
{
    string_vec hosts = {0};
    VEC_EACH(root, &target->files.model.host_roots)
        VEC_PUSH(pass->memory, &hosts, path_name((*root)->path));
    text_add(line, "%s", words_count(pass->memory, count_judged(target), "plugin"));
    if (target->preset->title)
        text_add(line, " of %s (preset %s)", target->preset->title, target->preset->name);
    text_add(line, ", %s in any order, %s%s%s", describe_mode(target, pass),
             hosts.count ? "host " : "no host given", phrase_list(pass, &hosts, MOST_HOSTS),
             describe_assumptions(target, pass));
}

static void add_first_line(report_heading *out, const check_target *target, rules_pass *pass)
{
    text line = {.memory = pass->memory};
    if (target->part->program) {
        const size_t count = target->files.model.plugins.items[0]->load->scope.count - 1;
        text_add(&line, "the %s %s and the %zu %s that it starts with",
                 process_is_library_alone(target->files.model.plugins.items[0]->load) ? "library"
                                                                                      : "program",
                 phrase_path(pass, target->part->program), count,
                 count == 1 ? "library" : "libraries");
    } else if (target->is_trees) {
        text_add(&line,
                 "the start of %zu programs and other shared objects, each with its libraries",
                 count_judged(target));
    } else {
        add_plugins(&line, target, pass);
    }
    if (target->request->preloads.count)
        text_add(&line, ", preloading %s",
                 phrase_list(pass, &target->request->preloads, MOST_NAMES));
    if (target->world->machine.root)
        text_add(&line, ", for %s under %s", target->world->arch->name,
                 target->world->machine.root);
    out->line = SAY("checked %s", text_string(&line));
}

static void add_host(report_heading *out, const check_target *target, rules_pass *pass)
{
    const ldso_scope *roots = &target->files.model.host_roots;
    const size_t shown = phrase_shown(pass, roots->count, MOST_HOSTS);
    for (size_t i = 0; i < shown; i++)
        add_row(pass, out, i ? "" : "host",
                SAY("%s%s", phrase_path(pass, roots->items[i]->path),
                    i + 1 == shown && shown < roots->count
                        ? SAY(", and %zu more", roots->count - shown)
                        : ""));
    if (target->host_refused && !roots->count)
        add_row(pass, out, "host", SAY("none was assumed: %s", target->host_refused));
    const process_habits *usual = &target->preset->habits;
    if (pass->verbose && (usual->lazy || usual->deepbind))
        add_row(
            pass, out, "flags",
            SAY("%s, as the preset says", describe_flags(pass, usual->lazy, usual->deepbind) + 1));
}

static void add_excluded(report_heading *out, const check_target *target, const rules_pass *pass)
{
    const char *label = "excluded";
    VEC_EACH(framework, &target->frameworks) {
        string_vec names = {0};
        for (size_t i = 0; (*framework)->source && i < target->plugins.count; i++)
            if (target->plugins.items[i]->excluded && !target->plugins.items[i]->skipped &&
                target->plugins.items[i]->framework == *framework)
                VEC_PUSH(pass->memory, &names, target->plugins.items[i]->name);
        if (!names.count)
            continue;
        add_row(pass, out, label,
                SAY("%s: %s, by %s", (*framework)->name, phrase_list(pass, &names, MOST_NAMES),
                    (*framework)->source));
        label = "";
    }
    string_vec skipped = {0};
    VEC_EACH(plugin, &target->plugins)
        if ((*plugin)->skipped)
            VEC_PUSH(pass->memory, &skipped, path_name((*plugin)->path));
    if (skipped.count)
        add_row(pass, out, label, SAY("%s, by pins", phrase_list(pass, &skipped, MOST_NAMES)));
}

static void add_passed_over(report_heading *out, const check_target *target, const rules_pass *pass)
{
    string_vec names = {0}, hidden = {0};
    VEC_EACH(path, &target->passed_over) {
        const char *name = path_name(*path);
        VEC_PUSH(pass->memory, &names, name);
        if (preset_matches(&preset_none, name) && !preset_matches(target->preset, name))
            VEC_PUSH(pass->memory, &hidden, name);
    }
    if (hidden.count)
        add_row(pass, out, "skipped",
                SAY("%s: not named like a plugin of %s", phrase_list(pass, &hidden, 3),
                    target->preset->title));
    if (pass->verbose && names.count)
        add_row(pass, out, "ignored",
                SAY("%s passed over, as no plugin or another name of one: %s",
                    words_count(pass->memory, names.count, "file"),
                    phrase_list(pass, &names, MOST_NAMES)));
}

static void add_unjudged(report_heading *out, const check_target *target, const rules_pass *pass)
{
    string_vec providers = {0};
    VEC_EACH(plugin, &target->providers)
        VEC_PUSH(pass->memory, &providers, (*plugin)->name);
    if (target->part->below.count)
        add_row(pass, out, "below",
                SAY("%s in subdirectories, not judged without --recursive",
                    words_count(pass->memory, target->part->below.count, "plugin")));
    if (providers.count)
        add_row(pass, out, "beside",
                SAY("%s: not judged, but known to supply names", phrase_list(pass, &providers, 3)));
}

/* Returns the words that start the report: what was checked, and on which assumptions. */
static report_heading heading_of(const check_target *target, rules_pass *pass, bool one_of_several)
{
    report_heading heading = {0};
    add_first_line(&heading, target, pass);
    if (target->part->program || target->is_trees)
        return heading;
    if (one_of_several)
        add_row(pass, &heading, "in", phrase_list(pass, &target->part->directories, 2));
    if (target->user_directory)
        add_row(pass, &heading, "with",
                SAY("%s, where %s looks too", target->user_directory, target->preset->title));
    add_host(&heading, target, pass);
    add_excluded(&heading, target, pass);
    add_passed_over(&heading, target, pass);
    add_unjudged(&heading, target, pass);
    return heading;
}

static report_plugin copy_plugin(rules_pass *pass, const target_plugin *plugin)
{
    static const char *const results[] = {[PROBE_LOADED] = "loaded",
                                          [PROBE_SKIPPED] = "skipped",
                                          [PROBE_CRASHED] = "crashed",
                                          [PROBE_HUNG] = "timed-out"};
    const process_probe probe = plugin->modelled ? plugin->modelled->probe : (process_probe){0};
    return (report_plugin){.path = phrase_path(pass, plugin->path),
                           .name = plugin->name,
                           .framework = plugin->framework ? plugin->framework->name : NULL,
                           .excluded_by = plugin->skipped ? "pins"
                                          : plugin->excluded && plugin->framework
                                              ? plugin->framework->source
                                              : NULL,
                           .probe_result = results[probe.end],
                           .probe_reason = probe.how,
                           .made_global = probe.made_global};
}

static report_part copy_part(const check_target *target, rules_pass *pass, bool failed)
{
    const process *model = &target->files.model;
    const char *program = target->part->program;
    report_part part = {.program = program ? phrase_path(pass, program) : NULL,
                        .preset = target->preset->name,
                        .mode = process_mode_name(model->mode),
                        .arch = model->world->arch->name,
                        .flags_from = target->opener ? phrase_path(pass, target->opener) : NULL,
                        .host_assumed =
                            model->host_assumed ? evidence_words[target->evidence].name : NULL,
                        .host_refused = model->host_roots.count ? NULL : target->host_refused,
                        .lazy = model->habits.lazy,
                        .deepbind = model->habits.deepbind,
                        .mode_guessed = model->habits.mode_unknown,
                        .passed = !failed,
                        .is_detail = model->prefix && !target->request->probes,
                        .judged = count_judged(target),
                        .directories = target->part->directories,
                        .below = target->part->below,
                        .passed_over = target->passed_over};
    VEC_EACH(root, &model->host_roots)
        VEC_PUSH(pass->memory, &part.hosts, phrase_path(pass, (*root)->path));
    VEC_EACH(plugin, &target->providers)
        VEC_PUSH(pass->memory, &part.providers, phrase_path(pass, (*plugin)->path));
    VEC_EACH(plugin, &target->plugins)
        VEC_PUSH(pass->memory, &part.plugins, copy_plugin(pass, *plugin));
    return part;
}

static void add_files(report_builder *builder, rules_pass *pass, const process *model)
{
    VEC_EACH(object, &model->host->objects)
        builder_add_file(builder, pass, *object, NULL);
    VEC_EACH(plugin, &model->plugins)
        VEC_EACH(object, &(*plugin)->load->added)
            builder_add_file(builder, pass, *object, NULL);
}

/* Adds the findings of all targets, sorted together. Each `number` becomes an index of `passes`. */
static void add_findings(report_builder *builder, const check_targets *checked,
                         const check_verdict *verdict)
{
    rule_findings all = {0};
    VEC(rules_pass *) passes = {0};
    for (size_t i = 0; i < checked->targets.count; i++)
        VEC_EACH(finding, &verdict->targets[i].shown) {
            (*finding)->number = passes.count;
            if (VEC_PUSH(checked->memory, &passes, &verdict->targets[i].pass))
                VEC_PUSH(checked->memory, &all, *finding);
        }
    VEC_SORT(&all, rules_compare_findings);
    VEC_EACH(finding, &all)
        builder_add_finding(builder, passes.items[(*finding)->number], *finding);
}

report summary_make(const check_targets *checked, const check_verdict *verdict)
{
    arena *memory = checked->memory;
    report_builder builder = builder_begin(memory, "check", verdict->style);
    report *made = &builder.made;
    for (size_t i = 0; i < checked->targets.count; i++) {
        const check_target *target = checked->targets.items[i];
        rules_pass *pass = &verdict->targets[i].pass;
        VEC_PUSH(memory, &made->headings, heading_of(target, pass, checked->targets.count > 1));
        VEC_PUSH(memory, &made->parts, copy_part(target, pass, verdict->targets[i].failed));
        add_files(&builder, pass, &target->files.model);
    }
    add_findings(&builder, checked, verdict);
    VEC_EACH(prefix, &checked->prefixes)
        overview_add(made, *prefix);
    arena_gather_failures(memory);
    made->failed = verdict->failed;
    made->accepted = verdict->accepted;
    made->preloads = checked->targets.items[0]->request->preloads;
    made->incomplete = checked->gaps;
    if (verdict->has_way_out) {
        rules_pass *pass = &verdict->targets->pass;
        made->would_pass.words = exclusion_phrase(pass, &verdict->way_out);
        made->would_pass.settings = verdict->way_out.settings;
        VEC_EACH(plugin, &verdict->way_out.unlistable)
            VEC_PUSH(memory, &made->would_pass.move, phrase_path(pass, (*plugin)->path));
    }
    return builder_end(&builder);
}
