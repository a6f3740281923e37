/* LD_LIBRARY_PATH outranks a RUNPATH, so it can replace the libraries that a file was built for. */
#include "ldso/search.h"
#include "rules/engine/phrase.h"

#include <string.h>

extern const rule rule_library_path;

/* Adds a case if LD_LIBRARY_PATH supplied `object` for `name`, and the RUNPATH leads elsewhere. */
static void examine_library(rules_pass *pass, process_plugin *plugin, const ldso_object *requester,
                            const char *name, ldso_object *object)
{
    if (!requester->file->elf.runpath || strchr(name, '/'))
        return;
    const ldso_steps steps = ldso_search_steps(plugin ? plugin->load->space : pass->process->host,
                                               requester, name, true);
    const ldso_step *chosen = NULL, *own = NULL;
    VEC_EACH(step, &steps) {
        if (step->outcome == LDSO_CHOSEN)
            chosen = step;
        if (!own && step->outcome == LDSO_SHADOWED && step->route.kind == LDSO_BY_RUNPATH)
            own = step;
    }
    if (!chosen || !own || chosen->route.kind != LDSO_BY_LIBRARY_PATH ||
        chosen->file != object->file || own->file->defect.kind ||
        ldso_files_alike(own->file, object->file))
        return;
    ldso_object *lost =
        rules_new_object(pass, ldso_file_open(pass->process->world, own->path), own->path, NULL);
    rules_add_case(pass, &rule_library_path, path_directory(pass->memory, chosen->path),
                   (rule_case){.plugin = plugin,
                               .object = requester,
                               .subject = name,
                               .meant = {lost, NULL},
                               .landed = {object, NULL},
                               .observed = plugin && plugin->observed});
}

static void examine_needs(rules_pass *pass, process_plugin *plugin, const ldso_object *requester)
{
    const bool observed = plugin && plugin->observed;
    VEC_EACH(edge, &requester->needs) {
        ldso_object *library = edge->object;
        /* A replayed load has no routes. A host's library that a check assumed has no loader. */
        const bool may_be =
            library &&
            (library->loader == requester ? observed || library->route.kind == LDSO_BY_LIBRARY_PATH
                                          : !observed && !library->loader);
        if (may_be)
            examine_library(pass, plugin, requester, edge->dependency->name, library);
    }
}

/* A broken load counts too, since the wrong library may be why. */
static void examine_load(rules_pass *pass, process_plugin *plugin)
{
    const ldso_load *load = plugin->load;
    if (!pass->process->world->library_path)
        return;
    if (plugin->seen.opener && plugin->seen.asked && load->added.count)
        examine_library(pass, plugin, plugin->seen.opener, plugin->seen.asked, load->root);
    VEC_EACH(object, &load->added)
        examine_needs(pass, plugin, *object);
}

static void detect_observed(rules_pass *pass, process_plugin *plugin)
{
    if (plugin->observed)
        examine_load(pass, plugin);
}

static void detect_predicted(rules_pass *pass)
{
    const process *model = pass->process;
    if (model->any_order && model->world->library_path)
        VEC_EACH(object, &model->host->objects)
            examine_needs(pass, NULL, *object);
    VEC_EACH(plugin, &model->plugins)
        if (!(*plugin)->observed)
            examine_load(pass, *plugin);
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const string_vec names = phrase_pick(pass, finding, pick_subject);
    const char *directory =
        path_directory(pass->memory, phrase_path(pass, first->landed.object->path));
    const char *verb = finding->observed ? "overrode" : "overrides";
    finding->headline =
        names.count == 1
            ? SAY("LD_LIBRARY_PATH %s the %s that the RUNPATH of %s leads to", verb, first->subject,
                  pick_file(first))
            : SAY("LD_LIBRARY_PATH %s %zu libraries that a RUNPATH leads to", verb, names.count);
    for (size_t i = 0; i < finding->cases.count && phrase_has_room(pass, finding, "loaded", i, 3);
         i++)
        phrase_add_row(pass, finding, "loaded", "%s, where %s would find %s",
                       phrase_path(pass, first[i].landed.object->path), pick_file(&first[i]),
                       phrase_path(pass, first[i].meant.object->path));
    finding->avoid = SAY("unless that is meant, take %s out of LD_LIBRARY_PATH", directory);
    finding->fix = "link with -Wl,--disable-new-dtags, since an RPATH outranks LD_LIBRARY_PATH";
}

const rule rule_library_path = {
    .name = "library-path",
    .summary = "LD_LIBRARY_PATH supplies a library in place of the one that a RUNPATH leads to.",
    .severity = MCALOAD_SEVERITY_WARNING,
    .on_plugin = detect_observed,
    .on_process = detect_predicted,
    .explain = explain,
    .is_swap = true};
