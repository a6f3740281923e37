#include "rules/tls.h"

#include "ldso/static_tls.h"
#include "rules/engine/phrase.h"
#include "rules/evidence/tree.h"

#include <inttypes.h>

extern const rule rule_static_tls;

typedef enum tls_kind {
    TLS_TOO_MUCH,
    TLS_MISALIGNED,
    TLS_ALREADY_DYNAMIC
} tls_kind;

enum {
    TAKES_ROOM = ELF_USE_STATIC_TLS | ELF_USE_SPARE_TLS
};

/* What the plugins ask of ld.so's spare static TLS, in any order of loading. */
typedef struct demand {
    rule_cases required; /* the objects whose TLS must be static */
    rule_cases optional; /* the objects whose TLS is made static if there is room */
    rule_cases borrowed; /* the objects that need another object's TLS to be static */
} demand;

/* A program's start needs no prediction, since it gets all the room that it asks for. */
static bool is_predicted(const process_plugin *plugin)
{
    return process_can_load(plugin) && !plugin->observed && !process_is_start(plugin->load);
}

static unsigned uses_of(const ldso_tls_uses *all, const ldso_file *file)
{
    unsigned uses = 0;
    VEC_EACH(use, all)
        uses |= use->definer->file == file ? use->uses : 0;
    return uses;
}

/* Appends the plugin's demand to `total`. */
static void add_demand(arena *memory, demand *total, process_plugin *plugin)
{
    const ldso_tls_uses all = ldso_tls_uses_of(plugin->load, TAKES_ROOM);
    ldso_scope listed = {0};
    VEC_EACH(use, &all) {
        if (use->definer->resident)
            continue;
        if ((use->uses & ELF_USE_STATIC_TLS) && use->referrer != use->definer)
            VEC_PUSH(memory, &total->borrowed,
                     (rule_case){.plugin = plugin,
                                 .object = use->referrer,
                                 .landed.object = use->definer,
                                 .modes = IN_ONE_NAMESPACE,
                                 .kind = TLS_ALREADY_DYNAMIC});
        if (ldso_scope_has(&listed, use->definer))
            continue;
        VEC_PUSH(memory, &listed, use->definer);
        const bool required = uses_of(&all, use->definer->file) & ELF_USE_STATIC_TLS;
        rule_cases *list = required ? &total->required : &total->optional;
        VEC_PUSH(memory, list, (rule_case){.plugin = plugin, .object = use->definer});
    }
}

static void add_each(rules_pass *pass, rule_case *cases, size_t count, rule_verdict verdict)
{
    for (size_t i = 0; i < count; i++) {
        cases[i].verdict = verdict;
        rules_add_case(pass, &rule_static_tls, "", cases[i]);
    }
}

/* Adds the plugin's demand to `all`, or else an error if the plugin alone does not fit into `room`,
 * which is as much as any host like this one could have. */
static void judge_alone(rules_pass *pass, ldso_tls_room room, demand *all, process_plugin *plugin)
{
    const demand before = *all;
    add_demand(pass->memory, all, plugin);
    const size_t required = all->required.count - before.required.count;
    const ldso_object *unplaced = required ? ldso_tls_place(&room, plugin->load) : NULL;
    if (!unplaced)
        return;
    if (ldso_tls_alignment(unplaced) > room.alignment)
        rules_add_case(pass, &rule_static_tls, "",
                       (rule_case){.plugin = plugin,
                                   .object = unplaced,
                                   .verdict = VERDICT_CERTAIN,
                                   .kind = TLS_MISALIGNED});
    else
        add_each(pass, all->required.items + before.required.count, required, VERDICT_CERTAIN);
    *all = before;
}

/* Sums the TLS of files not yet `counted`. A library is loaded once, however many plugins bring it,
 * unless each has a namespace. */
static uint64_t bytes_of(const rules_pass *pass, const rule_cases *cases, map *counted)
{
    uint64_t total = 0;
    VEC_EACH(the_case, cases)
        if (pass->process->mode == MCALOAD_MODE_NAMESPACE ||
            map_add(pass->memory, counted, &the_case->object->file, sizeof the_case->object->file))
            total += the_case->object->file->elf.tls_size;
    return total;
}

/* Adds warnings if the plugins do not fit together. At worst, the objects for which static TLS is
 * optional come first, and take all that they may. */
static void judge_together(rules_pass *pass, demand *all, uint64_t most_optional)
{
    VEC_KEEP(the_case, &all->optional, the_case->object->file->elf.tls_size <= most_optional);
    map counted = {0};
    const uint64_t spare = ldso_tls_spare(pass->process->world);
    const uint64_t required = bytes_of(pass, &all->required, &counted);
    const uint64_t optional = bytes_of(pass, &all->optional, &counted);
    if (required + (optional < most_optional ? optional : most_optional) <= spare)
        return;
    add_each(pass, all->required.items, all->required.count, VERDICT_USUAL);
    if (required <= spare)
        add_each(pass, all->optional.items, all->optional.count, VERDICT_USUAL);
}

/* Returns the first plugin that brings the file, leaves its TLS dynamic and uses that TLS. */
static process_plugin *find_dynamic_user(const rules_pass *pass, const ldso_file *file)
{
    VEC_EACH(plugin, &pass->process->plugins) {
        if (!is_predicted(*plugin) || !map_get(&(*plugin)->load->by_file, &file, sizeof file))
            continue;
        const ldso_tls_uses all = ldso_tls_uses_of((*plugin)->load, TAKES_ROOM | ELF_USE_TLS);
        const unsigned uses = uses_of(&all, file);
        if ((uses & ELF_USE_TLS) && !(uses & ELF_USE_STATIC_TLS) &&
            (!(uses & ELF_USE_SPARE_TLS) ||
             file->elf.tls_size > ldso_tls_optional(pass->process->world)))
            return *plugin;
    }
    return NULL;
}

/* TLS that any thread has reached through __tls_get_addr can never be given a fixed place. */
static void judge_borrowed(rules_pass *pass, const rule_cases *borrowed)
{
    map first_by_file = {0};
    VEC_EACH(the_case, borrowed) {
        const ldso_file *file = the_case->landed.object->file;
        const rule_case *first = map_get(&first_by_file, &file, sizeof file);
        the_case->sibling = first ? first->sibling : find_dynamic_user(pass, file);
        map_put(pass->memory, &first_by_file, &file, sizeof file, the_case);
        if (the_case->sibling)
            rules_add_by_file(pass, &rule_static_tls, the_case->landed.object, *the_case);
    }
}

/* Adds cases for a real dlopen that found no room, and for the objects that took the room. */
static void detect_failure(rules_pass *pass, process_plugin *plugin)
{
    rule_case the_case = {.plugin = plugin,
                          .object = plugin->seen.lacks_tls,
                          .verdict = VERDICT_CERTAIN,
                          .observed = true};
    if (!the_case.object)
        return;
    rules_add_case(pass, &rule_static_tls, "", the_case);
    VEC_EACH(taker, &plugin->seen.tls_takers) {
        the_case.object = *taker;
        rules_add_case(pass, &rule_static_tls, "", the_case);
    }
}

/* An allocator or a sanitizer works only if the program starts with it, so nothing opens one. */
static bool is_for_start(const rules_pass *pass, const ldso_object *root)
{
    return tree_is_lone_library(pass, root) && elf_lookup_name(&root->file->elf, "malloc");
}

static void detect(rules_pass *pass)
{
    const process *model = pass->process;
    ldso_tls_room room = ldso_tls_room_of(model->host);
    room.size = room.used + ldso_tls_spare(model->world) + LDSO_TLS_SLACK - 1;
    room.alignment = room.alignment > LDSO_TLS_SLACK ? room.alignment : LDSO_TLS_SLACK;
    demand all = {0};
    VEC_EACH(plugin, &model->plugins)
        if (is_predicted(*plugin) && !is_for_start(pass, (*plugin)->load->root))
            judge_alone(pass, room, &all, *plugin);
    judge_together(pass, &all, room.optional);
    if (model->mode != MCALOAD_MODE_NAMESPACE)
        judge_borrowed(pass, &all.borrowed);
}

const char *tls_failure_text(arena *memory, const char *failure)
{
    return text_format(memory,
                       "%s [%s]; it and the libraries loaded before it need more initial-exec TLS "
                       "than glibc sets aside: raise glibc.rtld.optional_static_tls in "
                       "GLIBC_TUNABLES, or compile without -ftls-model=initial-exec",
                       failure, rule_static_tls.name);
}

static const char other_model[] = "build without the initial-exec TLS model "
                                  "(-ftls-model=global-dynamic, and no tls_model attribute)";

/* Returns a setting that makes room for `bytes`. Objects for which static TLS is optional take from
 * what optional_static_tls adds, but not from what nns adds, which however has a limit. */
static const char *tunable_for(rules_pass *pass, uint64_t bytes)
{
    demand all = {0};
    VEC_EACH(plugin, &pass->process->plugins)
        if (is_predicted(*plugin))
            add_demand(pass->memory, &all, *plugin);
    const uint64_t usual = 512, namespaces = (bytes + usual) / LDSO_TLS_PER_NAMESPACE;
    if (all.optional.count && namespaces <= LDSO_TLS_MOST_NAMESPACES)
        return SAY("glibc.rtld.nns=%" PRIu64, namespaces);
    return SAY("glibc.rtld.optional_static_tls=%" PRIu64,
               bytes + usual + bytes_of(pass, &all.optional, &(map){0}));
}

static void explain_too_much(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const bool alone = first->verdict == VERDICT_CERTAIN;
    finding->names = phrase_plugins(pass, finding);
    string_vec sizes = {0};
    map seen = {0};
    uint64_t total = 0;
    VEC_EACH(the_case, &finding->cases) {
        const uint64_t size = the_case->object->file->elf.tls_size;
        const bool is_new =
            map_add(pass->memory, &seen, &the_case->object->file, sizeof the_case->object->file);
        if (pass->process->mode != MCALOAD_MODE_NAMESPACE)
            total += is_new ? size : 0;
        else
            GROUP_EACH(member, the_case->plugins)
                total += size;
        if (is_new)
            VEC_PUSH(pass->memory, &sizes, SAY("%" PRIu64 " in %s", size, pick_file(the_case)));
    }
    finding->headline =
        SAY("%s more static TLS than ld.so keeps spare",
            phrase_agree(pass, finding, "needs", alone ? "each need" : "together need"));
    phrase_add_row(pass, finding, "bytes", "%s; the surplus is %" PRIu64,
                   phrase_list(pass, &sizes, PHRASE_MOST_ROWS),
                   ldso_tls_spare(pass->process->world));
    if (alone && total <= ldso_tls_spare(pass->process->world))
        phrase_add_row(pass, finding, "also",
                       "alignment, and libraries with TLS descriptors, take from it");
    if (!alone)
        finding->when =
            "in every mode, once enough of them are loaded; the last one gets the blame";
    finding->avoid = SAY("GLIBC_TUNABLES=%s (glibc 2.32 or later)", tunable_for(pass, total));
    finding->fix = other_model;
}

static void explain_misaligned(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    finding->headline = SAY("%s static TLS with a stricter alignment than dlopen can give",
                            phrase_agree(pass, finding, "needs", "need"));
    phrase_add_row(pass, finding, "aligned", "to %" PRIu64 " bytes in %s",
                   ldso_tls_alignment(first->object), pick_file(first));
    phrase_add_files(pass, finding);
    phrase_add_affected(pass, finding);
    finding->fix = SAY("align thread-local data to at most %" PRIu32 " bytes, or %s",
                       pass->process->world->arch->tls_alignment, other_model);
}

static void explain_already_dynamic(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    finding->headline = SAY("%s static TLS for %s, which may have got dynamic TLS by then",
                            phrase_agree(pass, finding, "needs", "need"), pick_landed(first));
    phrase_add_files(pass, finding);
    phrase_add_affected(pass, finding);
    finding->when = SAY("if %s is loaded first, and uses that library's thread-local data",
                        first->sibling->name);
    finding->avoid = phrase_preload(pass, first->landed.object->path);
    finding->fix = other_model;
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    if (first->kind == TLS_TOO_MUCH)
        explain_too_much(pass, finding, first);
    else if (first->kind == TLS_MISALIGNED)
        explain_misaligned(pass, finding, first);
    else
        explain_already_dynamic(pass, finding, first);
}

const rule rule_static_tls = {
    .name = "static-tls",
    .summary = "Files need initial-exec thread-local storage that ld.so may be unable to give.",
    .severity = MCALOAD_SEVERITY_WARNING,
    .on_process = detect,
    .on_plugin = detect_failure,
    .explain = explain,
    .spares_siblings = true,
    .job = {.explains_failure = true}};
