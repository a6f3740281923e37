#include "check/finding.h"

#include "check/cure.h"
#include "check/index.h"

#include <string.h>

typedef struct check_clash {
    check_rule rule;
    check_cases cases;
} check_clash;

typedef VEC(size_t) number_vec;

static mcaload_severity severity_of(const check_analysis *analysis, check_rule rule,
                                    const check_case *one)
{
    if (!(one->modes & 1U << analysis->job->mode))
        return MCALOAD_SEVERITY_NOTE;
    return one->certain ? MCALOAD_SEVERITY_ERROR : check_rule_severity(rule);
}

static check_finding *finding_for(check_analysis *analysis, check_rule rule, const char *key,
                                  const check_case *one)
{
    arena *memory = analysis->memory;
    const mcaload_severity severity = severity_of(analysis, rule, one);
    const char *whole = text_format(memory, "%d %d %s", rule, severity, key);
    check_finding *finding = map_get_string(&analysis->by_key, whole);
    if (finding || !(finding = ARENA_NEW(memory, check_finding)))
        return finding;
    *finding =
        (check_finding){.rule = rule, .severity = severity, .number = analysis->findings.count};
    map_put_string(memory, &analysis->by_key, whole, finding);
    VEC_PUSH(memory, &analysis->findings, finding);
    return finding;
}

static void add_case(arena *memory, check_finding *finding, const check_case *one)
{
    if (finding && VEC_PUSH(memory, &finding->cases, *one))
        finding->modes |= one->modes;
}

void check_record(check_analysis *analysis, check_rule rule, const char *key, check_case one)
{
    add_case(analysis->memory, finding_for(analysis, rule, key, &one), &one);
}

void check_record_clash(check_analysis *analysis, check_rule rule, check_case one)
{
    arena *memory = analysis->memory;
    const char *key =
        text_format(memory, "%d %d %s", rule, severity_of(analysis, rule, &one), one.subject);
    check_clash *clash = map_get_string(&analysis->clash_by_name, key);
    if (!clash && (clash = ARENA_NEW(memory, check_clash))) {
        clash->rule = rule;
        map_put_string(memory, &analysis->clash_by_name, key, clash);
        VEC_PUSH(memory, &analysis->clashes, clash);
    }
    if (clash)
        VEC_PUSH(memory, &clash->cases, one);
}

static int compare_numbers(const void *a, const void *b)
{
    const size_t left = *(const size_t *)a, right = *(const size_t *)b;
    return (left > right) - (left < right);
}

static const char *files_key(arena *memory, const check_clash *clash)
{
    number_vec numbers = {0};
    VEC_EACH(one, &clash->cases) {
        VEC_PUSH(memory, &numbers, one->meant.object->file->number);
        VEC_PUSH(memory, &numbers, one->landed.object->file->number);
    }
    VEC_SORT(&numbers, compare_numbers);
    text key = {.memory = memory};
    for (size_t i = 0; i < numbers.count; i++)
        if (i == 0 || numbers.items[i] != numbers.items[i - 1])
            text_add(&key, "%zu ", numbers.items[i]);
    return text_string(&key);
}

void check_gather_clashes(check_analysis *analysis)
{
    VEC_EACH(slot, &analysis->clashes) {
        const check_clash *clash = *slot;
        if (!clash->cases.count)
            continue;
        check_finding *finding = finding_for(
            analysis, clash->rule, files_key(analysis->memory, clash), clash->cases.items);
        VEC_EACH(one, &clash->cases)
            add_case(analysis->memory, finding, one);
    }
}

const char *check_case_path(const check_case *one)
{
    if (one->fault && one->fault->kind == LINK_BAD_FILE)
        return one->fault->path;
    return one->object ? one->object->path : one->plugin->path;
}

static int compare_findings(const void *a, const void *b)
{
    const check_finding *left = *(check_finding *const *)a, *right = *(check_finding *const *)b;
    if (left->severity != right->severity)
        return (int)right->severity - (int)left->severity;
    if (left->rule != right->rule)
        return (int)left->rule - (int)right->rule;
    return compare_numbers(&left->number, &right->number);
}

void check_analyse(check_job *job, const bool *left_out, check_analysis *analysis)
{
    arena *memory = job->memory;
    *analysis = (check_analysis){.job = job, .memory = memory};
    VEC_EACH(slot, &job->plugins) {
        check_plugin *plugin = *slot;
        if (!plugin->load || (left_out && left_out[plugin->number]))
            continue;
        VEC_PUSH(memory, &analysis->plugins, plugin);
        if (!plugin->load->broken)
            VEC_PUSH(memory, &analysis->loadable, plugin);
    }
    analysis->index = check_index_build(analysis);
    if (memory->failed)
        return;
    check_files(analysis);
    check_sonames(analysis);
    check_references(analysis);
    check_unique_symbols(analysis);
    check_gather_clashes(analysis);
    if (memory->failed)
        analysis->findings.count = 0;
    VEC_SORT(&analysis->findings, compare_findings);
    VEC_EACH(finding, &analysis->findings)
        check_find_culprits(analysis, *finding);
}
