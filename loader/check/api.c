/* Implements <mcaload/check.h>. A finished check keeps only words, and no file that it read. */
#include "check/operands.h"
#include "check/prepare.h"
#include "check/summary.h"
#include "report/render_text.h"

struct mcaload_check {
    arena memory;
    VEC(report_finding) findings;
};

static string_vec list_of(arena *memory, const char *const *strings)
{
    string_vec list = {0};
    for (; strings && *strings; strings++)
        VEC_PUSH(memory, &list, *strings);
    return list;
}

static mcaload_status make_request(arena *memory, const mcaload_check_options *options,
                                   target_request *request, mcaload_error *error)
{
    if (!options->paths || !*options->paths)
        return FAIL(error, MCALOAD_ERR_USAGE,
                    "mcaload_check_options.paths is empty; name a directory or a file");
    if ((unsigned)options->mode > MCALOAD_MODE_NAMESPACE)
        return FAIL(error, MCALOAD_ERR_USAGE,
                    "mcaload_check_options.mode is %d; use an mcaload_mode", (int)options->mode);
    if (options->flags &
        ~(unsigned long)(MCALOAD_CHECK_LAZY | MCALOAD_CHECK_DEEPBIND | MCALOAD_CHECK_RECURSIVE))
        return FAIL(error, MCALOAD_ERR_USAGE,
                    "mcaload_check_options.flags is %#lx, which has a flag that mcaload %s lacks; "
                    "install a later release",
                    options->flags, mcaload_version());
    VEC(assignment) given = {0};
    for (const char *const *entry = options->settings; entry && *entry; entry++) {
        const char *sign = strchr(*entry, '=');
        if (!sign)
            return FAIL(error, MCALOAD_ERR_SETTING,
                        "the setting \"%s\" has no value; write NAME=VALUE", *entry);
        VEC_PUSH(memory, &given,
                 (assignment){text_slice(memory, *entry, (size_t)(sign - *entry)), sign + 1});
    }
    *request = (target_request){
        .paths = list_of(memory, options->paths),
        .hosts = list_of(memory, options->hosts),
        .preloads = list_of(memory, options->preloads),
        .settings = given.items,
        .setting_count = given.count,
        .preset = options->preset,
        .mode = options->mode,
        .lazy = options->flags & MCALOAD_CHECK_LAZY,
        .deepbind = options->flags & MCALOAD_CHECK_DEEPBIND,
        .recursive = options->flags & MCALOAD_CHECK_RECURSIVE,
    };
    return prepare_machine(memory, &(container_request){.root = options->sysroot}, request, error);
}

static void copy_finding(mcaload_check *check, const report *shown, const report_finding *found)
{
    arena *memory = &check->memory;
    report_finding kept = {.rule = found->rule,
                           .severity = found->severity,
                           .text = text_copy(memory, render_text_finding(shown, found))};
    VEC_EACH(path, &found->files)
        VEC_PUSH(memory, &kept.files, text_copy(memory, *path));
    VEC_EACH(symbol, &found->symbols)
        VEC_PUSH(memory, &kept.symbols, (report_symbol){.name = text_copy(memory, symbol->name)});
    VEC_PUSH(memory, &check->findings, kept);
}

static mcaload_status run(arena *scratch, const mcaload_check_options *options,
                          mcaload_check *check, mcaload_error *error)
{
    target_request request;
    baseline accepted = {0};
    mcaload_status status = make_request(scratch, options, &request, error);
    if (status || (options->baseline &&
                   (status = baseline_read(scratch, options->baseline, &accepted, error))))
        return status;
    check_targets checked;
    if ((status = targets_open(scratch, &request, &checked, error)) ||
        (status = targets_coverage(&checked, error)))
        return status;
    check_verdict verdict;
    const report shown = verdict_reach(&checked, (review_style){.accepted = &accepted}, &verdict)
                             ? summary_make(&checked, &verdict)
                             : (report){0};
    for (size_t i = 0; i < shown.findings.count && !scratch->failed; i++)
        copy_finding(check, &shown, &shown.findings.items[i]);
    VEC_EACH(target, &checked.targets)
        if (verdict_is_vacuous(*target))
            warn(scratch, &checked.warnings, "nothing was judged: every plugin of %s is excluded",
                 (*target)->part->directories.items[0]);
    scratch->failed |= check->memory.failed;
    if (!(status = targets_status(&checked, error)))
        warnings_log(&(log_sink){options->log, options->log_data, MCALOAD_LOG_WARNING},
                     &checked.warnings, 0);
    return status;
}

mcaload_status mcaload_check_run(const mcaload_check_options *options, mcaload_check **check,
                                 mcaload_error *error)
{
    if (!check)
        return FAIL(error, MCALOAD_ERR_USAGE, "mcaload_check_run() needs a place for its result");
    *check = NULL;
    mcaload_check_options ours;
    mcaload_status status =
        options_copy(&ours, sizeof ours, options, "mcaload_check_options", error);
    if (status)
        return status;
    arena first = {0}, scratch = {0};
    mcaload_check *result = ARENA_NEW(&first, mcaload_check);
    if (!result)
        return FAIL_MEMORY(error);
    result->memory = first;
    status = run(&scratch, &ours, result, error);
    arena_free(&scratch);
    if (status)
        mcaload_check_free(result);
    else
        *check = result;
    return status;
}

void mcaload_check_free(mcaload_check *check)
{
    if (check)
        arena_free(&check->memory);
}

const mcaload_finding *mcaload_check_finding(const mcaload_check *check, size_t index)
{
    return index < check->findings.count ? &check->findings.items[index] : NULL;
}

mcaload_severity mcaload_finding_severity(const mcaload_finding *finding)
{
    return finding->severity;
}

const char *mcaload_finding_rule(const mcaload_finding *finding)
{
    return finding->rule;
}

const char *mcaload_finding_text(const mcaload_finding *finding)
{
    return finding->text;
}

const char *mcaload_finding_file(const mcaload_finding *finding, size_t index)
{
    return index < finding->files.count ? finding->files.items[index] : NULL;
}

const char *mcaload_finding_symbol(const mcaload_finding *finding, size_t index)
{
    return index < finding->symbols.count ? finding->symbols.items[index].name : NULL;
}
