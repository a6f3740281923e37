/* The rules about references. Nearly all have one definer in the whole directory, in the referrer's
 * own dependencies; they are set aside once for each file. The rest are judged in each plugin's
 * tree as if it were loaded alone, and then against the siblings. */
#include "check/contest.h"
#include "check/judge.h"

/* What is left to ask about a file, whichever plugin brings it. */
typedef struct file_summary {
    bool made;
    VEC(const link_file *) providers;
    const link_file **provider_of; /* by reference; NULL unless it has just one definer */
    VEC(const elf_reference *) contested;
} file_summary;

typedef struct pass {
    check_analysis *analysis;
    file_summary *summaries; /* these two by file number */
    size_t *marks, mark;
    map contest_by_name;
    VEC(check_contest *) contests;
    check_cases undefined; /* of the object in hand */
} pass;

static bool is_plain(const elf_reference *reference, check_definer only)
{
    return reference->query.version || !elf_symbol_is_compat(&only.file->elf, only.symbol);
}

static const file_summary *summary_of(pass *state, const link_file *file)
{
    arena *memory = state->analysis->memory;
    file_summary *summary = &state->summaries[file->number];
    if (summary->made ||
        !(summary->provider_of = ARENA_ARRAY(memory, const link_file *, file->references.count)))
        return summary;
    summary->made = true;
    const size_t listed = ++state->mark;
    for (size_t i = 0; i < file->references.count; i++) {
        const elf_reference *reference = &file->references.items[i];
        if (link_binds_to_itself(file, reference) ||
            (check_may_be_overridden(reference) &&
             !check_index_is_mixed(state->analysis->index, &reference->query)))
            continue;
        check_definer only = {0};
        const int count = check_index_count(state->analysis->index, &reference->query, &only);
        if (count == 1 && is_plain(reference, only)) {
            summary->provider_of[i] = only.file;
            if (state->marks[only.file->number] != listed)
                VEC_PUSH(memory, &summary->providers, only.file);
            state->marks[only.file->number] = listed;
        } else if (count || !elf_symbol_is_weak(reference->symbol)) {
            VEC_PUSH(memory, &summary->contested, reference);
        }
    }
    return summary;
}

static check_contest *contest_for(pass *state, const elf_query *query)
{
    arena *memory = state->analysis->memory;
    const char *key = query->version
                          ? text_format(memory, "%s@%s", query->name, query->version->name)
                          : query->name;
    check_contest *contest = map_get_string(&state->contest_by_name, key);
    if (contest || !(contest = ARENA_NEW(memory, check_contest)))
        return contest;
    contest->query = *query;
    contest->query.real_only = true;
    contest->definers = check_index_definers(state->analysis->index, &contest->query);
    map_put_string(memory, &state->contest_by_name, key, contest);
    VEC_PUSH(memory, &state->contests, contest);
    return contest;
}

static const char *file_key(const check_analysis *analysis, const link_object *object)
{
    return text_format(analysis->memory, "%zu", object->file->number);
}

/* Of the first few definers, the one that most siblings bring; NULL if none brings any. */
static const check_definer *likeliest_lender(const check_analysis *analysis,
                                             const check_contest *contest)
{
    enum {
        ENOUGH = 16
    };
    const check_definer *best = NULL;
    for (size_t i = 0, most = 0; i < contest->definers.count && (i < ENOUGH || !best); i++) {
        const size_t uses =
            check_index_uses(analysis->index, contest->definers.items[i].file)->count;
        best = uses > most ? &contest->definers.items[i] : best;
        most = uses > most ? uses : most;
    }
    return best;
}

static void record_undefined(pass *state, check_case one, const elf_query *query)
{
    check_analysis *analysis = state->analysis;
    const check_job *job = analysis->job;
    const check_contest *contest = contest_for(state, query);
    one.landed = link_find_global(&job->host, query);
    const check_definer *lender =
        contest && !one.landed.object ? likeliest_lender(analysis, contest) : NULL;
    if (lender) {
        const check_use *use = check_index_uses(analysis->index, lender->file)->items;
        one.other = use->plugin;
        one.landed = (link_definition){use->object, lender->symbol};
        check_record(analysis, RULE_NEEDS_SIBLING, file_key(analysis, use->object), one);
        return;
    }
    one.modes = one.landed.object ? IN_NAMESPACE : IN_ANY_MODE;
    one.remark = query->version ? query->version->library : NULL;
    /* A version ties the name to a library, so no host is expected to supply it. */
    if (job->host_roots.count || query->version)
        VEC_PUSH(analysis->memory, &state->undefined, one);
    else
        check_record(analysis, RULE_NO_HOST, "", one);
}

/* Files that lack the same names share a finding. */
static void flush_undefined(pass *state)
{
    text names = {.memory = state->analysis->memory};
    VEC_EACH(one, &state->undefined)
        text_add(&names, "%s ", one->subject);
    const char *key =
        text_format(names.memory, "%zu %u", names.length, elf_name_hash(text_string(&names)));
    VEC_EACH(one, &state->undefined)
        check_record(state->analysis, RULE_UNDEFINED_SYMBOL, key, *one);
    state->undefined.count = 0;
}

/* In a namespace the host cannot capture, but a note says that it would in the other modes. */
static void note_host_capture(check_analysis *analysis, check_case one, const elf_query *query)
{
    const link_space *host = &analysis->job->host;
    one.landed = link_behind_program(host, link_find_global(host, query));
    one.modes = IN_ONE_NAMESPACE;
    if (one.landed.object &&
        !map_get(&analysis->job->isolated.by_file, &one.landed.object->file,
                 sizeof one.landed.object->file) &&
        !map_get(&host->by_file, &one.meant.object->file, sizeof one.meant.object->file) &&
        !check_is_harmless(one.object, one.subject, one.meant, one.landed))
        check_record_clash(analysis, RULE_HOST_CAPTURE, one);
}

static void judge_reference(pass *state, check_plugin *plugin, link_object *object,
                            const elf_reference *reference)
{
    check_analysis *analysis = state->analysis;
    const elf_query *query = &reference->query;
    const link_binding binding = link_bind(plugin->load, object, reference, query->real_only);
    const check_verdict verdict = check_judge(plugin->load, &binding);
    check_case one = {.plugin = plugin,
                      .object = object,
                      .subject = query->name,
                      .version = query->version ? query->version->name : NULL,
                      .meant = verdict.meant,
                      .landed = verdict.landed,
                      .modes = IN_ANY_MODE};
    if (!verdict.landed.object) {
        if (verdict.rule == RULE_UNDEFINED_SYMBOL)
            record_undefined(state, one, query);
        return;
    }
    if (verdict.rule != RULE_OLD_VERSION &&
        link_is_global(plugin->load->space, verdict.landed.object))
        one.modes = IN_ONE_NAMESPACE;

    if (verdict.rule == RULE_UNDERLINKED)
        check_record(analysis, verdict.rule, "", one);
    else if (verdict.rule == RULE_OLD_VERSION)
        check_record(analysis, verdict.rule, file_key(analysis, one.landed.object), one);
    else if (verdict.rule != RULE_NONE && verdict.rule != RULE_SHARED_UNIQUE)
        check_record_clash(analysis, verdict.rule, one);

    if (!verdict.meant.object || verdict.landed.object->resident ||
        check_is_linker_made(query->name, verdict.meant.symbol))
        return;
    if (analysis->job->mode == MCALOAD_MODE_NAMESPACE)
        note_host_capture(analysis, one, query);
    check_contest *contest = contest_for(state, query);
    if (contest && contest->definers.count > 1)
        VEC_PUSH(analysis->memory, &contest->victims, one);
}

static void judge_object(pass *state, check_plugin *plugin, link_object *object)
{
    const elf_references *references = &object->file->references;
    const file_summary *summary = summary_of(state, object->file);
    const size_t linked = ++state->mark;
    VEC_EACH(member, link_closure(&state->analysis->job->world, object))
        state->marks[(*member)->file->number] = linked;

    bool all_linked = true;
    VEC_EACH(provider, &summary->providers)
        all_linked &= state->marks[(*provider)->number] == linked;
    for (size_t i = 0; !all_linked && i < references->count; i++)
        if (summary->provider_of[i] && state->marks[summary->provider_of[i]->number] != linked)
            judge_reference(state, plugin, object, &references->items[i]);
    VEC_EACH(reference, &summary->contested)
        judge_reference(state, plugin, object, *reference);
    if (state->undefined.count)
        flush_undefined(state);
}

void check_references(check_analysis *analysis)
{
    const size_t file_count = analysis->job->world.files.count;
    pass state = {.analysis = analysis,
                  .summaries = ARENA_ARRAY(analysis->memory, file_summary, file_count),
                  .marks = ARENA_ARRAY(analysis->memory, size_t, file_count)};
    if (!state.summaries || !state.marks)
        return;
    VEC_EACH(plugin, &analysis->loadable)
        VEC_EACH(object, &(*plugin)->load->added)
            if (!analysis->memory->failed)
                judge_object(&state, *plugin, *object);
    VEC_EACH(contest, &state.contests)
        if ((*contest)->victims.count && !analysis->memory->failed)
            check_siblings(analysis, *contest);
}
