#include "rules/library_path.h"

#include "ldso/search.h"
#include "rules/engine/phrase.h"

#include <string.h>

extern const rule rule_library_path;

static void examine_one(rules_pass *pass, process_plugin *plugin, const ldso_object *requester,
                        const char *name, ldso_object *object)
{
    if (!requester->file->elf.runpath || strchr(name, '/'))
        return;
    const ldso_steps steps = ldso_search_steps(plugin->load->space, requester, name, true);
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
    ldso_object *lost = ARENA_NEW(pass->memory, ldso_object);
    if (!lost)
        return;
    *lost =
        (ldso_object){.file = ldso_file_open(pass->process->world, own->path), .path = own->path};
    rules_add_case(pass, &rule_library_path, path_directory(pass->memory, chosen->path),
                   (rule_case){.plugin = plugin,
                               .object = requester,
                               .subject = name,
                               .meant = {lost, NULL},
                               .landed = {object, NULL},
                               .modes = IN_ANY_MODE,
                               .observed = plugin->observed});
}

void library_path_examine(rules_pass *pass, process_plugin *plugin, const ldso_object *opener,
                          const char *asked)
{
    const ldso_load *load = plugin->load;
    if (!pass->process->world->library_path)
        return;
    if (opener && asked && load->added.count)
        examine_one(pass, plugin, opener, asked, load->root);
    VEC_EACH(object, &load->added)
        VEC_EACH(edge, &(*object)->needs)
            if (edge->object && edge->object->loader == *object)
                examine_one(pass, plugin, *object, edge->dependency->name, edge->object);
}

static void word_library_path(rules_pass *pass, rule_finding *finding)
{
    const rule_case *first = finding->cases.items;
    const string_vec names = phrase_pick(pass, finding, pick_subject);
    const char *directory =
        path_directory(pass->memory, phrase_path(pass, first->landed.object->path));
    finding->headline =
        names.count == 1
            ? SAY("LD_LIBRARY_PATH overrode the %s that the RUNPATH of %s leads to", first->subject,
                  pick_file(first))
            : SAY("LD_LIBRARY_PATH overrode %zu libraries that a RUNPATH leads to", names.count);
    for (size_t i = 0; i < finding->cases.count && phrase_has_room(pass, finding, "loaded", i, 3);
         i++)
        phrase_add_row(pass, finding, "loaded", "%s, where %s would find %s",
                       phrase_path(pass, first[i].landed.object->path), pick_file(&first[i]),
                       phrase_path(pass, first[i].meant.object->path));
    finding->avoid = SAY("unless that is meant, take %s out of LD_LIBRARY_PATH", directory);
    finding->fix = "link with -Wl,--disable-new-dtags, since an RPATH outranks LD_LIBRARY_PATH";
}

const rule rule_library_path = {
    .name = "library-path", .severity = MCALOAD_SEVERITY_WARNING, .word = word_library_path};
