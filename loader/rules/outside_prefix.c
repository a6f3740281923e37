/* A file of a prefix gets another installation's library, although the prefix has one of its own.
 */
#include "model/runtime.h"
#include "rules/engine/phrase.h"

extern const rule rule_outside_prefix;

/* LD_LIBRARY_PATH against a RUNPATH has a rule of its own. */
static void examine(rules_pass *pass, process_plugin *plugin, ldso_object *object)
{
    const ldso_object *requester = object->loader;
    if (object->file->original || !requester || !requester->file->original ||
        runtime_is_c(&object->file->elf) ||
        (object->route.kind == LDSO_BY_LIBRARY_PATH && requester->file->elf.runpath))
        return;
    /* A library gets the language's runtime that its user has loaded. */
    if (process_is_library_alone(plugin->load) && runtime_is_cxx(&object->file->elf))
        return;
    const process_prefix *prefix = pass->process->prefix;
    const char *name = path_name(object->path);
    const prefix_library *own = map_get_string(&prefix->libraries, name);
    const bool is_removed = map_get_string(&prefix->removed, name) != NULL;
    const ldso_file *const key[] = {requester->file, object->file};
    if (!(is_removed || (own && own->is_public)) ||
        !rules_first_time(pass, &rule_outside_prefix, key, sizeof key))
        return;
    rule_case the_case = {
        .plugin = plugin, .object = requester, .subject = name, .landed = {object, NULL}};
    if (is_removed) {
        the_case.verdict = VERDICT_CERTAIN;
    } else {
        ldso_file *file = ldso_file_open(pass->process->world, own->path);
        if (ldso_files_alike(file, object->file))
            return;
        the_case.meant.object = rules_new_object(pass, file, own->path, NULL);
    }
    rules_add_by_file(pass, &rule_outside_prefix, object, the_case);
}

static void detect(rules_pass *pass, process_plugin *plugin)
{
    VEC_EACH(object, &plugin->load->added)
        examine(pass, plugin, *object);
}

static void explain_removed(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    finding->headline = SAY("%s %s from outside the prefix, whose own has been removed",
                            phrase_agree(pass, finding, "gets", "get"), first->subject);
    phrase_add_row(pass, finding, "loaded", "%s", phrase_path(pass, first->landed.object->path));
    phrase_add_files(pass, finding);
    VEC_PUSH(pass->memory, &finding->missing, first->subject);
    finding->when =
        "on this machine, where other findings may follow from it; another may have none";
    finding->avoid = RULE_ONLY_BY_FIX;
    finding->fix = SAY("install again the package that has %s", first->subject);
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    if (!first->meant.object) {
        explain_removed(pass, finding, first);
        return;
    }
    const char *own = phrase_path(pass, first->meant.object->path);
    finding->headline = SAY("%s %s from outside the prefix, which has its own",
                            phrase_agree(pass, finding, "gets", "get"), first->subject);
    phrase_add_row(pass, finding, "loaded", "%s, and not %s",
                   phrase_path(pass, first->landed.object->path), own);
    phrase_add_files(pass, finding);
    finding->when = "on this machine; another may have a different copy there, or none";
    finding->avoid =
        SAY("put %s first in LD_LIBRARY_PATH",
            machine_inner_path(&pass->process->world->machine, path_directory(pass->memory, own)));
    finding->fix = SAY("link %s with a RUNPATH that leads to the prefix's, from $ORIGIN",
                       phrase_each(finding));
}

const rule rule_outside_prefix = {
    .name = "outside-prefix",
    .summary = "A library comes from outside the prefix, although the prefix has its own.",
    .severity = MCALOAD_SEVERITY_WARNING,
    .on_plugin = detect,
    .explain = explain,
    .prefix = PREFIX_ONLY};
