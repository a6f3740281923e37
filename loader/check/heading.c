#include "check/heading.h"

#include "base/words.h"
#include "rules/engine/phrase.h"

enum {
    MOST_NAMES = 8,
    MOST_HOSTS = 3
};

static void add_row(const rules_pass *pass, report_heading *heading, const char *label,
                    const char *words)
{
    VEC_PUSH(pass->memory, &heading->rows, (report_row){label, words});
}

static const char *tell_flags(const rules_pass *pass, bool lazy, bool deepbind)
{
    return SAY("%s%s", lazy ? "|RTLD_LAZY" : "", deepbind ? "|RTLD_DEEPBIND" : "");
}

static const char *tell_manner(const check_target *target, const rules_pass *pass)
{
    static const char *const manners[] = {[MCALOAD_MODE_GLOBAL] = "opened RTLD_GLOBAL",
                                          [MCALOAD_MODE_LOCAL] = "opened RTLD_LOCAL",
                                          [MCALOAD_MODE_NAMESPACE] = "each in a namespace"};
    const process *model = &target->files.model;
    const process_habits *habits = &model->habits, *usual = &target->preset->habits;
    const char *flags =
        tell_flags(pass, habits->lazy && !usual->lazy, habits->deepbind && !usual->deepbind);
    if (model->mode == MCALOAD_MODE_NAMESPACE && *flags)
        return SAY("%s with %s", manners[model->mode], flags + 1);
    return SAY("%s%s%s", habits->mode_unknown ? "perhaps " : "", manners[model->mode], flags);
}

static const char *tell_clue(const check_target *target, const rules_pass *pass)
{
    const bool several = target->files.model.host_roots.count > 1;
    switch (target->clue) {
    case CLUE_DEFINES:
        return SAY("assumed: %s %s that the plugins use", several ? "they supply" : "it supplies",
                   words_count(pass->memory, target->names_supplied, "name"));
    case CLUE_DIRECTORY:
        return "assumed: it names the directory";
    case CLUE_LINKED:
        return "assumed: the plugins link it, and it opens files";
    case CLUE_NONE:
        break;
    }
    return target->files.model.host_assumed ? "assumed: installed with the plugins" : NULL;
}

static const char *tell_reasons(const check_target *target, const rules_pass *pass)
{
    const process *model = &target->files.model;
    const char *host = tell_clue(target, pass), *opener = NULL;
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
    text_add(line, ", %s in any order, %s%s%s", tell_manner(target, pass),
             hosts.count ? "host " : "no host given", phrase_list(pass, &hosts, MOST_HOSTS),
             tell_reasons(target, pass));
}

static void add_first_line(report_heading *out, const check_target *target, rules_pass *pass)
{
    text line = {.memory = pass->memory};
    if (target->part->program) {
        const size_t count = target->files.model.plugins.items[0]->load->scope.count - 1;
        text_add(&line, "the program %s and the %zu %s that it starts with",
                 phrase_path(pass, target->part->program), count,
                 count == 1 ? "library" : "libraries");
    } else {
        add_plugins(&line, target, pass);
    }
    if (target->request->preloads.count)
        text_add(&line, ", preloading %s",
                 phrase_list(pass, &target->request->preloads, MOST_NAMES));
    if (target->files.world.machine.root)
        text_add(&line, ", for %s under %s", target->files.world.arch->name,
                 target->files.world.machine.root);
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
    if (target->unstartable && !roots->count)
        add_row(pass, out, "host", SAY("none was assumed: %s", target->unstartable));
    const process_habits *usual = &target->preset->habits;
    if (pass->verbose && (usual->lazy || usual->deepbind))
        add_row(pass, out, "flags",
                SAY("%s, as the preset says", tell_flags(pass, usual->lazy, usual->deepbind) + 1));
}

static void add_excluded(report_heading *out, const check_target *target, const rules_pass *pass)
{
    const char *label = "excluded";
    VEC_EACH(framework, &target->frameworks) {
        string_vec names = {0};
        for (size_t i = 0; (*framework)->source && i < target->plugins.count; i++)
            if (target->plugins.items[i]->excluded &&
                target->plugins.items[i]->framework == *framework)
                VEC_PUSH(pass->memory, &names, target->plugins.items[i]->name);
        if (!names.count)
            continue;
        add_row(pass, out, label,
                SAY("%s: %s, by %s", (*framework)->name, phrase_list(pass, &names, MOST_NAMES),
                    (*framework)->source));
        label = "";
    }
}

static void add_passed_over(report_heading *out, const check_target *target, const rules_pass *pass)
{
    string_vec others = {0}, hidden = {0};
    VEC_EACH(path, &target->passed_over) {
        const char *name = path_name(*path);
        VEC_PUSH(pass->memory, &others, name);
        if (check_preset_takes(&check_no_preset, name) && !check_preset_takes(target->preset, name))
            VEC_PUSH(pass->memory, &hidden, name);
    }
    if (hidden.count)
        add_row(pass, out, "skipped",
                SAY("%s: not named like a plugin of %s", phrase_list(pass, &hidden, 3),
                    target->preset->title));
    if (pass->verbose && others.count)
        add_row(pass, out, "ignored",
                SAY("%s passed over, as no plugin or another name of one: %s",
                    words_count(pass->memory, others.count, "file"),
                    phrase_list(pass, &others, MOST_NAMES)));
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

report_heading check_heading(const check_target *target, rules_pass *pass, bool one_of_several)
{
    report_heading heading = {0}, *out = &heading;
    add_first_line(out, target, pass);
    if (target->part->program)
        return heading;
    if (one_of_several)
        add_row(pass, out, "in", phrase_list(pass, &target->part->directories, 2));
    if (target->user_directory)
        add_row(pass, out, "with",
                SAY("%s, where %s looks too", target->user_directory, target->preset->title));
    add_host(out, target, pass);
    add_excluded(out, target, pass);
    add_passed_over(out, target, pass);
    add_unjudged(out, target, pass);
    return heading;
}
