/* In a job that failed: libraries that hid another build of themselves. A copy that lacks a symbol
 * is told with that symbol, and one that a RUNPATH leads past by library_path.c. */
#include "rules/engine/phrase.h"
#include "rules/evidence/copies.h"

extern const rule rule_wrong_copy;

enum {
    HIDES, /* LD_LIBRARY_PATH or a preload has put it before another build, or an RPATH before one
              of theirs */
    STUB
};

static void examine(rules_pass *pass, const history_object *item, bool at_end)
{
    const library_origin *origin = copies_of(pass, item);
    if (!origin)
        return;
    const lost_copy *lost = origin->lost.count ? origin->lost.items : NULL;
    const bool by_user =
        origin->arrival == COPY_PRELOADED ||
        (origin->arrival == COPY_SEARCHED && origin->route.kind == LDSO_BY_LIBRARY_PATH);
    const bool is_stub = (lost || by_user) && copies_is_stub(pass, item->object);
    const bool outranks_user =
        lost && origin->arrival == COPY_SEARCHED && lost->route.kind == LDSO_BY_LIBRARY_PATH;
    if (!is_stub && !outranks_user && (!lost || !by_user || lost->route.kind == LDSO_BY_RUNPATH))
        return;
    rule_case the_case = {.object = item->object,
                          .subject = path_name(item->object->path),
                          .landed = {item->object, NULL},
                          .kind = is_stub ? STUB : HIDES,
                          .observed = true,
                          .at_end = is_stub && at_end};
    if (lost)
        the_case.meant.object = rules_new_object(
            pass, ldso_file_open(pass->process->world, lost->path), lost->path, NULL);
    rules_add_case(pass, &rule_wrong_copy,
                   is_stub ? item->object->path : path_directory(pass->memory, item->object->path),
                   the_case);
}

static void detect(rules_pass *pass)
{
    const process_history *history = process_history_of(pass->process);
    for (size_t i = 0; history && !history->succeeded && i < history->objects.count; i++)
        examine(pass, &history->objects.items[i],
                history->objects.items[i].loaded_at >= history->last_load);
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    finding->headline =
        first->kind == STUB
            ? SAY("%s is a stub, which is only for linking", phrase_path(pass, first->object->path))
            : SAY("%s in place of another build",
                  phrase_agree(pass, finding, "was loaded", "were loaded"));
    finding->avoid =
        "install the real library, and keep the stubs' directory out of every search path";
    for (size_t i = 0; i < finding->cases.count && phrase_has_room(pass, finding, "loaded", i, 3);
         i++) {
        const library_origin *origin =
            copies_of(pass, history_find(process_history_of(pass->process), first[i].object));
        if (origin)
            phrase_add_row(pass, finding, "loaded", "%s", copies_describe(pass, origin));
        if (origin && origin->lost.count)
            copies_offer(pass, finding, origin, origin->lost.items, NULL);
    }
    if (first->kind == HIDES)
        phrase_add_row(pass, finding, "settle",
                       "harmless if that is meant; --cure tries the other builds");
    finding->fix =
        first->kind == STUB ? "give the stubs' directory only to the linker, with -L"
        : finding->wrong_copy && finding->wrong_copy->route.kind == LDSO_BY_RPATH
            ? "link with -Wl,--enable-new-dtags, since LD_LIBRARY_PATH outranks a RUNPATH"
            : "link with -Wl,--disable-new-dtags,-rpath,DIR, which outranks LD_LIBRARY_PATH";
}

const rule rule_wrong_copy = {
    .name = "wrong-copy",
    .summary = "In a job that failed, a stub or another build of a library won the search.",
    .severity = MCALOAD_SEVERITY_WARNING,
    .on_process = detect,
    .explain = explain,
    .job = {.weight = JOB_SUSPECT},
    .pins = {.obstacle = "only a run shows whether the other build is better; use --cure"}};
