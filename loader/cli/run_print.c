#include "cli/run_print.h"

#include "base/words.h"
#include "job/weigh.h"
#include "probe/child.h"
#include "report/render_json.h"
#include "report/render_text.h"
#include "report/why_print.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_FULL_LINES = 30, /* of findings that are told in full; the first always is */
    MOST_HEADLINES = 6
};

static const char *tell_subject(const job *whole, const cli_options *options,
                                diagnose_subject subject)
{
    arena *memory = whole->memory;
    const char *operand = options->operands.items[0];
    if (text_equal(subject.action, "run"))
        return text_format(
            memory, "%s %s", operand,
            whole->outcome == JOB_RUNNING ? "was told to end, and is still running"
            : subject.signal
                ? text_format(memory, "was killed by %s", child_signal_name(subject.signal))
                : text_format(memory, "exited with status %d", whole->status));
    const trace *seen = whole->groups.items[0]->seen;
    if (text_equal(subject.action, "pid"))
        return text_format(memory, "process %ld runs %s", seen->pid, seen->program);
    const replay_object *site = weigh_crash_site(whole->groups.items[0]);
    return text_format(memory, "%s is of process %ld, %s%s%s%s%s", operand, seen->pid,
                       seen->program, seen->signal ? ", which got " : "",
                       seen->signal ? child_signal_name(seen->signal) : "", site ? " in " : "",
                       site ? path_name(site->seen->name) : "");
}

static void render_coverage(text *out, const job *whole)
{
    arena *memory = whole->memory;
    size_t files = 0, observed = 0, predicted = 0;
    map counted = {0};
    VEC_EACH(group, &whole->groups) {
        observed += (*group)->examined->observed * (*group)->pids.count;
        predicted += (*group)->examined->predicted * (*group)->pids.count;
        VEC_EACH(object, &(*group)->seen->objects)
            files += map_add(memory, &counted, (*object)->name, strlen((*object)->name));
    }
    report_render_row(
        out, "seen",
        text_format(memory, "%zu process%s%s, %s; %s observed, and %zu predicted",
                    whole->process_count, whole->process_count == 1 ? "" : "es",
                    whole->ranks.count
                        ? text_format(memory, " (%s)", ranks_phrase(memory, &whole->ranks))
                        : "",
                    words_count(memory, files, "file"), words_count(memory, observed, "binding"),
                    predicted));
}

static size_t count_lines(const char *lines)
{
    size_t count = 0;
    while ((lines = strchr(lines, '\n')) && ++lines)
        count++;
    return count;
}

/* Only the gravest findings are told in full, as far as they fit a screen. */
static void render_briefly(text *out, const report *shown, bool colour)
{
    size_t told = 0;
    for (size_t lines = 0; told < shown->findings.count; told++) {
        const rule_finding *finding = shown->findings.items[told];
        lines += 1 + count_lines(report_render(shown->pass, finding, true));
        if (finding->severity == MCALOAD_SEVERITY_NOTE ||
            finding->severity < shown->findings.items[0]->severity ||
            (told && lines > MOST_FULL_LINES))
            break;
    }
    report leading = *shown;
    leading.findings.count = told;
    report_render_findings(out, &leading, colour);
    const size_t left = shown->findings.count - told;
    for (size_t i = 0; i < left && i < MOST_HEADLINES; i++)
        text_add(out, "%s%s", i ? "" : "\n",
                 report_render(shown->pass, shown->findings.items[told + i], false));
    if (left > MOST_HEADLINES)
        text_add(out, "and %zu more, which --verbose shows\n", left - MOST_HEADLINES);
}

static void write_group(json *out, const job_group *group)
{
    json_begin_object(out, NULL);
    json_string(out, "program", group->seen->program);
    json_begin_array(out, "pids");
    VEC_EACH(pid, &group->pids)
        json_integer(out, NULL, *pid);
    json_end_array(out);
    json_begin_array(out, "ranks");
    VEC_EACH(rank, &group->ranks)
        json_integer(out, NULL, *rank);
    json_end_array(out);
    json_begin_array(out, "files");
    VEC_EACH(load, &group->examined->again.loads)
        VEC_EACH(object, &(*load)->added)
            json_string(out, NULL, (*object)->seen->name);
    json_end_array(out);
    json_integer(out, "observed", (int64_t)group->examined->observed);
    json_integer(out, "predicted", (int64_t)group->examined->predicted);
    json_end_object(out);
}

static void write_document(json *out, const job *whole, const diagnosis *made,
                           diagnose_subject subject)
{
    const int signal = subject.signal || !whole->groups.count
                           ? subject.signal
                           : whole->groups.items[0]->seen->signal;
    json_begin_object(out, NULL);
    json_integer(out, "schema", 1);
    json_string(out, "action", subject.action);
    if (text_equal(subject.action, "run") && whole->outcome != JOB_RUNNING)
        json_integer(out, "status", whole->status);
    else
        json_null(out, "status");
    json_string(out, "signal", signal ? child_signal_name(signal) : NULL);
    json_begin_array(out, "processes");
    VEC_EACH(group, &whole->groups)
        write_group(out, *group);
    json_end_array(out);
    document_write_report(out, &made->shown);
    why_write(out, &whole->why);
    json_end_object(out);
}

text diagnose_print(const job *whole, const diagnosis *made, const cli_options *options,
                    diagnose_subject subject)
{
    text out = {.memory = whole->memory};
    if (options->json) {
        char *bytes = NULL;
        size_t size = 0;
        FILE *stream = open_memstream(&bytes, &size);
        if (stream)
            write_document(&(json){.stream = stream}, whole, made, subject);
        whole->memory->failed |= !stream || ferror(stream);
        whole->memory->failed |= stream && fclose(stream) != 0;
        text_append(&out, bytes ? bytes : "", bytes ? size : 0);
        free(bytes);
        return out;
    }
    text_add(&out, "mcaload: %s\n",
             text_printable(whole->memory, tell_subject(whole, options, subject)));
    render_coverage(&out, whole);
    (options->verbose ? report_render_findings : render_briefly)(&out, &made->shown,
                                                                 subject.colour);
    report_render_summary(&out, &made->shown, options->baseline);
    why_render(&out, &whole->why, options->verbose);
    return out;
}
