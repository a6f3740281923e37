#include "job/diagnosis.h"

#include "job/weigh.h"
#include "rules/engine/phrase.h"

#include <string.h>

/* A finding, and all who have it. */
typedef struct merged {
    const weighed *first;
    rank_set ranks;
    string_vec programs;
    size_t processes;
    map seen;
} merged;

static const char *usual_way_out(const examine_finding *found)
{
    const rules_pass *pass = found->pass;
    const rule_finding *finding = found->finding;
    const rule_case *the_case = finding->cases.items;
    if (found->basis == BASIS_FAILED_LOAD)
        return finding->severity == MCALOAD_SEVERITY_NOTE
                   ? "nothing is needed, if the job can do without it"
               : the_case->fault && the_case->fault->kind == LDSO_MISSING_LIBRARY &&
                       !strchr(the_case->subject, '/')
                   ? SAY("add the directory that has %s to LD_LIBRARY_PATH", the_case->subject)
                   : "only by the fix, or by doing without what failed to load";
    const ldso_object *root = the_case->landed.object && the_case->landed.object->sibling
                                  ? the_case->landed.object
                                  : NULL;
    while (root && root->loader)
        root = root->loader;
    root = root || !the_case->plugin ? root : the_case->plugin->load->root;
    return root && root != pass->process->program
               ? SAY("keep %s out of the job", process_name_of(root))
               : "only by the fix";
}

static const char *merge_key(const rules_pass *pass, const rule_finding *finding)
{
    text key = {.memory = pass->memory};
    text_add(&key, "%s %d %d", builder_key_of(pass, finding), finding->severity,
             finding->cases.items->kind);
    VEC_EACH(file, &finding->files)
        text_add(&key, "\n%s", *file);
    return text_string(&key);
}

static void add_group(arena *memory, merged *all, const job_group *group)
{
    if (!group)
        return;
    ranks_merge(memory, &all->ranks, &group->ranks);
    phrase_add_distinct(memory, &all->seen, &all->programs, path_name(group->seen->program));
    VEC_EACH(pid, &group->pids)
        all->processes += map_add(memory, &all->seen, pid, sizeof *pid);
}

static const char *where(const rules_pass *pass, const merged *all)
{
    const char *programs = phrase_list(pass, &all->programs, 3);
    if (all->ranks.count)
        return SAY("%s of %s", ranks_phrase(pass->memory, &all->ranks), programs);
    return all->processes > 1 ? SAY("%zu processes of %s", all->processes, programs)
                              : SAY("%s (process %ld)", programs, all->first->group->seen->pid);
}

static const char *observed_part(const rules_pass *pass, const rule_finding *finding)
{
    size_t observed = 0;
    VEC_EACH(the_case, &finding->cases)
        observed += the_case->observed;
    return finding->rule->about_symbols && observed < finding->cases.count
               ? SAY(", for %zu of %zu references; the rest are predicted", observed,
                     finding->cases.count)
               : "";
}

static const char *failure_words(const job *whole, const rules_pass *pass, const merged *all)
{
    const replay_load *load = all->first->found.load;
    const ldso_object *root = load->load->root;
    if (load == all->first->group->examined->again.loads.items[0])
        return SAY("observed in %s, which could not start", where(pass, all));
    return SAY("observed in %s: dlopen of %s failed%s", where(pass, all),
               path_name(root                ? root->path
                         : load->step->asked ? load->step->asked
                                             : "it"),
               whole->outcome == JOB_SUCCEEDED ? ", and the job succeeded without it" : "");
}

static const char *when_words(const job *whole, const rules_pass *pass, const merged *all)
{
    const examine_finding *found = &all->first->found;
    if (!all->first->group)
        return "observed in this job";
    switch (found->basis) {
    case BASIS_INFERRED:
        return SAY("predicted from what was loaded in %s", where(pass, all));
    case BASIS_UNCALLED:
        return SAY("predicted for %s: the calls are bound lazily, and none was made",
                   where(pass, all));
    case BASIS_UNRESOLVED:
        return SAY("predicted for %s: the first such call ends it with status 127%s",
                   where(pass, all),
                   found->finding->severity == MCALOAD_SEVERITY_ERROR ? ", as this job ended" : "");
    case BASIS_FAILED_LOAD:
        return failure_words(whole, pass, all);
    default:
        return SAY("observed in %s%s", where(pass, all), observed_part(pass, found->finding));
    }
}

static bool was_made_global(const trace *seen, const trace_object *object)
{
    VEC_EACH(step, &seen->steps)
        for (size_t i = 0; (*step)->kind == TRACE_GLOBAL && i < (*step)->objects.count; i++)
            if ((*step)->objects.items[i] == object)
                return true;
    return false;
}

/* RTLD_GLOBAL takes effect after the constructors, so its absence shows only once dlopen is back.
 */
static bool has_returned(const job *whole, const trace *seen, const trace_step *load)
{
    if (load->used || (seen->exited && !whole->status))
        return true;
    for (size_t i = seen->steps.count; seen->steps.items[--i] != load;)
        if (load->opener && seen->steps.items[i]->opener == load->opener)
            return true;
    return false;
}

static const char *mode_words(const job *whole, const trace *seen, const trace_step *load)
{
    if (was_made_global(seen, load->objects.items[0]))
        return ", RTLD_GLOBAL";
    if (seen->memory)
        return ", not in the global scope";
    return has_returned(whole, seen, load) ? ", RTLD_LOCAL" : "";
}

static void tell_opening(const job *whole, const weighed *the_case, map *told,
                         const ldso_object *object)
{
    const rules_pass *pass = the_case->found.pass;
    const replay *again = &the_case->group->examined->again;
    const replay_object *known = object ? replay_object_of(again, object) : NULL;
    const replay_load *load = known ? known->load : NULL;
    if (!load || load->failed || load == again->loads.items[0] ||
        !map_add(pass->memory, told, &load, sizeof load))
        return;
    const bool global = was_made_global(again->seen, load->step->objects.items[0]);
    text row = {.memory = pass->memory};
    text_add(&row, "%s", process_name_of(load->load->root));
    if (load->opener)
        text_add(&row, ", by %s", path_name(load->opener->seen->name));
    if (!load->first)
        text_add(&row, "%s", mode_words(whole, again->seen, load->step));
    text_add(&row, "%s%s", load->load->deepbind ? ", RTLD_DEEPBIND" : "",
             load->space->number ? ", in a namespace" : "");
    if (!load->first && !global && was_made_global(again->seen, known->seen))
        text_add(&row, "; %s was made global later", process_name_of(object));
    phrase_add_row(pass, the_case->found.finding, "opened", "%s", text_string(&row));
}

/* RTLD_LAZY would have put the failure off until the call, but for the way that the file was
 * linked. */
static void blame_eager_binding(const weighed *the_case)
{
    rule_finding *finding = the_case->found.finding;
    const rules_pass *pass = the_case->found.pass;
    VEC_EACH(each, &finding->cases) {
        bool only_called = false;
        VEC_EACH(reference, &each->object->file->references)
            only_called |=
                reference->query.name == each->subject && reference->uses == ELF_USE_CALL;
        if (!only_called || !each->object->file->elf.bind_now)
            return;
    }
    const char *file = pick_file(finding->cases.items);
    phrase_add_row(pass, finding, "cause",
                   "%s is linked with -z now, so even RTLD_LAZY binds its calls at once", file);
    finding->fix = SAY("if this program never makes the call, link %s with -z lazy; else link it "
                       "with the library that defines it",
                       file);
}

static void add_circumstances(const job *whole, const merged *all)
{
    const weighed *the_case = all->first;
    rule_finding *finding = the_case->found.finding;
    const rule_case *example = finding->cases.items;
    map told = {0};
    if (the_case->group && the_case->found.basis != BASIS_COVERAGE) {
        tell_opening(whole, the_case, &told, example->landed.object);
        tell_opening(whole, the_case, &told, example->meant.object);
        tell_opening(whole, the_case, &told, example->object);
    }
    if (the_case->found.basis == BASIS_FAILED_LOAD && finding->rule->about_symbols)
        blame_eager_binding(the_case);
    finding->when = when_words(whole, the_case->found.pass, all);
}

rule_findings diagnosis_add_findings(job *whole, report_builder *builder)
{
    arena *memory = whole->memory;
    const weighed_list list = weigh_job(whole);
    rule_findings every = {0};
    VEC(merged *) distinct = {0};
    map by_key = {0};
    VEC_EACH(item, &list) {
        rule_finding *finding = item->found.finding;
        VEC_PUSH(memory, &every, finding);
        if (!review_finding(item->found.pass, &builder->style, finding) || memory->failed) {
            builder->made.accepted++;
            continue;
        }
        const char *key = merge_key(item->found.pass, finding);
        merged *all = map_get_string(&by_key, key);
        if (!all) {
            if (!(all = ARENA_NEW(memory, merged)) || !VEC_PUSH(memory, &distinct, all))
                break;
            all->first = item;
            map_put_string(memory, &by_key, key, all);
        }
        add_group(memory, all, item->group);
    }
    for (size_t i = 0; i < distinct.count && !memory->failed; i++) {
        const examine_finding *found = &distinct.items[i]->first->found;
        if (!found->finding->avoid)
            found->finding->avoid = usual_way_out(found);
        add_circumstances(whole, distinct.items[i]);
        builder_add_finding(builder, found->pass, found->finding);
    }
    return every;
}
