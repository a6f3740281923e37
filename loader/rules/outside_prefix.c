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
    if (is_removed ||
        !ldso_files_alike(ldso_file_open(pass->process->world, own->path), object->file))
        rules_add_case(pass, &rule_outside_prefix, "",
                       (rule_case){.plugin = plugin,
                                   .object = requester,
                                   .subject = name,
                                   .remark = is_removed ? NULL : own->path,
                                   .landed = {object, NULL},
                                   .verdict = is_removed ? VERDICT_CERTAIN : VERDICT_USUAL});
}

static void detect(rules_pass *pass, process_plugin *plugin)
{
    VEC_EACH(object, &plugin->load->added)
        examine(pass, plugin, *object);
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const string_vec libraries = phrase_pick(pass, finding, pick_subject);
    const char *list = phrase_list(pass, &libraries, 3);
    finding->headline =
        SAY("%s %s from outside the prefix, %s", phrase_agree(pass, finding, "gets", "get"), list,
            first->remark ? "which has its own" : "whose own has been removed");
    map shown = {0};
    size_t rows = 0;
    bool by_rpath = false;
    VEC_EACH(the_case, &finding->cases) {
        const ldso_object *loaded = the_case->landed.object;
        by_rpath |= loaded->route.kind == LDSO_BY_RPATH;
        if (map_add_string(pass->memory, &shown, the_case->subject) &&
            phrase_has_room(pass, finding, "loaded", rows++, 3))
            phrase_add_row(pass, finding, "loaded", "%s%s", phrase_path(pass, loaded->path),
                           the_case->remark ? SAY(", and not %s", the_case->remark) : "");
    }
    phrase_add_files(pass, finding);
    if (!first->remark) {
        finding->missing = libraries;
        finding->when =
            "on this machine, where other findings may follow from it; another may have none";
        finding->avoid = RULE_ONLY_BY_FIX;
        finding->fix = SAY("install again what brought %s", list);
        return;
    }
    finding->when = "on this machine; another may have a different copy there, or none";
    finding->avoid = by_rpath
                         ? "only by the fix, since an RPATH outranks LD_LIBRARY_PATH"
                         : SAY("put %s first in LD_LIBRARY_PATH",
                               machine_inner_path(&pass->process->world->machine,
                                                  path_directory(pass->memory, first->remark)));
    finding->fix = SAY("link %s with a RUNPATH that leads to the prefix's, from $ORIGIN",
                       phrase_each(finding));
}

const rule rule_outside_prefix = {
    .name = "outside-prefix",
    .summary = "A library comes from outside the prefix, although the prefix has its own.",
    .severity = MCALOAD_SEVERITY_WARNING,
    .on_plugin = detect,
    .explain = explain,
    .has_one_cause = true,
    .prefix = PREFIX_ONLY};
