#include "rules/duplicate.h"

#include "model/name_index.h"
#include "rules/engine/phrase.h"
#include "rules/evidence/interposition.h"
#include "rules/evidence/overlap.h"
#include "rules/evidence/tree.h"

extern const rule rule_duplicate_runtime;

enum {
    SAMPLES = 6,        /* of a library's functions, looked up to find its other builds */
    MOST_CANDIDATES = 8 /* definers of each sample */
};

bool duplicate_are_related(rules_pass *pass, const ldso_object *a, const ldso_object *b,
                           bool *known)
{
    const overlap common = overlap_of(pass, a, b);
    *known = common.known != NULL;
    return common.kind != OVERLAP_LITTLE;
}

/* Returns true the first time that it is called for the two files, in either order. */
static bool is_first_report(rules_pass *pass, const ldso_object *a, const ldso_object *b)
{
    const size_t x = a->file->number, y = b->file->number, key[] = {x < y ? x : y, x < y ? y : x};
    return rules_first_time(pass, &rule_duplicate_runtime, key, sizeof key);
}

/* Adds the case to the one finding of its two files, whatever its evidence. */
static void add_pair(rules_pass *pass, rule_case the_case)
{
    const size_t a = the_case.meant.object->file->number, b = the_case.landed.object->file->number;
    the_case.kind = 0;
    rules_add_case(pass, &rule_duplicate_runtime, SAY("%zu %zu", a < b ? a : b, a < b ? b : a),
                   the_case);
}

bool duplicate_takes(rules_pass *pass, rule_case *the_case)
{
    ldso_object *meant = the_case->meant.object, *landed = the_case->landed.object;
    const overlap common = overlap_of(pass, meant, landed);
    if (common.kind == OVERLAP_LITTLE)
        return false;
    const bool harms = rule_case_in_mode(pass, the_case) && the_case->verdict != VERDICT_HARMLESS;
    if (harms)
        is_first_report(pass, meant, landed);
    /* The captures say more about a smaller clash, and about a bundled copy. */
    if (common.kind == OVERLAP_BUNDLE || (!common.known && common.shared < OVERLAP_MANY))
        return false;
    if (the_case->verdict == VERDICT_CERTAIN && the_case->kind != EVIDENCE_WIDTH && common.known &&
        common.known->kind == KNOWN_INTERFACE)
        the_case->verdict = VERDICT_DOUBTFUL;
    /* The loader needs each capture, to choose a way round it. */
    if (pass->loading)
        return false;
    /* Where the captures do no harm, having both is the only thing left to say. */
    if (harms)
        add_pair(pass, *the_case);
    return true;
}

/* A file of the process, and the plugins that bring it. */
typedef struct loaded_file {
    ldso_object *object;    /* NULL if nothing loads the file */
    process_group *plugins; /* NULL for the host's */
} loaded_file;

/* Returns an array that is indexed by file number; NULL if memory ran out. */
static loaded_file *list_files(const process *model)
{
    loaded_file *files = ARENA_ARRAY(model->memory, loaded_file, model->world->files.count);
    if (!files)
        return NULL;
    VEC_EACH(plugin, &model->plugins)
        for (size_t i = 0; process_can_load(*plugin) && i < (*plugin)->load->added.count; i++) {
            ldso_object *object = (*plugin)->load->added.items[i];
            loaded_file *file = &files[object->file->number];
            file->object = file->object && file->object->loader ? file->object : object;
            file->plugins = process_group_add(model->memory, file->plugins, *plugin);
        }
    VEC_EACH(object, &model->host->objects)
        if (!files[(*object)->file->number].object)
            files[(*object)->file->number].object = *object;
    return files;
}

/* Whether a sample of the shared functions is all harmless. Thin libraries over one dispatcher hold
 * no state twice. */
static bool are_stateless_twins(rules_pass *pass, ldso_object *a, ldso_object *b, size_t shared)
{
    const elf_object *elf = &a->file->elf;
    size_t seen = 0;
    for (size_t i = elf->hash.first; i < elf->hash.end; i++) {
        if (!overlap_counts(&elf->symbols[i]))
            continue;
        const elf_query query = overlap_query(elf, &elf->symbols[i]);
        rule_case the_case = {.subject = query.name,
                              .meant = {a, &elf->symbols[i]},
                              .landed = {b, elf_lookup(&b->file->elf, &query)}};
        if (!the_case.landed.symbol || seen++ % (1 + shared / 32))
            continue;
        evidence_weigh(pass, &(ldso_load){.space = pass->process->host}, &the_case);
        if (the_case.verdict != VERDICT_HARMLESS)
            return false;
    }
    return seen > 0;
}

static bool links(const ldso_object *user, const ldso_object *library)
{
    VEC_EACH(edge, &user->needs)
        if (edge->object && edge->object->file == library->file)
            return true;
    return false;
}

/* Looks in the plugin's tree for a file that links both libraries, and calls a function in which
 * they differ. It gets the first one's, whichever it means. Sets the case's `user` and `remark`. */
static bool find_user_of_both(rules_pass *pass, rule_case *the_case)
{
    ldso_object *a = the_case->meant.object, *b = the_case->landed.object;
    VEC_EACH(user, &the_case->plugin->load->added) {
        if (!links(*user, a) || !links(*user, b))
            continue;
        VEC_EACH(reference, &(*user)->file->references) {
            rule_case call = {.subject = reference->query.name,
                              .meant = ldso_find_in(a, &reference->query),
                              .landed = ldso_find_in(b, &reference->query)};
            if (!call.meant.object || !call.landed.object || !overlap_counts(call.meant.symbol) ||
                !overlap_counts(call.landed.symbol) || evidence_weigh_name(pass->process, &call) ||
                !evidence_shows_difference(pass, call.subject, call.meant, call.landed))
                continue;
            the_case->user = *user;
            the_case->remark = call.subject;
            return true;
        }
    }
    return false;
}

/* Whether `front` is a profiler or wrapper, which has the interface of `behind` on purpose. */
static bool wraps(const process *model, ldso_object *front, const ldso_object *behind)
{
    return process_is_preloaded(model, front) ||
           (overlap_is_library(front) && !front->file->elf.program &&
            ldso_closure_has(model->world, front, behind->file));
}

/* Adds a case if the two files are builds of one library, and no capture has shown that. */
static void add_if_duplicate(rules_pass *pass, const loaded_file *a, const loaded_file *b)
{
    if (!a->object || !b->object || a == b ||
        text_equal(process_identity_of(a->object), process_identity_of(b->object)))
        return;
    const overlap common = overlap_of(pass, a->object, b->object);
    if (common.kind == OVERLAP_LITTLE || wraps(pass->process, a->object, b->object) ||
        wraps(pass->process, b->object, a->object) || !is_first_report(pass, a->object, b->object))
        return;
    const loaded_file *later = a->plugins ? a : b, *earlier = a->plugins ? b : a;
    process_plugin *plugin = later->plugins ? later->plugins->oldest : NULL;
    const bool together = !plugin || ldso_scope_member(&plugin->reach, earlier->object->file);
    rule_case the_case = {.plugin = plugin,
                          .plugins = later->plugins,
                          .sibling = earlier->plugins ? earlier->plugins->oldest : NULL,
                          .siblings = earlier->plugins,
                          .object = later->object,
                          .meant = {later->object, NULL},
                          .landed = {earlier->object, NULL},
                          .modes = together ? IN_ANY_MODE : IN_ONE_NAMESPACE,
                          .verdict = VERDICT_DOUBTFUL,
                          .observed = plugin && plugin->observed};
    if (!common.known && !(plugin && together && find_user_of_both(pass, &the_case))) {
        /* Most libraries can be there twice. The components of one host work on the same data. */
        if (common.kind == OVERLAP_BUNDLE)
            return;
        if (!the_case.observed && !tree_is_component(pass, plugin))
            the_case.verdict = VERDICT_HARMLESS;
        else if (are_stateless_twins(pass, a->object, b->object, common.shared))
            return;
    }
    add_pair(pass, the_case);
}

static void find_known_runtimes(rules_pass *pass, name_index *index, const loaded_file *files)
{
    const known_row *runtime;
    for (size_t i = 0; (runtime = known_runtime_at(i)); i++) {
        const elf_query query = elf_query_by_name(runtime->names);
        const name_definer_list definers = name_index_definers(index, &query, MOST_CANDIDATES);
        for (size_t j = 1; j < definers.count; j++)
            add_if_duplicate(pass, &files[definers.items[0].file->number],
                             &files[definers.items[j].file->number]);
    }
}

/* Finds the other builds of a library. One that shares most of its functions shares one of a few
 * samples. */
static void find_other_builds(rules_pass *pass, name_index *index, const loaded_file *files,
                              const loaded_file *library)
{
    const elf_object *elf = &library->object->file->elf;
    const size_t stride = 1 + (elf->hash.end - elf->hash.first) / SAMPLES;
    for (size_t i = elf->hash.first; i < elf->hash.end;
         i += overlap_counts(&elf->symbols[i]) ? stride : 1) {
        if (!overlap_counts(&elf->symbols[i]))
            continue;
        const elf_query query = overlap_query(elf, &elf->symbols[i]);
        name_definer only;
        if (name_index_count(index, &query, &only) < 2)
            continue;
        const name_definer_list definers = name_index_definers(index, &query, MOST_CANDIDATES);
        VEC_EACH(definer, &definers)
            if (library->plugins || files[definer->file->number].plugins)
                add_if_duplicate(pass, library, &files[definer->file->number]);
    }
}

/* Indexing the whole process would slow a load, so only the known runtimes are looked for. */
static void detect_when_loading(rules_pass *pass, process_plugin *plugin)
{
    const ldso_load *load = plugin->load;
    const known_row *runtime;
    for (size_t i = 0; pass->loading && !plugin->observed && (runtime = known_runtime_at(i)); i++) {
        const elf_query query = elf_query_by_name(runtime->names);
        ldso_object *own = ldso_find(&load->added, &query).object;
        ldso_object *other = own ? ldso_find(&load->space->objects, &query).object : NULL;
        if (other && other->resident && other != own && !wraps(pass->process, own, other) &&
            !known_are_relatives(&own->file->elf, &other->file->elf))
            add_pair(pass, (rule_case){.plugin = plugin,
                                       .object = own,
                                       .meant = {own, NULL},
                                       .landed = {other, NULL}});
    }
}

static const char *case_line(const rules_pass *pass, const rule_case *the_case)
{
    const known_row *known =
        known_runtime_of(&the_case->meant.object->file->elf, &the_case->landed.object->file->elf);
    return SAY("%s is a second build of %s, beside %s: %s", pick_meant(the_case), known->title,
               pick_landed(the_case), known->reason);
}

static void detect(rules_pass *pass)
{
    if (pass->loading)
        return;
    name_index *index = name_index_of(pass->process);
    const size_t count = pass->process->world->files.count;
    const loaded_file *files = list_files(pass->process);
    if (!index || !files)
        return;
    find_known_runtimes(pass, index, files);
    for (size_t i = 0; i < count; i++)
        if (files[i].object && overlap_is_library(files[i].object))
            find_other_builds(pass, index, files, &files[i]);
}

/* Adds a row that says how the object came into the process. */
static void add_origin_row(rules_pass *pass, rule_finding *finding, const ldso_object *object)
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

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const ldso_object *meant = first->meant.object, *landed = first->landed.object;
    const overlap common = overlap_of(pass, meant, landed);
    const known_row *known = common.known;
    finding->headline =
        common.kind == OVERLAP_BUNDLE
            ? overlap_describe(pass, meant, landed)
            : SAY("two builds of %s %s in one process: %s and %s",
                  known ? known->title : "one library", finding->observed ? "are" : "would be",
                  process_name_of(landed), process_name_of(meant));
    add_origin_row(pass, finding, landed);
    add_origin_row(pass, finding, meant);
    phrase_add_symbols(pass, finding,
                       SAY("%s %s the one that was not meant",
                           phrase_list(pass, &finding->names, 3),
                           finding->names.count == 1 ? "gets" : "get"));
    const bool by_width =
        known && known_widths_differ(&meant->file->elf, &landed->file->elf, known->names);
    if (first->user)
        phrase_add_row(pass, finding, "effect",
                       "%s links both and calls %s, in which they differ; it only gets the first's",
                       process_name_of(first->user), phrase_symbol(pass, first->remark));
    else if (by_width)
        phrase_add_row(
            pass, finding, "effect", "only %s takes 64-bit integers: %s",
            process_name_of(known_lists(KNOWN_WIDE, meant->file->elf.soname) ? meant : landed),
            known_first(KNOWN_WIDE)->reason);
    else
        phrase_add_row(
            pass, finding, "effect", "%s",
            known ? known->reason
                  : "each has its own state, and what one made means nothing to the other");
    finding->chains.count = 0;
    if (first->user)
        finding->when = "in every mode and order; harmless if the first is meant for every call";
    else if (!finding->symbols.count)
        finding->when =
            "once both are in use, even under RTLD_LOCAL; harmless if nothing passes between them";
    else if (first->sibling && !(first->modes & IN_LOCAL))
        finding->when =
            SAY("RTLD_GLOBAL, with %s loaded before %s", first->sibling->name, first->plugin->name);
    if (!finding->plugins.count || process_is_start(finding->plugins.items[0]->load))
        finding->avoid = SAY("install builds of the files above that use the same %s",
                             known ? known->title : "library");
    const bool is_static = known && (!meant->loader || !landed->loader) && !meant->resident;
    finding->fix =
        is_static ? "link it as a shared library, or hide the static copy (-Wl,--exclude-libs,ALL)"
        : first->user ? SAY("link %s with only one of the two", process_name_of(first->user))
                      : "build everything against one of the two";
}

const rule rule_duplicate_runtime = {.name = "duplicate-runtime",
                                     .summary = "Two builds of one library are in one process.",
                                     .severity = MCALOAD_SEVERITY_WARNING,
                                     .on_plugin = detect_when_loading,
                                     .on_process = detect,
                                     .explain = explain,
                                     .about_symbols = true,
                                     .loading = {.line = case_line},
                                     .job = {.weight = JOB_FIRST_SUSPECT},
                                     .pins = {.method = PINS_TO_MEANT}};
