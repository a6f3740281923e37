#include "check/prefix/screen.h"

#include "check/prefix/clashes.h"
#include "model/name_index.h"
#include "rules/engine/pass.h"
#include "rules/kinds.h"

enum {
    FEWEST_OF_A_BUILD = 8 /* names in common, for two files to be tried as builds of one library */
};

/* A file, as the first tree that has it loads it. */
typedef struct screen_file {
    const ldso_object *object;
    VEC(const elf_reference *) loose; /* that its own dependencies do not plainly satisfy */
} screen_file;

typedef struct screening {
    screen *seen;
    rules_pass *pass;
    process_plugin *start;
} screening;

/* Returns any definition among the object's dependencies. A version says where to look first. */
static ldso_definition find_any(ldso_world *world, ldso_object *object, const elf_query *query,
                                const ldso_scope *by_version)
{
    const elf_object *elf = &object->file->elf;
    ldso_definition found = ldso_find_in(
        query->version ? by_version->items[query->version - elf->versions] : NULL, query);
    const ldso_scope *closure = found.object ? NULL : ldso_closure(world, object);
    for (size_t i = 0; closure && !found.object && i < closure->count; i++)
        if (closure->items[i] != object)
            found = ldso_find_in(closure->items[i], query);
    return found;
}

static bool is_quiet(const elf_reference *reference, ldso_definition found)
{
    if (!found.object)
        return elf_symbol_is_weak(reference->symbol);
    const elf_object *definer = &found.object->file->elf;
    if (reference->uses & ELF_USE_COPY &&
        (found.symbol->st_size != reference->symbol->st_size || definer->symbolic ||
         ELF64_ST_VISIBILITY(found.symbol->st_other) == STV_PROTECTED))
        return false;
    return kinds_are_plain(reference, definer, found.symbol);
}

static void list_loose(ldso_world *world, ldso_object *object, screen_file *facts)
{
    const elf_object *elf = &object->file->elf;
    ldso_scope by_version = {.items =
                                 ARENA_ARRAY(world->memory, ldso_object *, elf->version_count)};
    for (size_t i = 0; by_version.items && i < elf->version_count; i++)
        VEC_EACH(edge, &object->needs)
            if (text_equal(edge->dependency->name, elf->versions[i].library))
                by_version.items[i] = edge->object;
    VEC_EACH(reference, &object->file->references) {
        if (!by_version.items ||
            (reference->symbol->st_shndx != SHN_UNDEF && !(reference->uses & ELF_USE_COPY)))
            continue;
        if (!is_quiet(reference, find_any(world, object, &reference->query, &by_version)))
            VEC_PUSH(world->memory, &facts->loose, reference);
    }
}

static const screen_file *facts_of(screen *seen, ldso_world *world, ldso_object *object)
{
    const size_t number = object->file->number;
    while (seen->files.count <= number)
        if (!VEC_PUSH(world->memory, &seen->files, NULL))
            return NULL;
    screen_file **slot = &seen->files.items[number];
    if (!*slot && (*slot = ARENA_NEW(world->memory, screen_file))) {
        (*slot)->object = object;
        list_loose(world, object, *slot);
    }
    return *slot;
}

static void judge_reference(const screening *at, ldso_object *object,
                            const elf_reference *reference)
{
    const ldso_load *load = at->start->load;
    const ldso_binding link = ldso_bind(load, object, reference, reference->query.real_only);
    /* A name that a library alone leaves open is a fault in a program. */
    const uintptr_t key[] = {(uintptr_t)reference, link.landed.object
                                                       ? (uintptr_t)link.landed.object->file
                                                       : process_is_library_alone(load)};
    if (!map_add(at->pass->memory, &at->seen->bound, key, sizeof key))
        return;
    const rule_binding binding = rules_prepare(at->pass, at->start, load, &link);
    rules_apply_to_binding(at->pass, &binding);
}

/* Whether the object got the same libraries as in the first tree that has it. An inherited RPATH,
 * or a soname that is taken already, can give it others. */
static bool has_usual_needs(const ldso_object *object, const ldso_object *first)
{
    const size_t count = object->file->elf.dependencies.count;
    /* A root's preloads come before its own needs. */
    const ldso_edge *ours = object->needs.items, *theirs = first->needs.items;
    for (size_t i = 1; i <= count; i++) {
        const ldso_object *a = ours[object->needs.count - i].object,
                          *b = theirs[first->needs.count - i].object;
        if (a && b ? a->file != b->file : a != b)
            return false;
    }
    return true;
}

/* Judges the references that may be undefined. */
static void judge_loose(const screening *at)
{
    const ldso_load *load = at->start->load;
    bool usual = true;
    VEC_EACH(object, &load->added) {
        const screen_file *facts = facts_of(at->seen, load->space->world, *object);
        if (!facts)
            return;
        usual = usual && has_usual_needs(*object, facts->object);
        VEC_EACH(reference, &facts->loose)
            judge_reference(at, *object, *reference);
    }
    for (size_t i = 0; !usual && i < load->added.count; i++) {
        ldso_object *object = load->added.items[i];
        VEC_EACH(reference, &object->file->references)
            if (reference->symbol->st_shndx == SHN_UNDEF &&
                !ldso_find(&load->scope, &reference->query).object)
                judge_reference(at, object, reference);
    }
}

static bool is_new(const screening *at, const ldso_file *a, const ldso_file *b, const ldso_file *c)
{
    const ldso_file *const key[] = {a, b, c};
    return map_add(at->pass->memory, &at->seen->pairs, key, sizeof key);
}

/* Judges the references to names that two files define. Returns whether two files that have many
 * names in common meet for the first time. */
static bool judge_clashes(const screening *at, clash_finder *finder)
{
    const ldso_load *load = at->start->load;
    const clash_pairs *pairs = clashes_find(finder, load);
    bool may_be_builds = false;
    VEC_EACH(pair, pairs)
        may_be_builds |=
            pair->names >= FEWEST_OF_A_BUILD && is_new(at, pair->first, pair->later, NULL);
    for (size_t i = 0; pairs->count && i < load->added.count; i++) {
        ldso_object *object = load->added.items[i];
        bool meets_new = object == load->root;
        for (size_t j = 0; object != load->root && j < pairs->count; j++)
            meets_new |= pairs->items[j].first == load->root->file ||
                         is_new(at, pairs->items[j].first, pairs->items[j].later, object->file);
        for (size_t j = 0; meets_new && j < object->file->references.count; j++)
            if (clashes_has(finder, object->file->references.items[j].query.hash))
                judge_reference(at, object, &object->file->references.items[j]);
    }
    return may_be_builds;
}

/* Whether LD_LIBRARY_PATH makes a choice in the tree that no earlier one shows. */
static bool has_new_choice(const screening *at)
{
    bool found = false;
    VEC_EACH(object, &at->start->load->added)
        if ((*object)->loader && (*object)->route.kind == LDSO_BY_LIBRARY_PATH &&
            (*object)->loader->file->elf.runpath)
            found |= is_new(at, NULL, (*object)->loader->file, (*object)->file);
    return found;
}

/* Applies the rules that look at a whole process. Its index of names is large, and is not kept. */
static void judge_whole(rules_pass *pass)
{
    process *model = pass->process;
    arena scratch = {.is_brief = true}, *lasting = model->memory;
    model->memory = &scratch;
    name_index_of(model);
    model->memory = lasting;
    lasting->failed |= scratch.failed;
    rules_apply_to_process(pass);
    lasting->failed |= scratch.failed;
    model->index = NULL;
    arena_free(&scratch);
}

void screen_judge(screen *seen, rules_pass *pass, const tree_models *trees)
{
    arena scratch = {0};
    ldso_loads loads = {0};
    VEC_EACH(tree, trees)
        if (process_can_load((*tree)->plugins.items[0]))
            VEC_PUSH(&scratch, &loads, (*tree)->plugins.items[0]->load);
    clash_finder *finder = clashes_begin(&scratch, &loads);
    for (size_t i = 0; !scratch.failed && !pass->memory->failed && i < trees->count; i++) {
        pass->process = trees->items[i];
        const screening at = {seen, pass, pass->process->plugins.items[0]};
        rules_apply_to_files(pass, at.start);
        bool whole = has_new_choice(&at);
        if (process_can_load(at.start)) {
            judge_loose(&at);
            whole |= judge_clashes(&at, finder);
        }
        if (whole)
            judge_whole(pass);
    }
    pass->memory->failed |= scratch.failed;
    arena_free(&scratch);
}
