#include "check/prefix/trees.h"

#include "check/prepare.h"
#include "hosts/start.h"
#include "ldso/dlopen.h"
#include "rules/engine/pass.h"

tree_set *trees_begin(arena *memory, const target_request *request, const survey *files,
                      const ldso_file *program)
{
    tree_set *set = ARENA_NEW(memory, tree_set);
    if (!set)
        return NULL;
    set->part = (target_part){.preset = &preset_none, .prefix = &files->shared};
    VEC_PUSH(memory, &set->part.directories, files->shared.path);
    prepare_begin(memory, request, &set->part, &set->target);
    set->target.is_trees = true;
    process *model = &set->target.files.model;
    model->mode = MCALOAD_MODE_LOCAL;
    model->habits = (process_habits){0};
    model->any_order = false;
    files_find_loader(&set->target.files, program);
    set->pass = rules_begin(model);
    return memory->failed ? NULL : set;
}

/* Stands for a damaged file, whose load has only that fault. */
static process_plugin *add_damaged(process *model, const char *path)
{
    return process_add_plugin(model, path, ldso_dlopen(model->host, path));
}

const ldso_load *trees_add(tree_set *set, const survey_file *root)
{
    check_target *target = &set->target;
    arena *memory = target->memory;
    process *all = &target->files.model, *model = ARENA_NEW(memory, process);
    ldso_space *space = ARENA_NEW(memory, ldso_space);
    if (!model || !space)
        return NULL;
    space->world = target->world;
    VEC_EACH(loader, &all->host->objects)
        if ((*loader)->file->original != root->file)
            ldso_adopt(space, (*loader)->file, (*loader)->path);
    *model = *all;
    model->host = space;
    model->plugins = (process_plugins){0};
    ldso_file *file = ldso_file_open(target->world, root->path);
    const string_vec preloads = start_list_preloads(target);
    process_plugin *start = file->defect.kind ? add_damaged(model, root->path)
                                              : files_predict_start(model, file, &preloads);
    if (!start || !VEC_PUSH(memory, &all->plugins, start) ||
        !VEC_PUSH(memory, &set->unjudged, model))
        return NULL;
    all->numbered++;
    start->path = root->path;
    start->name = path_name(root->path);
    return start->load;
}

void trees_judge(tree_set *set)
{
    screen_judge(&set->screen, &set->pass, &set->unjudged);
    set->unjudged.count = 0;
    set->pass.process = &set->target.files.model;
}

void trees_end(tree_set *set)
{
    rules_gather_findings(&set->pass);
    set->target.pass = &set->pass;
}

static ldso_object *member(const ldso_load *load, const ldso_object *object)
{
    return object ? map_get(&load->by_file, &object->file, sizeof object->file) : NULL;
}

/* Whether the case, which was found in one tree, is true of this one. */
static bool occurs_in(const ldso_load *load, const rule_case *the_case,
                      const elf_reference *reference)
{
    ldso_object *referrer = member(load, the_case->object);
    const ldso_object *landed = the_case->landed.object;
    if (!referrer || load->broken || !reference)
        return referrer && (!landed || member(load, landed));
    const ldso_object *here =
        ldso_behind_program(load->space, ldso_bind(load, referrer, reference, true).landed).object;
    return here && landed ? here->file == landed->file : here == landed;
}

static const elf_reference *reference_of(const rule_case *the_case)
{
    if (the_case->meant.symbol || !the_case->landed.object)
        VEC_EACH(reference, &the_case->object->file->references)
            if (reference->query.name == the_case->subject && !(reference->uses & ELF_USE_COPY))
                return reference;
    return NULL;
}

void trees_list_victims(const check_target *trees, const rule_finding *finding, string_vec *paths)
{
    arena *memory = trees->memory;
    map asked = {0};
    VEC_EACH(start, &finding->plugins)
        VEC_PUSH(memory, paths, (*start)->path);
    /* A fault is shown to the rules in every tree, and anything else only in the first. */
    VEC_EACH(the_case, &finding->cases) {
        if (the_case->fault || !the_case->object)
            continue;
        const ldso_file *const key[] = {
            the_case->object->file, the_case->landed.object ? the_case->landed.object->file : NULL};
        if (!map_add(memory, &asked, key, sizeof key))
            continue;
        const elf_reference *reference = reference_of(the_case);
        VEC_EACH(start, &trees->files.model.plugins)
            if (occurs_in((*start)->load, the_case, reference))
                VEC_PUSH(memory, paths, (*start)->path);
    }
}
