#include "rules/constructors.h"

#include "rules/phrase.h"

/* The probe knows a file by the path that ld.so printed, which need not be in the plugin's tree. */
static const link_object *object_seen(rules_pass *pass, const process_plugin *plugin,
                                      const char *path)
{
    const char *real = link_real_path(pass->memory, path);
    VEC_EACH(object, &plugin->reach)
        if (text_equal(link_real_path(pass->memory, (*object)->path), real))
            return *object;
    link_object *stranger = ARENA_NEW(pass->memory, link_object);
    if (stranger)
        *stranger = (link_object){
            .file = plugin->load->root->file, .path = path, .loader = plugin->load->root};
    return stranger;
}

static void detect(rules_pass *pass, process_plugin *plugin)
{
    const process_probe *probe = &plugin->probe;
    rule_case one = {.plugin = plugin, .modes = IN_ANY_MODE};
    if (probe->end == PROBE_CRASHED || probe->end == PROBE_HUNG) {
        const char *path = probe->library ? probe->library : plugin->path;
        one.object = object_seen(pass, plugin, path);
        rules_record(pass, probe->end == PROBE_HUNG ? &rule_load_timeout : &rule_load_crash,
                     link_real_path(pass->memory, path), one);
    }
    VEC_EACH(handler, &probe->handlers) {
        one.object = object_seen(pass, plugin, handler->library);
        one.subject = handler->signal;
        rules_record(pass, &rule_signal_handler, link_real_path(pass->memory, handler->library),
                     one);
    }
}

static void word_load_failure(rules_pass *pass, rule_finding *finding)
{
    const rule_case *one = finding->cases.items;
    const process_probe *probe = &one->plugin->probe;
    finding->headline = SAY("the process %s while %s is %s", probe->how, pick_plugin(one),
                            probe->unloading ? "unloaded" : "loaded");
    phrase_add_row(pass, finding, "where", "%s %s",
                   !probe->library    ? "before any constructor, in the relocation of"
                   : probe->unloading ? "in a destructor of"
                                      : "in a constructor of",
                   finding->files.items[0]);
    if (probe->said)
        phrase_add_row(pass, finding, "output", "%s", probe->said);
    phrase_add_affected(pass, finding);
    finding->when = "on this machine, with the host's libraries loaded but not initialised; a "
                    "plugin that relies on its host's start-up may do better there";
    finding->fix = SAY("move work that can fail or block out of the %s of %s",
                       probe->unloading ? "destructors" : "constructors", pick_file(one));
}

static void word_signal_handler(rules_pass *pass, rule_finding *finding)
{
    const rule_case *one = finding->cases.items;
    const string_vec signals = phrase_pick(pass, finding, pick_subject);
    finding->headline = SAY("%s leaves a signal handler behind when %s is unloaded", pick_file(one),
                            pick_plugin(one));
    phrase_add_row(pass, finding, "signals", "%s; the handler then points at unmapped code",
                   phrase_list(pass, &signals, 8));
    phrase_add_affected(pass, finding);
    finding->when = "in every mode, if the signal comes after the host has closed the plugin";
    finding->fix = SAY("restore the old handler in a destructor of %s, or link it with -z nodelete",
                       pick_file(one));
}

const rule rule_load_crash = {.name = "load-crash",
                              .severity = MCALOAD_SEVERITY_ERROR,
                              .on_plugin = detect,
                              .word = word_load_failure,
                              .needs_probe = true};

const rule rule_load_timeout = {.name = "load-timeout",
                                .severity = MCALOAD_SEVERITY_ERROR,
                                .word = word_load_failure,
                                .needs_probe = true};

const rule rule_signal_handler = {.name = "signal-handler",
                                  .severity = MCALOAD_SEVERITY_WARNING,
                                  .word = word_signal_handler,
                                  .needs_probe = true};
