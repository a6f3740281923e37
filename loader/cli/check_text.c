#include "cli/check_text.h"

#include "report/text.h"
#include "rules/phrase.h"

#include <stdio.h>
#include <unistd.h>

enum {
    MOST_NAMES = 8
};

static void print_row(arena *memory, const char *label, const char *words)
{
    text row = {.memory = memory};
    report_render_row(&row, label, words);
    (void)fputs(text_string(&row), stdout);
}

static void print_assumptions(const check_target *target, rules_pass *pass)
{
    static const char *const manners[] = {[MCALOAD_MODE_GLOBAL] = "opened RTLD_GLOBAL",
                                          [MCALOAD_MODE_LOCAL] = "opened RTLD_LOCAL",
                                          [MCALOAD_MODE_NAMESPACE] = "each in a namespace"};
    text line = {.memory = target->memory};
    string_vec hosts = {0};
    VEC_EACH(root, &target->files.whole.host_roots)
        VEC_PUSH(target->memory, &hosts, path_name((*root)->path));
    text_add(&line, "checked %s",
             report_count(target->memory, pass->process->plugins.count, "plugin"));
    if (target->preset->title)
        text_add(&line, " of %s (preset %s)", target->preset->title, target->preset->name);
    text_add(&line, ", %s in any order, %s%s", manners[target->files.whole.mode],
             hosts.count ? "host " : "no host given", phrase_list(pass, &hosts, MOST_NAMES));
    if (target->request->preloads.count)
        text_add(&line, ", preloading %s",
                 phrase_list(pass, &target->request->preloads, MOST_NAMES));
    if (target->files.world.sysroot)
        text_add(&line, ", for %s under %s", target->files.world.machine->name,
                 target->files.world.sysroot);
    puts(text_printable(target->memory, text_string(&line)));
}

static void print_left_out(const check_target *target, rules_pass *pass)
{
    const char *label = "excluded";
    VEC_EACH(framework, &target->frameworks) {
        string_vec names = {0};
        for (size_t i = 0; (*framework)->source && i < target->plugins.count; i++)
            if (target->plugins.items[i]->excluded &&
                target->plugins.items[i]->framework == *framework)
                VEC_PUSH(target->memory, &names, target->plugins.items[i]->name);
        if (!names.count)
            continue;
        print_row(target->memory, label,
                  text_format(target->memory, "%s: %s, by %s", (*framework)->name,
                              phrase_list(pass, &names, MOST_NAMES), (*framework)->source));
        label = "";
    }
    string_vec others = {0}, hidden = {0};
    VEC_EACH(path, &target->passed_over) {
        const char *name = path_name(*path);
        VEC_PUSH(target->memory, &others, name);
        if (check_preset_takes(&check_no_preset, name) && !check_preset_takes(target->preset, name))
            VEC_PUSH(target->memory, &hidden, name);
    }
    if (hidden.count)
        print_row(target->memory, "skipped",
                  text_format(target->memory, "%s: not named like a plugin of %s",
                              phrase_list(pass, &hidden, 3), target->preset->title));
    if (!pass->verbose)
        return;
    VEC_EACH(root, &target->files.whole.host_roots)
        print_row(target->memory, "host", phrase_path(pass, (*root)->path));
    if (others.count)
        print_row(target->memory, "ignored",
                  text_format(target->memory,
                              "%s passed over, as no plugin or another name of one: %s",
                              report_count(target->memory, others.count, "file"),
                              phrase_list(pass, &others, MOST_NAMES)));
}

static void print_probe(const check_target *target, rules_pass *pass)
{
    arena *memory = target->memory;
    size_t tried = 0, shown = 0;
    VEC_EACH(plugin, &pass->process->plugins)
        tried += (*plugin)->probe.end != PROBE_NOT_RUN && (*plugin)->probe.end != PROBE_SKIPPED;
    print_row(
        memory, "probed",
        text_format(memory,
                    "%zu of %zu, each alone and with the host not initialised: this shows what "
                    "constructors do on this machine, and not that a plugin works",
                    tried, pass->process->plugins.count));
    VEC_EACH(slot, &pass->process->plugins) {
        const process_probe *probe = &(*slot)->probe;
        const char *name = path_name((*slot)->path);
        string_vec globals = {0};
        VEC_EACH(path, &probe->made_global)
            VEC_PUSH(memory, &globals, path_name(*path));
        if ((!globals.count && probe->end != PROBE_SKIPPED) ||
            (shown++ >= MOST_NAMES && !pass->verbose))
            continue;
        print_row(memory, "",
                  globals.count ? text_format(memory, "loading %s makes %s global", name,
                                              phrase_list(pass, &globals, 3))
                                : text_format(memory, "not %s: %s", name, probe->how));
    }
    if (shown > MOST_NAMES && !pass->verbose)
        print_row(memory, "",
                  text_format(memory, "and %zu more, which --verbose shows", shown - MOST_NAMES));
}

void print_check_text(check_target *target, check_verdict *verdict, const cli_options *options)
{
    print_assumptions(target, &verdict->pass);
    print_left_out(target, &verdict->pass);
    if (options->probe)
        print_probe(target, &verdict->pass);
    text rest = {.memory = target->memory};
    report_render_findings(&rest, &verdict->shown, cli_wants_colour(STDOUT_FILENO));
    report_render_summary(&rest, &verdict->shown, options->baseline);
    if (verdict->has_way_out)
        text_add(&rest, "this would pass with: %s\n",
                 text_printable(target->memory, exclusion_tell(&verdict->pass, &verdict->way_out)));
    (void)fputs(text_string(&rest), stdout);
}
