#include "rules/duplicate.h"

#include "model/known.h"
#include "model/name_index.h"
#include "model/runtime.h"
#include "rules/engine/phrase.h"
#include "rules/evidence/evidence.h"

#include <stdio.h>

extern const rule rule_duplicate_runtime;

enum {
    FEWEST_FUNCTIONS = 8, /* to stand in for captures, which say more about a smaller clash */
    SAMPLES = 6,
    MOST_CANDIDATES = 8
};

static const char any_harm[] =
    "each has its own state, and what one made means nothing to the other";

typedef struct kinship {
    const known_row *known;
    size_t shared; /* functions that both export */
    bool related;  /* they export much the same interface */
    bool is_reported;
} kinship;

static bool is_own_function(const Elf64_Sym *symbol)
{
    return elf_symbol_is_code(symbol) && elf_symbol_is_offered(symbol) &&
           symbol->st_shndx != SHN_UNDEF && !elf_symbol_is_weak(symbol);
}

static elf_query query_for(const elf_object *elf, const Elf64_Sym *symbol)
{
    const char *name = elf_symbol_name(elf, symbol);
    return (elf_query){name, elf_symbol_version(elf, symbol), elf_name_hash(name), true, true};
}

static elf_query query_for_mark(const known_row *known)
{
    return (elf_query){known->names, NULL, elf_name_hash(known->names), true, true};
}

static size_t count_functions(const elf_object *elf, const elf_object *also_in)
{
    size_t count = 0;
    for (size_t i = elf->hash.first; i < elf->hash.end; i++) {
        if (!is_own_function(&elf->symbols[i]))
            continue;
        const elf_query query = also_in ? query_for(elf, &elf->symbols[i]) : (elf_query){0};
        const Elf64_Sym *other = also_in ? elf_lookup(also_in, &query) : NULL;
        count += !also_in || (other && is_own_function(other));
    }
    return count;
}

static const known_row *known_as(const elf_object *a, const elf_object *b)
{
    const known_row *runtime;
    for (size_t i = 0; (runtime = known_runtime_at(i)); i++)
        if (elf_lookup_name(a, runtime->names) && elf_lookup_name(b, runtime->names))
            return runtime;
    return NULL;
}

/* Plugins have one interface by design. */
static bool is_library(const ldso_object *object)
{
    return (object->loader || object->linked || (object->resident && !object->sibling) ||
            object->file->elf.program) &&
           !runtime_is_c(&object->file->elf) && !runtime_is_sanitizer(&object->file->elf);
}

static kinship find_kinship(const ldso_object *a, const ldso_object *b)
{
    const elf_object *left = &a->file->elf, *right = &b->file->elf;
    if (known_are_relatives(left, right))
        return (kinship){0};
    kinship found = {.known = known_as(left, right)};
    if (!found.known && !(is_library(a) && is_library(b)))
        return found;
    const size_t counts[] = {count_functions(left, NULL), count_functions(right, NULL)};
    const size_t fewer = counts[counts[1] < counts[0]];
    found.shared =
        counts[1] < counts[0] ? count_functions(right, left) : count_functions(left, right);
    found.related = found.known ||
                    (found.shared >= FEWEST_FUNCTIONS
                         ? 2 * found.shared > fewer
                         : found.shared && found.shared == counts[0] && found.shared == counts[1]);
    return found;
}

static kinship *kinship_of(rules_pass *pass, const ldso_object *a, const ldso_object *b)
{
    const bool in_order = a->file->number < b->file->number;
    const ldso_file *const key[] = {in_order ? a->file : b->file, in_order ? b->file : a->file};
    bool fresh;
    kinship *known =
        rules_recall(pass, &rule_duplicate_runtime, key, sizeof key, sizeof *known, &fresh);
    if (fresh)
        *known = find_kinship(a, b);
    return known;
}

bool duplicate_are_related(rules_pass *pass, const ldso_object *a, const ldso_object *b,
                           bool *known)
{
    const kinship *kin = kinship_of(pass, a, b);
    *known = kin && kin->known;
    return kin && kin->related;
}

static void record(rules_pass *pass, rule_case the_case)
{
    const size_t a = the_case.meant.object->file->number, b = the_case.landed.object->file->number;
    char key[48];
    (void)snprintf(key, sizeof key, "%zu %zu", a < b ? a : b, a < b ? b : a);
    the_case.kind = 0;
    rules_add_case(pass, &rule_duplicate_runtime, key, the_case);
}

bool duplicate_takes(rules_pass *pass, rule_case *the_case)
{
    ldso_object *meant = the_case->meant.object, *landed = the_case->landed.object;
    const bool may_be = (is_library(meant) && is_library(landed)) ||
                        known_as(&meant->file->elf, &landed->file->elf);
    kinship *kin = may_be ? kinship_of(pass, meant, landed) : NULL;
    if (!kin || !kin->related)
        return false;
    const bool bites =
        the_case->modes & 1U << pass->process->mode && the_case->verdict != VERDICT_HARMLESS;
    kin->is_reported |= bites;
    if (!kin->known && kin->shared < FEWEST_FUNCTIONS)
        return false;
    if (the_case->verdict == VERDICT_CERTAIN && the_case->kind != EVIDENCE_WIDTH && kin->known &&
        kin->known->kind == KNOWN_INTERFACE)
        the_case->verdict = VERDICT_DOUBTFUL;
    /* The loader needs each capture, to choose a way round it. */
    if (pass->loading)
        return false;
    /* Where the captures do no harm, having both is the only thing left to say. */
    if (bites)
        record(pass, *the_case);
    return true;
}

/* A file with those that bring it. */
typedef struct holding {
    ldso_object *object;
    process_group *plugins; /* NULL for the host's */
} holding;

typedef struct census {
    holding *by_file;
    size_t count;
} census;

static census take_census(const process *model)
{
    census all = {ARENA_ARRAY(model->memory, holding, model->world->files.count),
                  model->world->files.count};
    if (!all.by_file)
        return (census){0};
    VEC_EACH(plugin, &model->plugins)
        for (size_t i = 0; process_can_load(*plugin) && i < (*plugin)->load->added.count; i++) {
            ldso_object *object = (*plugin)->load->added.items[i];
            holding *held = &all.by_file[object->file->number];
            held->object = held->object && held->object->loader ? held->object : object;
            held->plugins = process_group_add(model->memory, held->plugins, *plugin);
        }
    VEC_EACH(object, &model->host->objects)
        if (!all.by_file[(*object)->file->number].object)
            all.by_file[(*object)->file->number].object = *object;
    return all;
}

/* Thin libraries over one dispatcher, as libGL and libOpenGL are, hold nothing twice. */
static bool are_stateless_twins(rules_pass *pass, ldso_object *a, ldso_object *b,
                                const kinship *kin)
{
    const elf_object *elf = &a->file->elf;
    size_t seen = 0;
    for (size_t i = elf->hash.first; i < elf->hash.end; i++) {
        if (!is_own_function(&elf->symbols[i]))
            continue;
        const elf_query query = query_for(elf, &elf->symbols[i]);
        rule_case the_case = {.subject = query.name,
                              .meant = {a, &elf->symbols[i]},
                              .landed = {b, elf_lookup(&b->file->elf, &query)}};
        if (!the_case.landed.symbol || seen++ % (1 + kin->shared / 32))
            continue;
        evidence_weigh(pass, &(ldso_load){.space = pass->process->host}, &the_case);
        if (the_case.verdict != VERDICT_HARMLESS)
            return false;
    }
    return seen > 0;
}

/* A profiler, or a thin front, has the interface of the library behind it on purpose. */
static bool wraps(const process *model, ldso_object *front, const ldso_object *behind)
{
    return process_is_preloaded(model, front) ||
           (is_library(front) && !front->file->elf.program &&
            ldso_closure_has(model->world, front, behind->file));
}

static void record_presence(rules_pass *pass, const holding *a, const holding *b)
{
    if (!b->object || a == b ||
        text_equal(process_identity_of(a->object), process_identity_of(b->object)))
        return;
    kinship *kin = kinship_of(pass, a->object, b->object);
    if (!kin || !kin->related || kin->is_reported || wraps(pass->process, a->object, b->object) ||
        wraps(pass->process, b->object, a->object))
        return;
    kin->is_reported = true;
    const holding *later = a->plugins ? a : b, *earlier = a->plugins ? b : a;
    const bool together =
        later->plugins && ldso_scope_member(&later->plugins->oldest->reach, earlier->object->file);
    if (!kin->known && are_stateless_twins(pass, a->object, b->object, kin))
        return;
    record(pass, (rule_case){.plugin = later->plugins ? later->plugins->oldest : NULL,
                             .plugins = later->plugins,
                             .other = earlier->plugins ? earlier->plugins->oldest : NULL,
                             .others = earlier->plugins,
                             .object = later->object,
                             .meant = {later->object, NULL},
                             .landed = {earlier->object, NULL},
                             .modes = together || !later->plugins ? IN_ANY_MODE : IN_ONE_NAMESPACE,
                             .verdict = VERDICT_DOUBTFUL,
                             .observed = later->plugins && later->plugins->oldest->observed});
}

static void find_known(rules_pass *pass, name_index *index, const census *all)
{
    const known_row *runtime;
    for (size_t i = 0; (runtime = known_runtime_at(i)); i++) {
        const elf_query query = query_for_mark(runtime);
        const process_definers definers = name_index_definers(index, &query, MOST_CANDIDATES);
        for (size_t j = 1; j < definers.count; j++)
            if (all->by_file[definers.items[0].file->number].object)
                record_presence(pass, &all->by_file[definers.items[0].file->number],
                                &all->by_file[definers.items[j].file->number]);
    }
}

/* A library that shares most of its functions with another shares one of a few samples. */
static void find_others(rules_pass *pass, name_index *index, const census *all, const holding *held)
{
    const elf_object *elf = &held->object->file->elf;
    const size_t stride = 1 + (elf->hash.end - elf->hash.first) / SAMPLES;
    for (size_t i = elf->hash.first; i < elf->hash.end;
         i += is_own_function(&elf->symbols[i]) ? stride : 1) {
        if (!is_own_function(&elf->symbols[i]))
            continue;
        const elf_query query = query_for(elf, &elf->symbols[i]);
        process_definer only;
        if (name_index_count(index, &query, &only) < 2)
            continue;
        const process_definers definers = name_index_definers(index, &query, MOST_CANDIDATES);
        VEC_EACH(definer, &definers)
            if (held->plugins || all->by_file[definer->file->number].plugins)
                record_presence(pass, held, &all->by_file[definer->file->number]);
    }
}

/* A load is no occasion to index the whole process, so only the known runtimes are looked for. */
static void detect_when_loading(rules_pass *pass, process_plugin *plugin)
{
    const ldso_load *load = plugin->load;
    const known_row *runtime;
    for (size_t i = 0; pass->loading && !plugin->observed && (runtime = known_runtime_at(i)); i++) {
        const elf_query query = query_for_mark(runtime);
        ldso_object *own = ldso_find(&load->added, &query).object;
        ldso_object *other = own ? ldso_find(&load->space->objects, &query).object : NULL;
        if (other && other->resident && other != own && !wraps(pass->process, own, other) &&
            !known_are_relatives(&own->file->elf, &other->file->elf))
            record(pass, (rule_case){.plugin = plugin,
                                     .object = own,
                                     .meant = {own, NULL},
                                     .landed = {other, NULL},
                                     .modes = IN_ANY_MODE});
    }
}

static const char *tell(const rules_pass *pass, const rule_case *the_case)
{
    const known_row *known =
        known_as(&the_case->meant.object->file->elf, &the_case->landed.object->file->elf);
    return SAY("%s is a second build of %s, beside %s: %s", pick_meant(the_case), known->title,
               pick_landed(the_case), known->reason);
}

static void detect(rules_pass *pass)
{
    if (pass->loading)
        return;
    name_index *index = name_index_of(pass->process);
    const census all = take_census(pass->process);
    if (!index || !all.by_file)
        return;
    find_known(pass, index, &all);
    for (size_t i = 0; i < all.count; i++)
        if (all.by_file[i].object && is_library(all.by_file[i].object))
            find_others(pass, index, &all, &all.by_file[i]);
}

static void add_holder(rules_pass *pass, rule_finding *finding, const ldso_object *object)
{
    const ldso_object *first = object;
    text chain = {.memory = pass->memory};
    for (; first->loader; first = first->loader)
        text_add(&chain, "%s%s", chain.length ? " <- " : "", process_name_of(first->loader));
    const bool hosts = first->resident && !first->sibling;
    phrase_add_row(pass, finding, "files", "%s, %s", phrase_path(pass, object->path),
                   chain.length                ? SAY("brought by %s", text_string(&chain))
                   : hosts                     ? "of the host"
                   : object->file->elf.program ? "the program itself"
                                               : "opened by name");
}

static void word(rules_pass *pass, rule_finding *finding)
{
    const rule_case *the_case = finding->cases.items;
    const ldso_object *meant = the_case->meant.object, *landed = the_case->landed.object;
    const known_row *known = known_as(&meant->file->elf, &landed->file->elf);
    const string_vec users = phrase_pick(pass, finding, pick_file);
    finding->headline = SAY(
        "two builds of %s %s in one process: %s and %s", known ? known->title : "one library",
        finding->observed ? "are" : "would be", process_name_of(landed), process_name_of(meant));
    add_holder(pass, finding, landed);
    add_holder(pass, finding, meant);
    phrase_add_symbols(pass, finding,
                       SAY("%s %s the one that was not meant", phrase_list(pass, &users, 3),
                           users.count == 1 ? "gets" : "get"));
    phrase_add_row(pass, finding, "effect", "%s", known ? known->reason : any_harm);
    finding->chains.count = 0;
    if (!finding->symbols.count)
        finding->when =
            "once both are in use, even under RTLD_LOCAL; harmless if nothing passes between them";
    else if (the_case->other && !(the_case->modes & IN_LOCAL))
        finding->when = SAY("RTLD_GLOBAL, with %s loaded before %s", the_case->other->name,
                            the_case->plugin->name);
    if (!finding->plugins.count || process_is_start(finding->plugins.items[0]->load))
        finding->avoid = SAY("install builds of the files above that use the same %s",
                             known ? known->title : "library");
    const bool is_static = known && (!meant->loader || !landed->loader) && !meant->resident;
    finding->fix =
        is_static ? "link it as a shared library, or hide the static copy (-Wl,--exclude-libs,ALL)"
                  : "build everything against one of the two";
}

const rule rule_duplicate_runtime = {.name = "duplicate-runtime",
                                     .summary = "Two builds of one library are in one process.",
                                     .severity = MCALOAD_SEVERITY_WARNING,
                                     .on_plugin = detect_when_loading,
                                     .on_process = detect,
                                     .word = word,
                                     .about_symbols = true,
                                     .loading = {.line = tell},
                                     .job = {.weight = JOB_FIRST_SUSPECT},
                                     .pins = {.method = PINS_TO_MEANT}};
