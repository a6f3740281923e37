#include "rules/tls.h"

#include "ldso/static_tls.h"
#include "rules/engine/phrase.h"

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

/* What the plugins ask of the surplus, whichever comes first. */
typedef struct demand {
    rule_cases required, optional; /* for each plugin, the objects that get room */
    rule_cases borrowed;           /* required by another object than the one that has it */
} demand;

/* What a program starts with gets all the room that it asks for. */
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

static demand demand_of(arena *memory, process_plugin *plugin)
{
    const ldso_tls_uses all = ldso_tls_uses_of(plugin->load, TAKES_ROOM);
    demand own = {0};
    ldso_scope listed = {0};
    VEC_EACH(use, &all) {
        if (use->definer->resident)
            continue;
        if ((use->uses & ELF_USE_STATIC_TLS) && use->referrer != use->definer)
            VEC_PUSH(memory, &own.borrowed,
                     (rule_case){.plugin = plugin,
                                 .object = use->referrer,
                                 .landed.object = use->definer,
                                 .modes = IN_ONE_NAMESPACE,
                                 .kind = TLS_ALREADY_DYNAMIC});
        if (ldso_scope_has(&listed, use->definer))
            continue;
        VEC_PUSH(memory, &listed, use->definer);
        const rule_case the_case = {.plugin = plugin, .object = use->definer, .modes = IN_ANY_MODE};
        const bool required = uses_of(&all, use->definer->file) & ELF_USE_STATIC_TLS;
        rule_cases *list = required ? &own.required : &own.optional;
        VEC_PUSH(memory, list, the_case);
    }
    return own;
}

static void record_all(rules_pass *pass, const rule_cases *cases, rule_verdict verdict)
{
    VEC_EACH(the_case, cases) {
        the_case->verdict = verdict;
        rules_add_case(pass, &rule_static_tls, "", *the_case);
    }
}

/* `room` is as much as any host like this one could have. */
static bool fails_alone(rules_pass *pass, ldso_tls_room room, const demand *own)
{
    process_plugin *plugin = own->required.count ? own->required.items[0].plugin : NULL;
    const ldso_object *homeless = plugin ? ldso_tls_place(&room, plugin->load) : NULL;
    if (homeless && ldso_tls_alignment(homeless) > room.alignment)
        rules_add_case(pass, &rule_static_tls, "",
                       (rule_case){.plugin = plugin,
                                   .object = homeless,
                                   .modes = IN_ANY_MODE,
                                   .verdict = VERDICT_CERTAIN,
                                   .kind = TLS_MISALIGNED});
    else if (homeless)
        record_all(pass, &own->required, VERDICT_CERTAIN);
    return homeless != NULL;
}

/* A library is loaded once, however many plugins bring it, unless each has a namespace. */
static uint64_t bytes_of(const rules_pass *pass, const rule_cases *cases, map *counted)
{
    uint64_t total = 0;
    VEC_EACH(the_case, cases)
        if (pass->process->mode == MCALOAD_MODE_NAMESPACE ||
            map_add(pass->memory, counted, &the_case->object->file, sizeof the_case->object->file))
            total += the_case->object->file->elf.tls_size;
    return total;
}

/* At worst, the objects that could do without come first and take all that they may. */
static void judge_together(rules_pass *pass, const demand *all, uint64_t most_optional)
{
    rule_cases small = {0};
    VEC_EACH(the_case, &all->optional)
        if (the_case->object->file->elf.tls_size <= most_optional)
            VEC_PUSH(pass->memory, &small, *the_case);
    map counted = {0};
    const uint64_t spare = ldso_tls_spare(pass->process->world);
    const uint64_t required = bytes_of(pass, &all->required, &counted);
    const uint64_t optional = bytes_of(pass, &small, &counted);
    if (required + (optional < most_optional ? optional : most_optional) <= spare)
        return;
    record_all(pass, &all->required, VERDICT_USUAL);
    if (required <= spare)
        record_all(pass, &small, VERDICT_USUAL);
}

/* The first plugin that brings the file, leaves its TLS dynamic and has code that uses it. */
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
        the_case->other = first ? first->other : find_dynamic_user(pass, file);
        map_put(pass->memory, &first_by_file, &file, sizeof file, the_case);
        if (the_case->other)
            rules_add_by_file(pass, &rule_static_tls, the_case->landed.object, *the_case);
    }
}

static void append(arena *memory, rule_cases *to, const rule_cases *more)
{
    VEC_EACH(the_case, more)
        VEC_PUSH(memory, to, *the_case);
}

/* A real dlopen found no room. The objects that took it are named too. */
static void detect_failure(rules_pass *pass, process_plugin *plugin)
{
    rule_case the_case = {.plugin = plugin,
                          .object = plugin->seen.lacks_tls,
                          .modes = IN_ANY_MODE,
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

static void detect(rules_pass *pass)
{
    const process *model = pass->process;
    ldso_tls_room room = ldso_tls_room_of(model->host);
    room.size = room.used + ldso_tls_spare(model->world) + LDSO_TLS_SLACK - 1;
    room.alignment = room.alignment > LDSO_TLS_SLACK ? room.alignment : LDSO_TLS_SLACK;
    demand all = {0};
    VEC_EACH(plugin, &model->plugins) {
        const demand own = is_predicted(*plugin) ? demand_of(pass->memory, *plugin) : (demand){0};
        if (fails_alone(pass, room, &own))
            continue;
        append(pass->memory, &all.required, &own.required);
        append(pass->memory, &all.optional, &own.optional);
        append(pass->memory, &all.borrowed, &own.borrowed);
    }
    judge_together(pass, &all, room.optional);
    if (model->mode != MCALOAD_MODE_NAMESPACE)
        judge_borrowed(pass, &all.borrowed);
}

const char *tls_tell_failure(arena *memory, const char *failure)
{
    return text_format(memory,
                       "%s [%s]; it and the libraries loaded before it need more initial-exec TLS "
                       "than glibc sets aside: raise glibc.rtld.optional_static_tls in "
                       "GLIBC_TUNABLES, or compile without -ftls-model=initial-exec",
                       failure, rule_static_tls.name);
}

static const char other_model[] = "build without the initial-exec TLS model "
                                  "(-ftls-model=global-dynamic, and no tls_model attribute)";

/* Objects that could do without take from whatever optional_static_tls adds, but not from what nns
 * adds, which has a limit. */
static const char *tunable_for(rules_pass *pass, uint64_t bytes)
{
    rule_cases optional = {0};
    VEC_EACH(plugin, &pass->process->plugins) {
        const demand own = is_predicted(*plugin) ? demand_of(pass->memory, *plugin) : (demand){0};
        append(pass->memory, &optional, &own.optional);
    }
    const uint64_t usual = 512, namespaces = (bytes + usual) / LDSO_TLS_PER_NAMESPACE;
    if (optional.count && namespaces <= LDSO_TLS_MOST_NAMESPACES)
        return SAY("glibc.rtld.nns=%" PRIu64, namespaces);
    return SAY("glibc.rtld.optional_static_tls=%" PRIu64,
               bytes + usual + bytes_of(pass, &optional, &(map){0}));
}

static void word_too_much(rules_pass *pass, rule_finding *finding)
{
    const bool alone = finding->cases.items->verdict == VERDICT_CERTAIN;
    const string_vec plugins = phrase_plugins(pass, finding);
    string_vec sizes = {0};
    map seen = {0};
    uint64_t total = 0;
    VEC_EACH(the_case, &finding->cases) {
        const uint64_t size = the_case->object->file->elf.tls_size;
        const bool first =
            map_add(pass->memory, &seen, &the_case->object->file, sizeof the_case->object->file);
        if (pass->process->mode != MCALOAD_MODE_NAMESPACE)
            total += first ? size : 0;
        else
            GROUP_EACH(member, the_case->plugins)
                total += size;
        if (first)
            VEC_PUSH(pass->memory, &sizes, SAY("%" PRIu64 " in %s", size, pick_file(the_case)));
    }
    finding->headline =
        SAY("%s more static TLS than ld.so keeps spare",
            phrase_agree(pass, &plugins, "needs", alone ? "each need" : "together need"));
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

static void word_misaligned(rules_pass *pass, rule_finding *finding)
{
    const ldso_object *first = finding->cases.items->object;
    const string_vec files = phrase_pick(pass, finding, pick_file);
    finding->headline = SAY("%s static TLS with a stricter alignment than dlopen can give",
                            phrase_agree(pass, &files, "needs", "need"));
    phrase_add_row(pass, finding, "aligned", "to %" PRIu64 " bytes in %s",
                   ldso_tls_alignment(first), path_name(first->path));
    phrase_add_files(pass, finding, &files);
    phrase_add_affected(pass, finding);
    finding->fix = SAY("align thread-local data to at most %" PRIu32 " bytes, or %s",
                       pass->process->world->arch->tls_alignment, other_model);
}

static void word_already_dynamic(rules_pass *pass, rule_finding *finding)
{
    const rule_case *the_case = finding->cases.items;
    const string_vec files = phrase_pick(pass, finding, pick_file);
    finding->headline = SAY("%s static TLS for %s, which may have got dynamic TLS by then",
                            phrase_agree(pass, &files, "needs", "need"), pick_landed(the_case));
    phrase_add_files(pass, finding, &files);
    phrase_add_affected(pass, finding);
    finding->when = SAY("if %s is loaded first, and uses that library's thread-local data",
                        the_case->other->name);
    finding->avoid = SAY("LD_PRELOAD=%s", phrase_path(pass, the_case->landed.object->path));
    finding->fix = other_model;
}

static void word_static_tls(rules_pass *pass, rule_finding *finding)
{
    static void (*const by_kind[])(rules_pass *,
                                   rule_finding *) = {[TLS_TOO_MUCH] = word_too_much,
                                                      [TLS_MISALIGNED] = word_misaligned,
                                                      [TLS_ALREADY_DYNAMIC] = word_already_dynamic};
    by_kind[finding->cases.items->kind](pass, finding);
}

const rule rule_static_tls = {
    .name = "static-tls",
    .summary = "Files need more initial-exec thread-local storage than ld.so keeps spare.",
    .severity = MCALOAD_SEVERITY_WARNING,
    .on_process = detect,
    .on_plugin = detect_failure,
    .word = word_static_tls,
    .spares_siblings = true,
    .job = {.explains_failure = true}};
