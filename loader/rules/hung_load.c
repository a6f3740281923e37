/* A real process that never came back from ld.so. */
#include "rules/engine/phrase.h"

extern const rule rule_hung_load;

static void detect(rules_pass *pass)
{
    const process_history *history = process_history_of(pass->process);
    if (!history || !history->stall.kind)
        return;
    const history_stall *stall = &history->stall;
    rules_add_case(pass, &rule_hung_load, "",
                   (rule_case){.object = stall->running ? stall->running : stall->root,
                               .subject = stall->asked,
                               .kind = (unsigned char)stall->kind,
                               .observed = true,
                               .at_end = true});
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const history_stall *stall = &process_history_of(pass->process)->stall;
    const char *name = stall->asked ? path_name(stall->asked) : process_name_of(stall->root);
    const char *verb =
        finding->severity == MCALOAD_SEVERITY_ERROR ? "never returned" : "has not returned";
    const char *call = stall->kind == STALL_DLCLOSE ? "dlclose" : "dlopen";
    finding->headline = stall->kind == STALL_START
                            ? SAY("the constructor of %s %s, so %s has not reached main",
                                  pick_file(first), verb, name)
                            : SAY("%s of %s %s", call, name, verb);
    if (stall->running)
        phrase_add_row(pass, finding, "inside", "a constructor of %s",
                       phrase_path(pass, stall->running->path));
    else
        phrase_add_row(
            pass, finding, "inside", "%s",
            stall->kind == STALL_DLCLOSE
                ? "a destructor of it, or of one of its libraries"
                : "ld.so itself, before any constructor: the file system, an IFUNC resolver, or a "
                  "lock that dl_iterate_phdr holds, perhaps since a fork");
    if (!stall->asked && stall->kind == STALL_DLOPEN)
        phrase_add_row(
            pass, finding, "settle",
            "that is the latest load; if a constructor made it, --run shows which one is stuck");
    if (stall->milliseconds)
        phrase_add_row(pass, finding, "seen", "there for at least %.1f s, with no progress",
                       (double)stall->milliseconds / 1000);
    if (stall->kind != STALL_START)
        phrase_add_row(pass, finding, "effect",
                       "%s holds ld.so's lock, so any thread that calls dlopen or dlsym, or first "
                       "uses a C++ thread_local, waits too",
                       call);
    finding->avoid =
        stall->kind == STALL_START
            ? SAY("supply what %s waits for; a debugger's backtrace shows that", pick_file(first))
            : SAY("keep %s out of the job, or supply what it waits for", name);
    finding->fix = SAY("move work that can block or fail out of the %s",
                       stall->kind == STALL_DLCLOSE ? "destructor" : "constructor");
}

const rule rule_hung_load = {.name = "hung-load",
                             .summary =
                                 "A dlopen, a dlclose or a library's constructor never returned.",
                             .severity = MCALOAD_SEVERITY_ERROR,
                             .on_process = detect,
                             .explain = explain,
                             .job = {.weight = JOB_ENDS_IT}};
