#include "job/cure/candidates.h"

#include "rules/engine/pass.h"

enum {
    LEADING_FINDINGS = 3, /* are tried before the sweeps, and again before the rest */
    FEW_PINS = 4,         /* more are tried only after one change of mode, which is smaller */
    MOST_COPIES = 4,      /* of one library, that are tried in its place */
    MOST_OBJECTS = 3      /* of a finding, in each role */
};

typedef struct lister {
    arena *memory;
    const job *the_job;
    cure_candidates list;
    map passes; /* by group */
} lister;

static change_source source_of(lister *state, const job_group *group, const rule_finding *finding)
{
    bool fresh;
    struct {
        rules_pass pass;
        process model;
    } *own = map_obtain(state->memory, &state->passes, &group, sizeof group, sizeof *own, &fresh);
    if (fresh) {
        own->model = (process){.memory = state->memory, .world = group->examined->replay.world};
        own->pass = rules_begin(&own->model);
    }
    return (change_source){own ? &own->pass : NULL, group, finding};
}

static void add_together(lister *state, const cure_changes *changes, const rule_finding *fatal)
{
    cure_changes copy = {0};
    changes_merge(state->memory, &copy, changes);
    if (copy.count)
        VEC_PUSH(state->memory, &state->list, (cure_candidate){copy, fatal});
}

static void add_each(lister *state, const cure_changes *changes, const rule_finding *fatal)
{
    VEC_EACH(change, changes)
        add_together(state, &(cure_changes){change, 1, 1}, fatal);
}

static void add_all(lister *state, const lister *other, size_t most)
{
    for (size_t i = 0; i < other->list.count && i < most; i++)
        VEC_PUSH(state->memory, &state->list, other->list.items[i]);
}

typedef VEC(const ldso_object *) object_list;

/* Lists the objects of a finding: the winners first, then those that were meant, then the users. */
static object_list list_involved(arena *memory, const weighed *item)
{
    const rule_finding *finding = item->found.finding;
    object_list roles[3] = {0}, all = {0};
    map listed = {0};
    VEC_EACH(the_case, &finding->cases) {
        const ldso_object *objects[] = {the_case->landed.object, the_case->meant.object,
                                        the_case->object};
        for (size_t i = 0; i < COUNT_OF(roles); i++)
            if (objects[i] && roles[i].count < MOST_OBJECTS &&
                map_add(memory, &listed, &objects[i], sizeof objects[i]))
                VEC_PUSH(memory, &roles[i], objects[i]);
    }
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        VEC_EACH(object, &roles[i])
            VEC_PUSH(memory, &all, *object);
    return all;
}

static const rule_finding *if_fatal(const weighed *item)
{
    return item->found.finding->severity == MCALOAD_SEVERITY_ERROR &&
                   (item->suspicion & SUSPECT_AT_THE_END)
               ? item->found.finding
               : NULL;
}

static void add_harmless_for(lister *state, const weighed *item, cure_changes *all_pins)
{
    const rule_finding *finding = item->found.finding;
    const change_source source = source_of(state, item->group, finding);
    if (!source.pass)
        return;
    const object_list involved = list_involved(state->memory, item);
    const process_history *history = &item->group->examined->history;
    cure_changes pins = {0}, copies = {0}, kept = {0}, modes = {0};
    change_add_pins(&source, item->found.pass, &pins);
    changes_merge(state->memory, all_pins, &pins);
    change_add_better_copy(&source, &copies);
    add_together(state, &copies, if_fatal(item));
    VEC_EACH(object, &involved) {
        change_add_other_copy(&source, *object, 0, &copies);
        if (!finding->rule->about_symbols && (history->crashed || history->cut_short))
            change_add_keep(&source, *object, &kept);
        if (finding->rule->about_symbols && !finding->cause_is_known)
            change_add_mode(&source, *object, PIN_MODES, &modes);
    }
    add_together(state, &copies, if_fatal(item));
    add_together(state, &kept, NULL);
    if (pins.count <= FEW_PINS)
        add_together(state, &pins, NULL);
    add_each(state, &(cure_changes){modes.items, modes.count ? 1 : 0, 0}, if_fatal(item));
    add_together(state, &pins, NULL);
    add_each(state, &modes, if_fatal(item));
}

static void add_removals_for(lister *state, const weighed *item)
{
    const change_source source = source_of(state, item->group, item->found.finding);
    const object_list involved = list_involved(state->memory, item);
    cure_changes removals = {0};
    for (size_t i = 0; source.pass && i < involved.count; i++)
        change_add_removal(&source, involved.items[i], &removals);
    add_each(state, &removals, if_fatal(item));
}

/* What could be changed in a job, whether or not a finding suggests it. The latest comes first. */
typedef struct sweep {
    cure_changes copies, kept, to_global, to_local, preloads, plugins;
    lister deeper; /* candidates that skip several copies of one library */
} sweep;

static sweep sweep_job(lister *state)
{
    sweep all = {.deeper.memory = state->memory};
    for (size_t i = state->the_job->groups.count; i-- > 0;) {
        const job_group *group = state->the_job->groups.items[i];
        const process_history *history = &group->examined->history;
        const change_source source = source_of(state, group, NULL);
        for (size_t j = source.pass ? history->objects.count : 0; j-- > 0;) {
            const history_object *item = &history->objects.items[j];
            change_add_other_copy(&source, item->object, 0, &all.copies);
            for (size_t place = 1; place < MOST_COPIES; place++) {
                cure_changes several = {0};
                change_add_other_copy(&source, item->object, place, &several);
                add_together(&all.deeper, &several, NULL);
            }
            change_add_keep(&source, item->object, &all.kept);
            if (item->is_opened) {
                change_add_mode(&source, item->object, PIN_GLOBAL, &all.to_global);
                change_add_mode(&source, item->object, PIN_LOCAL, &all.to_local);
            }
            if (process_space_preloads(item->load->space, item->object))
                change_add_removal(&source, item->object, &all.preloads);
            else if (item->is_opened)
                change_add_removal(&source, item->object, &all.plugins);
        }
    }
    return all;
}

/* A module or a toolkit brings a directory of libraries, which are made for each other. */
static void add_by_directory(lister *state, const cure_changes *copies)
{
    map tried = {0};
    VEC_EACH(first, copies) {
        const char *directory = path_directory(state->memory, (*first)->path);
        cure_changes neighbours = {0};
        if (!map_add_string(state->memory, &tried, directory))
            continue;
        VEC_EACH(change, copies)
            if (path_name((*change)->path) == (*change)->path + strlen(directory) + 1 &&
                text_starts((*change)->path, directory))
                VEC_PUSH(state->memory, &neighbours, *change);
        add_together(state, &neighbours, NULL);
    }
}

/* Takes from the lists in turn, so that a long one does not use up the runs. */
static void add_in_turn(lister *state, const sweep *all)
{
    const cure_changes *const lists[] = {&all->copies, &all->to_local, &all->to_global,
                                         &all->preloads, &all->plugins};
    for (size_t at = 0, before = SIZE_MAX; state->list.count != before; at++) {
        before = state->list.count;
        for (size_t i = 0; i < COUNT_OF(lists); i++)
            if (at < lists[i]->count)
                add_together(state, &(cure_changes){&lists[i]->items[at], 1, 1}, NULL);
    }
}

/* Returns the findings that are worth a trial, each once. Of the notes, only suspects are. */
static weighed_list choose_findings(arena *memory, const weighed_list *findings)
{
    weighed_list chosen = {0};
    map seen = {0};
    VEC_EACH(item, findings) {
        const rule_finding *finding = item->found.finding;
        if (item->group && item->found.basis != BASIS_COVERAGE && finding->headline &&
            (finding->severity > MCALOAD_SEVERITY_NOTE ||
             finding->rule->job.weight == JOB_SUSPECT) &&
            map_add_string(memory, &seen, finding->headline))
            VEC_PUSH(memory, &chosen, *item);
    }
    return chosen;
}

cure_candidates candidates_list(const job *the_job, const weighed_list *findings)
{
    lister state = {.memory = the_job->memory, .the_job = the_job};
    const weighed_list chosen = choose_findings(state.memory, findings);
    const size_t leading = chosen.count < LEADING_FINDINGS ? chosen.count : LEADING_FINDINGS;
    const sweep all = sweep_job(&state);
    cure_changes all_pins = {0};
    for (size_t i = 0; i < leading; i++)
        add_harmless_for(&state, &chosen.items[i], &all_pins);
    lister rest = {.memory = state.memory, .the_job = the_job, .passes = state.passes};
    for (size_t i = leading; i < chosen.count; i++)
        add_harmless_for(&rest, &chosen.items[i], &all_pins);
    state.passes = rest.passes;

    add_together(&state, &all_pins, NULL);
    add_by_directory(&state, &all.copies);
    add_together(&state, &all.copies, NULL);
    add_together(&state, &all.kept, NULL);
    changes_merge(state.memory, &all_pins, &all.copies);
    changes_merge(state.memory, &all_pins, &all.kept);
    add_together(&state, &all_pins, NULL);
    add_all(&state, &all.deeper, LEADING_FINDINGS);
    add_together(&state, &all.to_local, NULL);
    add_together(&state, &all.to_global, NULL);
    for (size_t i = 0; i < leading; i++)
        add_removals_for(&state, &chosen.items[i]);
    add_together(&state, &all.preloads, NULL);
    add_all(&state, &rest, SIZE_MAX);
    add_all(&state, &all.deeper, SIZE_MAX);
    add_in_turn(&state, &all);
    return state.list;
}
