#include "probe/coverage.h"

#include "probe/probe.h"
#include "rules/engine/phrase.h"

enum {
    MOST_REMARKS = 8
};

/* Returns why the plugin was skipped, or what it made global; NULL if there is nothing to say. */
static const char *remark_on(const rules_pass *pass, const process_plugin *plugin)
{
    if (plugin->probe.end == PROBE_SKIPPED)
        return SAY("not %s: %s", path_name(plugin->path), plugin->probe.how);
    string_vec globals = {0};
    VEC_EACH(path, &plugin->probe.made_global)
        VEC_PUSH(pass->memory, &globals, path_name(*path));
    return globals.count ? SAY("loading %s makes %s global", path_name(plugin->path),
                               phrase_list(pass, &globals, 3))
                         : NULL;
}

void probe_add_coverage(report_rows *rows, const check_target *target, const rules_pass *pass)
{
    size_t judged = 0, tried = 0, together = 0;
    string_vec remarks = {0};
    VEC_EACH(each, &target->plugins) {
        const process_plugin *plugin = (*each)->modelled;
        if (!plugin)
            continue;
        judged++;
        tried += probe_was_tried(plugin);
        together += plugin->probe.loads_with_others;
        const char *remark = remark_on(pass, plugin);
        if (remark)
            VEC_PUSH(pass->memory, &remarks, remark);
    }
    VEC_PUSH(
        pass->memory, rows,
        (report_row){"probed",
                     SAY("%zu of %zu alone%s, with the host not initialised: this shows what "
                         "constructors do on this machine, and not that a plugin works",
                         tried, judged, together > 1 ? SAY(" and %zu together", together) : "")});
    const size_t shown = phrase_shown(pass, remarks.count, MOST_REMARKS);
    for (size_t i = 0; i < remarks.count && i < shown; i++)
        VEC_PUSH(pass->memory, rows, (report_row){"", remarks.items[i]});
    if (shown < remarks.count)
        VEC_PUSH(
            pass->memory, rows,
            (report_row){"", SAY("and %zu more, which --verbose shows", remarks.count - shown)});
}
