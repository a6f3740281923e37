#include "cli/pin_options.h"

#include "base/file.h"
#include "base/shell.h"
#include "base/stored.h"
#include "base/words.h"
#include "check/prepare.h"
#include "check/verdict.h"
#include "config/places.h"
#include "job/weigh.h"
#include "pins/proof.h"
#include "pins/read.h"
#include "rules/engine/describe.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_TOLD = 10
};

static const char *library_path(arena *memory)
{
    return path_join(memory, path_directory(memory, place_of_components(memory)), PIN_LIBRARY);
}

bool cli_pins_begin(arena *memory, const cli_options *options, ldso_pins **supposed)
{
    mcaload_error error;
    *supposed = NULL;
    if ((options->pins && pins_read(memory, options->pins, supposed, &error)) ||
        (options->write_pins && stored_check(memory, &pins_kind, options->write_pins, &error)))
        return !cli_error("%s", error.message);
    if (*supposed)
        (*supposed)->supposed = true;
    return true;
}

bool cli_pins_add_variables(arena *memory, const cli_options *options, text *auditors,
                            string_vec *variables)
{
    if (!options->pins)
        return true;
    const char *library = library_path(memory);
    if (access(library, R_OK) != 0)
        return !cli_error("cannot read %s, which --pins needs: %s; install mcaload again", library,
                          strerror(errno));
    if (!strstr(text_string(auditors), PIN_LIBRARY))
        text_add(auditors, ":%s", library);
    return VEC_PUSH(memory, variables,
                    text_format(memory, PIN_VARIABLE "=%s", file_real_path(memory, options->pins)));
}

static void warn_of_stale(const char *path, const ldso_world *world)
{
    const pin_set *set = &world->pins->set;
    for (size_t i = 0; i < set->file_count; i++)
        if (ldso_pins_is_stale(world, &set->files[i]))
            cli_say(MCALOAD_LOG_WARNING,
                    "%s has pins for another build of %s, which are skipped; write it again with "
                    "--write-pins",
                    path, set->files[i].name);
}

static void tell_uncured(arena *memory, const pins_proof *proof, bool verbose)
{
    map told = {0};
    size_t count = 0;
    VEC_EACH(one, &proof->uncured) {
        describe_finding(one->judged.pass, one->judged.finding);
        const rule_finding *finding = one->judged.finding;
        const char *line = text_format(memory, "no pin for [%s] %s: %s", finding->rule->name,
                                       finding->headline, one->obstacle);
        if (map_add_string(memory, &told, line) && (count++ < MOST_TOLD || verbose))
            cli_say(MCALOAD_LOG_WARNING, "%s", line);
    }
    if (count > MOST_TOLD && !verbose)
        cli_say(MCALOAD_LOG_WARNING, "no pin for %zu more findings, which --verbose lists",
                count - MOST_TOLD);
}

static bool write_pins(pins_proof *proof, const cli_options *options)
{
    arena *memory = proof->draft.memory;
    const char *path = options->write_pins;
    mcaload_error error;
    if (pins_proof_make(proof, &error) ||
        stored_write(memory, &pins_kind, path, &proof->content, &error))
        return !memory->failed && !cli_error("%s", error.message);
    tell_uncured(memory, proof, options->verbose);
    const size_t count = proof->draft.pins.count;
    if (!count) {
        cli_say(MCALOAD_LOG_INFO, "wrote %s with no pins, since %s", path,
                proof->uncured.count ? "they cure none of this" : "nothing needs one");
        return true;
    }
    cli_say(MCALOAD_LOG_INFO, "wrote %s to %s; judged again with %s, %s",
            words_count(memory, count, "pin"), path, count == 1 ? "it" : "them",
            proof->uncured.count ? "only the findings with no pin remain"
                                 : "no error or warning remains");
    cli_say(MCALOAD_LOG_INFO, "to apply, set LD_AUDIT=%s " PIN_VARIABLE "=%s",
            shell_quote(memory, library_path(memory)),
            shell_quote(memory, file_real_path(memory, path)));
    return true;
}

static mcaload_status judge_target(void *subject, ldso_pins *pins, pins_findings *found,
                                   mcaload_error *error)
{
    check_target *target = subject;
    rules_pass *pass = ARENA_NEW(target->memory, rules_pass);
    if (!pass)
        return FAIL_MEMORY(error);
    target->files.world.pins = pins;
    *pass = verdict_apply_rules(target, &target->files.model);
    VEC_EACH(finding, &pass->findings)
        VEC_PUSH(target->memory, found, (pins_finding){pass, *finding});
    return check_status(target, error);
}

bool cli_pins_end_check(check_target *target, const cli_options *options, const baseline *accepted)
{
    ldso_world *world = &target->files.world;
    if (!options->write_pins) {
        if (world->pins)
            warn_of_stale(options->pins, world);
        return true;
    }
    pins_proof proof = {.draft = {.memory = target->memory},
                        .judge = judge_target,
                        .subject = target,
                        .accepted = accepted};
    VEC_PUSH(target->memory, &proof.worlds, world);
    return write_pins(&proof, options);
}

static mcaload_status judge_job(void *subject, ldso_pins *pins, pins_findings *found,
                                mcaload_error *error)
{
    const job *first = subject;
    job again = {.memory = first->memory,
                 .machine = first->machine,
                 .why = {.memory = first->memory},
                 .outcome = first->outcome,
                 .status = first->status,
                 .pins = pins};
    VEC_EACH(group, &first->groups)
        job_add_trace(&again, (*group)->seen);
    const weighed_list all = weigh_job(&again);
    VEC_EACH(one, &all)
        VEC_PUSH(first->memory, found, (pins_finding){one->found.pass, one->found.finding});
    return job_status(&again, error);
}

/* Most of the job's processes have kept quiet about it. */
static void warn_of_unread(const job *whole)
{
    map told = {0};
    VEC_EACH(world, &whole->worlds) {
        const char *trouble = (*world)->pins_error;
        if (trouble && map_add_string(whole->memory, &told, trouble))
            cli_say(MCALOAD_LOG_WARNING,
                    "the job was not pinned, though " PIN_VARIABLE " is set: %s", trouble);
    }
}

bool cli_pins_end_job(job *whole, const cli_options *options, const baseline *accepted)
{
    warn_of_unread(whole);
    if (!options->write_pins) {
        if (whole->pins && whole->worlds.count && whole->worlds.items[0]->pins)
            warn_of_stale(options->pins, whole->worlds.items[0]);
        return true;
    }
    pins_proof proof = {.draft = {.memory = whole->memory},
                        .judge = judge_job,
                        .subject = whole,
                        .accepted = accepted};
    VEC_EACH(world, &whole->worlds)
        VEC_PUSH(whole->memory, &proof.worlds, *world);
    return write_pins(&proof, options);
}
