/* The wording of the rules about whole files. */
#include "check/words.h"
#include "link/search.h"
#include "link/tls.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_ROWS = 6,
    MOST_SEARCH_STEPS = 20
};

static bool has_room(const check_analysis *analysis, check_finding *finding, const char *label,
                     size_t shown, size_t most)
{
    if (shown == most && !analysis->verbose)
        words_row(analysis, finding, label, "and more, which --verbose shows");
    return shown < most || analysis->verbose;
}

/* For faults of a library: who suffers is not plain from the headline. */
static void add_affected(const check_analysis *analysis, check_finding *finding)
{
    const string_vec plugins = words_pick(analysis, finding, pick_plugin);
    if (plugins.count > 1 && finding->cases.items->object && finding->cases.items->object->loader)
        words_row(analysis, finding, "affects", "%s", words_list(analysis, &plugins, MOST_ROWS));
}

void word_bad_file(check_analysis *analysis, check_finding *finding)
{
    const check_case *one = finding->cases.items;
    const string_vec files = words_pick(analysis, finding, pick_file);
    const char *cause = one->fault ? one->fault->problem.cause : one->remark;
    const char *cure = one->fault ? NULL : strstr(cause, "; ");
    finding->fix = one->fault ? one->fault->problem.cure
                   : cure     ? cure + 2
                              : "correct the manifest, and rebuild";
    cause = cure ? text_slice(analysis->memory, cause, (size_t)(cure - cause)) : cause;
    finding->headline = files.count == 1 ? SAY("%s %s", files.items[0], cause)
                                         : SAY("each of %s %s",
                                               files.count == 2 ? words_list(analysis, &files, 2)
                                                                : SAY("%zu files", files.count),
                                               cause);
    if (files.count == 1)
        words_row(analysis, finding, "file", "%s", finding->files.items[0]);
    words_files(analysis, finding, &files);
    add_affected(analysis, finding);
    if (finding->rule == RULE_WRONG_ARCHITECTURE && files.count == analysis->plugins.count)
        words_row(analysis, finding, "hint",
                  "to check another machine's files, give --sysroot or that machine's --host");
}

/* The step at `*next`, with those after it that differ only in the directory. */
static const char *join_steps(arena *memory, const string_vec *steps, size_t *next)
{
    static const char verdict[] = ": not in ";
    const char *first = steps->items[(*next)++], *found = strstr(first, verdict);
    const size_t shared = found ? (size_t)(found - first) + strlen(verdict) : 0;
    text row = {.memory = memory};
    text_add(&row, "%s", first);
    for (int more = 1; shared && more < MOST_ROWS && *next < steps->count &&
                       strncmp(steps->items[*next], first, shared) == 0;
         more++)
        text_add(&row, ", %s", steps->items[(*next)++] + shared);
    return text_string(&row);
}

void word_missing_library(check_analysis *analysis, check_finding *finding)
{
    const check_case *one = finding->cases.items;
    const string_vec files = words_pick(analysis, finding, pick_file);
    finding->headline = SAY("%s %s, which cannot be found",
                            words_agree(analysis, &files, "needs", "need"), one->subject);
    words_files(analysis, finding, &files);
    add_affected(analysis, finding);
    const string_vec steps =
        link_search_explain(one->plugin->load->space, one->object, one->subject);
    for (size_t i = 0, rows = 0;
         i < steps.count && has_room(analysis, finding, "searched", rows, MOST_SEARCH_STEPS);
         rows++)
        words_row(analysis, finding, "searched", "%s", join_steps(analysis->memory, &steps, &i));
    VEC_EACH(sibling, &analysis->loadable) {
        const link_object *brought = map_get_string(&(*sibling)->load->by_name, one->subject);
        if (brought && !finding->when)
            finding->when = SAY("unless a sibling such as %s was loaded before, which brings %s",
                                (*sibling)->name, words_path(analysis, brought->path));
    }
    finding->fix = SAY("install %s, or link %s with a RUNPATH to its directory (-Wl,-rpath,DIR)",
                       one->subject, files.count == 1 ? files.items[0] : "each");
}

void word_missing_version(check_analysis *analysis, check_finding *finding)
{
    const link_fault *fault = finding->cases.items->fault;
    const elf_object *elf = &fault->provider->file->elf;
    const string_vec files = words_pick(analysis, finding, pick_file);
    const string_vec versions = words_pick(analysis, finding, pick_subject);
    string_vec offered = {0};
    for (size_t i = elf->version_count; i-- > 0;)
        if (elf->versions[i].name && !elf->versions[i].library)
            VEC_PUSH(analysis->memory, &offered, elf->versions[i].name);
    finding->headline = SAY("%s %s, which %s lacks", words_agree(analysis, &files, "needs", "need"),
                            words_list(analysis, &versions, 3), fault->name);
    words_row(analysis, finding, "found", "%s, with %s",
              words_path(analysis, fault->provider->path),
              offered.count ? words_list(analysis, &offered, 3) : "no versions at all");
    words_files(analysis, finding, &files);
    add_affected(analysis, finding);
    finding->fix = SAY("install a newer %s, or rebuild against this one", fault->name);
}

static void add_answer(check_analysis *analysis, check_finding *finding, map *seen, size_t *shown,
                       const link_object *object, const char *whose)
{
    if (map_add(analysis->memory, seen, &object->file, sizeof object->file) &&
        has_room(analysis, finding, "files", (*shown)++, MOST_ROWS))
        words_row(analysis, finding, "files", "%s, for %s", words_path(analysis, object->path),
                  whose);
}

void word_soname_conflict(check_analysis *analysis, check_finding *finding)
{
    const check_case *first = finding->cases.items;
    map seen = {0};
    size_t count = 0;
    VEC_EACH(one, &finding->cases) {
        const link_object *loaded = one->landed.object;
        add_answer(analysis, finding, &seen, &count, one->meant.object, pick_file(one));
        add_answer(analysis, finding, &seen, &count, loaded,
                   loaded->resident ? "the host"
                                    : path_name((loaded->loader ? loaded->loader : loaded)->path));
    }
    finding->headline = SAY("%zu different files answer to %s, and only the first is loaded", count,
                            first->subject);
    if (first->other)
        finding->when = SAY("even under RTLD_LOCAL, with %s loaded before %s; safe in a namespace",
                            first->other->name, first->plugin->name);
    finding->fix = SAY(
        "link all against one %s, or give a private copy a soname of its own and hide its symbols",
        first->subject);
}

void word_static_tls(check_analysis *analysis, check_finding *finding)
{
    const bool alone = finding->cases.items->certain;
    const string_vec plugins = words_pick(analysis, finding, pick_plugin);
    string_vec sizes = {0};
    map seen = {0};
    uint64_t total = 0;
    VEC_EACH(one, &finding->cases) {
        const uint64_t size = one->object->file->elf.tls_size;
        const bool first =
            map_add(analysis->memory, &seen, &one->object->file, sizeof one->object->file);
        total += first || analysis->job->mode == MCALOAD_MODE_NAMESPACE ? size : 0;
        if (first)
            VEC_PUSH(analysis->memory, &sizes, SAY("%" PRIu64 " in %s", size, pick_file(one)));
    }
    finding->headline =
        SAY("%s more static TLS than ld.so keeps spare",
            words_agree(analysis, &plugins, "needs", alone ? "each need" : "together need"));
    words_row(analysis, finding, "bytes", "%s; the surplus is %" PRIu64,
              words_list(analysis, &sizes, MOST_ROWS), link_tls_surplus());
    if (!alone)
        finding->when =
            "in every mode, once enough of them are loaded; the last one gets the blame";
    finding->avoid =
        SAY("GLIBC_TUNABLES=glibc.rtld.optional_static_tls=%" PRIu64 " (glibc 2.32 or later)",
            total + 512);
    finding->fix = "build without the initial-exec TLS model (-ftls-model=global-dynamic, and no "
                   "tls_model attribute)";
}

void word_executable_stack(check_analysis *analysis, check_finding *finding)
{
    const string_vec files = words_pick(analysis, finding, pick_file);
    finding->headline =
        SAY("%s an executable stack", words_agree(analysis, &files, "needs", "need"));
    words_row(analysis, finding, "effect", "%s",
              finding->cases.items->certain ? "this glibc's dlopen refuses that"
                                            : "every thread's stack becomes executable; SELinux "
                                              "may refuse that, and glibc 2.41 does");
    words_files(analysis, finding, &files);
    finding->fix =
        "link with -Wl,-z,noexecstack, and give assembly sources a .note.GNU-stack section";
}

void word_never_unloads(check_analysis *analysis, check_finding *finding)
{
    const string_vec files = words_pick(analysis, finding, pick_file);
    finding->headline =
        SAY("%s mapped after dlclose", words_agree(analysis, &files, "stays", "stay"));
    for (size_t i = 0;
         i < finding->cases.count && has_room(analysis, finding, "cause", i, MOST_ROWS); i++) {
        const check_case *one = &finding->cases.items[i];
        const char *name = one->subject ? words_readable(analysis, one->subject) : NULL;
        words_row(analysis, finding, "cause", "%s %s", pick_file(one),
                  one->remark
                      ? SAY("supplies %s to %s, which never unloads", name, path_name(one->remark))
                  : name ? SAY("supplies the STB_GNU_UNIQUE object %s", name)
                         : "has DF_1_NODELETE");
    }
    finding->fix =
        "build with -fvisibility=hidden and -fno-gnu-unique, and link without -z nodelete";
}

void word_load_failure(check_analysis *analysis, check_finding *finding)
{
    const check_case *one = finding->cases.items;
    const check_probe *probe = &one->plugin->probe;
    finding->headline = SAY("the process %s while %s is %s", probe->how, pick_plugin(one),
                            probe->unloading ? "unloaded" : "loaded");
    words_row(analysis, finding, "where", "%s %s",
              !probe->library    ? "before any constructor, in the relocation of"
              : probe->unloading ? "in a destructor of"
                                 : "in a constructor of",
              finding->files.items[0]);
    if (probe->said)
        words_row(analysis, finding, "output", "%s", probe->said);
    add_affected(analysis, finding);
    finding->when = "on this machine, with the host's libraries loaded but not initialised; a "
                    "plugin that relies on its host's start-up may do better there";
    finding->fix = SAY("move work that can fail or block out of the %s of %s",
                       probe->unloading ? "destructors" : "constructors", pick_file(one));
}

void word_signal_handler(check_analysis *analysis, check_finding *finding)
{
    const check_case *one = finding->cases.items;
    const string_vec signals = words_pick(analysis, finding, pick_subject);
    finding->headline = SAY("%s leaves a signal handler behind when %s is unloaded", pick_file(one),
                            pick_plugin(one));
    words_row(analysis, finding, "signals", "%s; the handler then points at unmapped code",
              words_list(analysis, &signals, 8));
    add_affected(analysis, finding);
    finding->when = "in every mode, if the signal comes after the host has closed the plugin";
    finding->fix = SAY("restore the old handler in a destructor of %s, or link it with -z nodelete",
                       pick_file(one));
}
