/* Different files that answer to one name. ld.so keeps the first and never looks for another. */
#include "check/finding.h"

#include <string.h>

typedef struct claim {
    check_plugin *plugin;
    link_object *object;
    const link_object *requester; /* NULL if it answers by its soname, unasked */
} claim;

typedef struct claims {
    const char *name;
    VEC(claim) all;
} claims;

typedef struct register_of_names {
    map by_name;
    VEC(claims *) names;
} register_of_names;

static void add_claim(arena *memory, register_of_names *known, const char *name, claim one)
{
    claims *list = map_get_string(&known->by_name, name);
    if (!list && (list = ARENA_NEW(memory, claims))) {
        list->name = name;
        map_put_string(memory, &known->by_name, name, list);
        VEC_PUSH(memory, &known->names, list);
    }
    if (list)
        VEC_PUSH(memory, &list->all, one);
}

static void gather_claims(arena *memory, register_of_names *known, check_plugin *plugin)
{
    VEC_EACH(slot, &plugin->load->added) {
        link_object *object = *slot;
        const char *soname = object->file->elf.soname;
        bool claimed = false;
        for (size_t i = 0; object->loader && i < object->loader->needs.count; i++) {
            const link_edge *edge = &object->loader->needs.items[i];
            if (edge->object != object || strchr(edge->dependency->name, '$'))
                continue;
            add_claim(memory, known, edge->dependency->name,
                      (claim){plugin, object, object->loader});
            claimed |= text_equal(edge->dependency->name, soname);
        }
        if (soname && !claimed)
            add_claim(memory, known, soname, (claim){plugin, object, NULL});
    }
}

static void judge_claims(check_analysis *analysis, const claims *list)
{
    const claim *first = list->all.items, *second = NULL;
    VEC_EACH(one, &list->all)
        if (!second && one->plugin != first->plugin &&
            !link_files_alike(one->object->file, first->object->file))
            second = one;
    for (size_t i = 0; second && i < list->all.count; i++) {
        const claim *one = &list->all.items[i];
        const claim *other =
            link_files_alike(one->object->file, first->object->file) ? second : first;
        if (one->requester)
            check_record(analysis, RULE_SONAME_CONFLICT, list->name,
                         (check_case){.plugin = one->plugin,
                                      .other = other->plugin,
                                      .object = one->requester,
                                      .subject = list->name,
                                      .meant = {one->object, NULL},
                                      .landed = {other->object, NULL},
                                      .modes = IN_ONE_NAMESPACE});
    }
}

/* The host, or another branch of the same tree, always comes first. */
static void record_rival(check_analysis *analysis, check_plugin *plugin, const link_fault *fault)
{
    link_object *wanted = ARENA_NEW(analysis->memory, link_object);
    link_object *loaded = map_get_string(&plugin->load->space->by_name, fault->name);
    loaded = loaded ? loaded : map_get_string(&plugin->load->by_name, fault->name);
    if (!wanted || !loaded)
        return;
    *wanted = (link_object){.file = link_file_open(&analysis->job->world, fault->path),
                            .path = fault->path,
                            .loader = fault->requester};
    const bool own_namespace_cures =
        loaded->resident && plugin->load->space == &analysis->job->host;
    check_record(analysis, RULE_SONAME_CONFLICT, fault->name,
                 (check_case){.plugin = plugin,
                              .object = fault->requester,
                              .subject = fault->name,
                              .meant = {wanted, NULL},
                              .landed = {loaded, NULL},
                              .fault = fault,
                              .modes = own_namespace_cures ? IN_ONE_NAMESPACE : IN_ANY_MODE});
}

void check_sonames(check_analysis *analysis)
{
    register_of_names known = {0};
    VEC_EACH(plugin, &analysis->loadable)
        gather_claims(analysis->memory, &known, *plugin);
    VEC_EACH(list, &known.names)
        judge_claims(analysis, *list);
    VEC_EACH(plugin, &analysis->plugins)
        VEC_EACH(fault, &(*plugin)->load->faults)
            if (fault->kind == LINK_RIVAL)
                record_rival(analysis, *plugin, fault);
}
