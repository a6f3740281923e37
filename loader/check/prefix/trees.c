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

/* Returns a process that has only ld.so, unless that is the root; NULL if memory ran out. */
static process *begin_tree(const tree_set *set, const survey_file *root)
{
    const process *all = &set->target.files.model;
    process *model = ARENA_NEW(all->memory, process);
    ldso_space *space = ARENA_NEW(all->memory, ldso_space);
    if (!model || !space)
        return NULL;
    space->world = all->world;
    VEC_EACH(loader, &all->host->objects)
        if ((*loader)->file->original != root->file)
            ldso_adopt(space, (*loader)->file, (*loader)->path);
    *model = *all;
    model->host = space;
    model->plugins = (process_plugins){0};
    return model;
}

static const ldso_load *keep_tree(tree_set *set, process *model, process_plugin *start,
                                  const char *path)
{
    process *all = &set->target.files.model;
    if (!start || !VEC_PUSH(all->memory, &all->plugins, start) ||
        !VEC_PUSH(all->memory, &set->unjudged, model))
        return NULL;
    all->numbered++;
    start->path = path;
    start->name = path_name(path);
    return start->load;
}

const ldso_load *trees_add(tree_set *set, const survey_file *root)
{
    process *model = begin_tree(set, root);
    if (!model)
        return NULL;
    ldso_file *file = ldso_file_open(model->world, root->path);
    const string_vec preloads = start_list_preloads(&set->target);
    /* The load of a damaged file has only that fault. */
    return keep_tree(set, model,
                     file->defect.kind ? process_add_plugin(model, root->path,
                                                            ldso_dlopen(model->host, root->path))
                                       : files_predict_start(model, file, &preloads),
                     root->path);
}

void trees_add_link(tree_set *set, const survey_file *root, const char *path)
{
    process *model = root->file->defect.kind ? NULL : begin_tree(set, root);
    ldso_load *load = model ? ldso_dlopen(model->host, path) : NULL;
    const ldso_load *direct = load && load->broken ? ldso_dlopen(model->host, root->path) : NULL;
    if (direct && direct->faults.count < load->faults.count)
        keep_tree(set, model, process_add_plugin(model, path, load), path);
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
