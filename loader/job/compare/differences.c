#include "job/compare/differences.h"

#include "base/spelling.h"
#include "base/words.h"
#include "job/compare/bindings.h"
#include "model/known.h"

/* What a difference weighs. A planted file is rare and an upgrade is wide, so few files outweigh
 * many. */
enum {
    WEIGHT_FIRST_ERROR = 200, /* these three are added for a finding that only side 0 has */
    WEIGHT_ERROR = 100,
    WEIGHT_WARNING = 8,
    WEIGHT_BLAMED = 30, /* puts the library that lacks something ahead of the file that needs it */
    WEIGHT_OVERRIDE = 70,    /* a variable puts a copy ahead of another */
    WEIGHT_HIDDEN_COPY = 55, /* which hides the very build that the other side loads */
    WEIGHT_COPY = 50,
    WEIGHT_MISSING = 48,
    WEIGHT_CAPTURE = 45, /* among files that are the same on both sides */
    WEIGHT_CHOSEN = 42,  /* a file that only one side has, because of a preload or a list */
    WEIGHT_BUILD = 40,
    WEIGHT_FAILED = 35,
    WEIGHT_EXTRA = 30,
    WEIGHT_MODE = 28,
    WEIGHT_LACKING = 25,
    WEIGHT_REBINDING = 22, /* which follows from another build */
    WEIGHT_SETTING = 20,
    WEIGHT_WEAK_NAME = 15,
    WEIGHT_PROGRAM = 10,
    WEIGHT_UNFINISHED = 5,
    WEIGHT_ORDER = 0,
    WEIGHT_OF_MANY = -15,
    MANY_FILES = 8,
    MOST_SYMBOLS = 64 /* of the first error, whose server is looked for */
};

typedef struct finder {
    arena *memory;
    const record *records[2];
    map tied_files, tied_symbols; /* the first finding of side 0 alone that has each name */
    map tied_causes;  /* the same by headline, which a failed load may have as its cause */
    map blamed_files; /* those of the files that its evidence is about */
    const report_finding *first_error;
    string_vec codes; /* of its symbols */
    map groups, items, counted;
    differences found;
} finder;

static void tie(finder *search, map *names, const char *name, const report_finding *finding)
{
    if (!map_get_string(names, name))
        map_put_string(search->memory, names, name, (void *)(uintptr_t)finding);
}

/* A finding's files are those that suffer. Its evidence gives the path of a library that lacks
 * something. */
static void tie_files(finder *search, const report_finding *finding)
{
    VEC_EACH(path, &finding->files)
        tie(search, &search->tied_files, path_name(*path), finding);
    VEC_EACH(row, &finding->evidence) {
        const string_vec words = words_split(search->memory, row->text, " ,:;()");
        VEC_EACH(word, &words)
            if (strchr(*word, '/')) {
                tie(search, &search->tied_files, path_name(*word), finding);
                tie(search, &search->blamed_files, path_name(*word), finding);
            }
    }
}

static void find_ties(finder *search)
{
    map shared = {0};
    VEC_EACH(finding, &search->records[1]->shown.findings)
        tie(search, &shared, record_finding_key(search->memory, finding), finding);
    VEC_EACH(finding, &search->records[0]->shown.findings) {
        const report_finding *other =
            map_get_string(&shared, record_finding_key(search->memory, finding));
        if (finding->severity == MCALOAD_SEVERITY_NOTE ||
            (other && other->severity >= finding->severity))
            continue;
        if (!search->first_error && finding->severity == MCALOAD_SEVERITY_ERROR)
            search->first_error = finding;
        tie_files(search, finding);
        tie(search, &search->tied_causes, finding->headline, finding);
        VEC_EACH(symbol, &finding->symbols)
            tie(search, &search->tied_symbols, symbol->name, finding);
    }
    for (size_t i = 0;
         search->first_error && i < search->first_error->symbols.count && i < MOST_SYMBOLS; i++)
        VEC_PUSH(search->memory, &search->codes,
                 record_name_code(search->memory, search->first_error->symbols.items[i].name));
}

static const report_finding *tie_of(const finder *search, const record_file *file)
{
    return file ? map_get_string(&search->tied_files, path_name(file->path)) : NULL;
}

/* Returns a symbol of the first error that a file of side 1 serves, or NULL. */
static const char *find_served(const finder *search, const record_file *file)
{
    for (size_t i = 0; i < search->codes.count; i++)
        if (record_serves(file, search->codes.items[i]))
            return search->first_error->symbols.items[i].name;
    return NULL;
}

/* Returns the package that holds the file, where its path shows one, or else its directory. */
static const char *place_of(arena *memory, const char *path)
{
    static const char *const marks[] = {"/site-packages/", "/dist-packages/", "/node_modules/"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const char *mark = strstr(path, marks[i]);
        const char *end = mark ? strchr(mark + strlen(marks[i]), '/') : NULL;
        if (end)
            return text_slice(memory, path, (size_t)(end - path));
    }
    return path_directory(memory, path);
}

static const char *path_of(const record_file *file)
{
    return file ? file->path : "";
}

/* Adds the item to the difference that is like `model` and has that `likeness`, unless another
 * process had the item. */
static void add(finder *search, difference model, const char *likeness, difference_item item)
{
    arena *memory = search->memory;
    const char *key =
        text_format(memory, "%d %zu %p\n%s\n%s", model.kind, model.side, (const void *)model.tie,
                    model.place ? model.place : "", likeness);
    if (!map_add_string(memory, &search->items,
                        TEXT_CONCAT(memory, key, "\n", path_of(item.files[0]), "\n",
                                    path_of(item.files[1]), "\n", path_of(item.user), "\n",
                                    item.name ? item.name : "")))
        return;
    bool fresh;
    difference *group =
        map_obtain(memory, &search->groups, key, strlen(key), sizeof *group, &fresh);
    if (fresh) {
        *group = model;
        group->number = search->found.list.count;
        if (!VEC_PUSH(memory, &search->found.list, group))
            return;
    }
    if (group && VEC_PUSH(memory, &group->items, item))
        group->weight = model.weight > group->weight ? model.weight : group->weight;
}

const record_copy *differences_hidden(const difference_item *item, size_t side)
{
    VEC_EACH(copy, &item->files[side]->lost)
        if (copy->build && text_equal(copy->build, item->files[!side]->build))
            return copy;
    return NULL;
}

string_vec differences_choosers(arena *memory, const difference_item *item)
{
    string_vec names = {0};
    for (size_t side = 0; side < 2; side++)
        VEC_EACH(variable, &item->pair->sides[side].process->settings) {
            const record_setting *other =
                record_find_setting(item->pair->sides[!side].process, variable->name);
            if (other && (side || text_equal(other->value, variable->value)))
                continue;
            const char *framework =
                TEXT_CONCAT(memory, "mca_", name_without_prefix(variable->name), "_");
            bool chose = false;
            for (size_t i = 0; i < 2; i++)
                chose |= item->files[i] && (text_equal(item->files[i]->found, variable->name) ||
                                            strstr(path_name(item->files[i]->path), framework));
            if (chose)
                VEC_PUSH(memory, &names, variable->name);
        }
    return names;
}

/* Returns the step of the search, whoever's it is. The cache stands for the system's directories.
 */
static const char *step_of(arena *memory, const record_file *file)
{
    const char *step = !file->found                        ? ""
                       : text_equal(file->found, "system") ? "ld.so.cache"
                                                           : file->found;
    return text_slice(memory, step, strcspn(step, " "));
}

static bool is_other_copy(arena *memory, const difference_item *item)
{
    const record_file *first = item->files[0], *second = item->files[1];
    const char *step = step_of(memory, first), *other_step = step_of(memory, second);
    if (differences_hidden(item, 0) || differences_hidden(item, 1) ||
        (*step && *other_step && !text_equal(step, other_step)))
        return true;
    if (first->asker == RECORD_NONE ||
        match_same_place(memory, item->pair, path_directory(memory, first->path),
                         path_directory(memory, second->path)))
        return false;
    /* It lies elsewhere, and not merely because the file that asks for it is installed elsewhere.
     */
    const long asker = item->pair->sides[0].partners[first->asker];
    return text_starts(step, "LD_") || (asker != second->asker && text_starts(step, "R")) ||
           (asker != RECORD_NONE &&
            text_equal(item->pair->sides[0].process->files.items[first->asker].path,
                       item->pair->sides[1].process->files.items[asker].path) &&
            text_equal(first->found, RECORD_BY_PATH));
}

static void add_other_build(finder *search, difference_item item)
{
    arena *memory = search->memory;
    const record_file *file = item.files[0];
    const bool is_copy = is_other_copy(memory, &item);
    const char *step = is_copy ? step_of(memory, file) : "";
    item.name = find_served(search, item.files[1]);
    const report_finding *finding = item.name ? search->first_error : tie_of(search, file);
    const bool is_blamed =
        item.name || (finding && finding->severity == MCALOAD_SEVERITY_ERROR &&
                      map_get_string(&search->blamed_files, path_name(file->path)));
    const int weight = file->lost.count && text_starts(step, "LD_") ? WEIGHT_OVERRIDE
                       : differences_hidden(&item, 0)               ? WEIGHT_HIDDEN_COPY
                       : is_copy                                    ? WEIGHT_COPY
                                                                    : WEIGHT_BUILD;
    add(search,
        (difference){.kind = is_copy ? DIFFERENCE_COPY : DIFFERENCE_BUILD,
                     .place = place_of(memory, file->path),
                     .tie = finding,
                     .weight = weight + (is_blamed ? WEIGHT_BLAMED : 0)},
        TEXT_CONCAT(memory, step, is_blamed ? " blamed" : ""), item);
}

static bool is_certain(record_mode mode)
{
    return mode != RECORD_UNKNOWN && mode != RECORD_FAILED;
}

static void compare_files(finder *search, const difference_item *item)
{
    arena *memory = search->memory;
    const record_file *first = item->files[0], *second = item->files[1];
    if (!match_same_build(first, second)) {
        add_other_build(search, *item);
    } else if (map_add_string(memory, &search->counted, first->path)) {
        search->found.same++;
        search->found.moved += !text_equal(first->path, second->path);
    }
    if (first->opened && second->opened && is_certain(first->mode) && is_certain(second->mode) &&
        (first->mode != second->mode || first->deepbind != second->deepbind))
        add(search,
            (difference){
                .kind = DIFFERENCE_MODE, .weight = WEIGHT_MODE, .tie = tie_of(search, first)},
            text_format(memory, "%d %d %d %d", first->mode, first->deepbind, second->mode,
                        second->deepbind),
            *item);
}

/* Whether a process that failed loaded the file only to say so. libc opens its unwinder for a
 * backtrace. */
static bool is_aftermath(const match_side *own, const record_file *file)
{
    const char *name = path_name(file->path);
    return !own->is_finished &&
           (known_lists(KNOWN_REPORTER, name) ||
            (text_starts(name, "libgcc_s.") && file->asker != RECORD_NONE &&
             text_starts(path_name(own->process->files.items[file->asker].path), "libc.so")));
}

static void add_unpaired(finder *search, const match *pair, size_t side, long index,
                         const map *missed)
{
    arena *memory = search->memory;
    const match_side *own = &pair->sides[side];
    const record_file *file = &own->process->files.items[index];
    if (file->mode == RECORD_FAILED || is_aftermath(own, file) ||
        map_get_string(missed, match_stem(memory, file->path)))
        return;
    difference_item item = {.pair = pair, .name = side ? find_served(search, file) : NULL};
    item.files[side] = file;
    if (!item.name && !pair->sides[!side].is_finished && index > own->last_shared) {
        add(search,
            (difference){.kind = DIFFERENCE_UNFINISHED, .side = side, .weight = WEIGHT_UNFINISHED},
            "", item);
        return;
    }
    /* LD_LIBRARY_PATH says where a file is, and not that it is wanted. */
    const bool is_chosen =
        !text_equal(file->found, "LD_LIBRARY_PATH") && differences_choosers(memory, &item).count;
    add(search,
        (difference){.kind = DIFFERENCE_ONLY,
                     .side = side,
                     .place = place_of(memory, file->path),
                     .tie = item.name ? search->first_error : tie_of(search, file),
                     .weight = is_chosen ? WEIGHT_CHOSEN
                               : side    ? WEIGHT_LACKING
                                         : WEIGHT_EXTRA},
        is_chosen ? "chosen" : "", item);
}

static const report_finding *tie_of_failure(const finder *search, const record_process *own,
                                            const record_failure *failure)
{
    const report_finding *finding =
        failure->cause ? map_get_string(&search->tied_causes, failure->cause) : NULL;
    finding = finding ? finding : map_get_string(&search->tied_files, path_name(failure->name));
    if (!finding && failure->missing)
        finding = map_get_string(&search->tied_files, path_name(failure->missing));
    return finding || failure->asker == RECORD_NONE
               ? finding
               : tie_of(search, &own->files.items[failure->asker]);
}

/* Adds the side's failed loads of what the other side did load. Returns the stems of those files.
 */
static map compare_failures(finder *search, const match *pair, size_t side)
{
    arena *memory = search->memory;
    const record_process *own = pair->sides[side].process, *other = pair->sides[!side].process;
    map loaded = {0}, failed = {0}, missed = {0};
    for (size_t i = 0; own->failures.count && i < other->files.count; i++)
        if (other->files.items[i].mode != RECORD_FAILED)
            map_put_string(memory, &loaded, match_stem(memory, other->files.items[i].path),
                           &other->files.items[i]);
    VEC_EACH(failure, &other->failures)
        map_add_string(memory, &failed, match_stem(memory, failure->name));
    VEC_EACH(file, &own->files)
        if (own->failures.count && file->mode != RECORD_FAILED)
            map_add_string(memory, &failed, match_stem(memory, file->path));
    VEC_EACH(failure, &own->failures) {
        const char *stem = match_stem(memory, failure->name),
                   *missing = failure->missing ? match_stem(memory, failure->missing) : stem;
        const record_file *lacked = map_get_string(&loaded, missing),
                          *root = map_get_string(&loaded, stem);
        if (!root || map_get_string(&failed, stem))
            continue;
        map_add_string(memory, &missed, stem);
        map_add_string(memory, &missed, missing);
        difference_item item = {.pair = pair, .name = path_name(failure->name), .failure = failure};
        item.files[!side] = lacked ? lacked : root;
        add(search,
            (difference){.kind = DIFFERENCE_FAILED,
                         .side = side,
                         .tie = side ? NULL : tie_of_failure(search, own, failure),
                         .weight = side               ? WEIGHT_LACKING
                                   : failure->missing ? WEIGHT_MISSING
                                                      : WEIGHT_FAILED},
            failure->cause ? failure->cause : item.name, item);
    }
    return missed;
}

/* Whether the file is one build on both sides, or only one side has it. */
static bool is_unchanged(const match *pair, size_t side, long index)
{
    const long partner = pair->sides[side].partners[index];
    return partner == RECORD_NONE ||
           match_same_build(&pair->sides[side].process->files.items[index],
                            &pair->sides[!side].process->files.items[partner]);
}

static void compare_bindings(finder *search, const match *pair)
{
    const rebindings list = bindings_compare(search->memory, pair);
    const record_file *first = pair->sides[0].process->files.items,
                      *second = pair->sides[1].process->files.items;
    VEC_EACH(each, &list) {
        const difference_item item = {
            .pair = pair,
            .files = {&first[each->servers[0]], &second[each->servers[1]]},
            .user = &first[each->user],
            .name = each->name};
        const report_finding *finding = map_get_string(&search->tied_symbols, each->name);
        const bool is_capture = is_unchanged(pair, 0, each->user) &&
                                is_unchanged(pair, 0, each->servers[0]) &&
                                is_unchanged(pair, 1, each->servers[1]);
        add(search,
            (difference){.kind = DIFFERENCE_BINDING,
                         .tie = finding,
                         .weight = each->weak && !finding ? WEIGHT_WEAK_NAME
                                   : is_capture           ? WEIGHT_CAPTURE
                                                          : WEIGHT_REBINDING},
            TEXT_CONCAT(search->memory, item.files[0]->path, "\n", item.files[1]->path), item);
    }
}

static void compare_settings(finder *search, const match *pair)
{
    for (size_t side = 0; side < 2; side++)
        VEC_EACH(own, &pair->sides[side].process->settings) {
            const record_setting *other =
                record_find_setting(pair->sides[!side].process, own->name);
            if (other && (side || !own->value || !other->value ||
                          match_same_place(search->memory, pair, own->value, other->value)))
                continue;
            add(search, (difference){.kind = DIFFERENCE_SETTING, .weight = WEIGHT_SETTING}, "",
                (difference_item){.pair = pair, .name = own->name});
        }
}

/* Adds the first two files that were opened in one order here and in the other there. */
static void compare_order(finder *search, const match *pair)
{
    const match_side *own = &pair->sides[0];
    const record_file *files = own->process->files.items;
    for (long i = 0, latest = RECORD_NONE; i < (long)own->process->files.count; i++) {
        if (!files[i].opened || own->partners[i] == RECORD_NONE ||
            !pair->sides[1].process->files.items[own->partners[i]].opened)
            continue;
        if (latest != RECORD_NONE && own->partners[i] < own->partners[latest]) {
            add(search, (difference){.kind = DIFFERENCE_ORDER, .weight = WEIGHT_ORDER}, "",
                (difference_item){.pair = pair, .files = {&files[latest], &files[i]}});
            return;
        }
        latest = i;
    }
}

static void compare_pair(finder *search, const match *pair)
{
    const map missed[] = {compare_failures(search, pair, 0), compare_failures(search, pair, 1)};
    for (size_t side = 0; side < 2; side++) {
        const match_side *own = &pair->sides[side];
        for (long i = 0; i < (long)own->process->files.count; i++)
            if (own->partners[i] == RECORD_NONE)
                add_unpaired(search, pair, side, i, &missed[!side]);
            else if (!side)
                compare_files(
                    search, &(difference_item){
                                .pair = pair,
                                .files = {&own->process->files.items[i],
                                          &pair->sides[1].process->files.items[own->partners[i]]}});
    }
    compare_bindings(search, pair);
    compare_settings(search, pair);
    compare_order(search, pair);
}

static int compare_weights(const void *a, const void *b)
{
    const difference *left = *(difference *const *)a, *right = *(difference *const *)b;
    if (left->weight != right->weight)
        return right->weight - left->weight;
    if (left->items.count != right->items.count)
        return left->items.count < right->items.count ? -1 : 1;
    /* What was loaded later is nearer to the failure. */
    return (left->number < right->number) - (left->number > right->number);
}

static void weigh(const finder *search, difference *each)
{
    if (each->place && each->items.count > MANY_FILES)
        each->weight += WEIGHT_OF_MANY;
    if (each->tie)
        each->weight += each->tie == search->first_error                ? WEIGHT_FIRST_ERROR
                        : each->tie->severity == MCALOAD_SEVERITY_ERROR ? WEIGHT_ERROR
                                                                        : WEIGHT_WARNING;
}

differences differences_find(arena *memory, const record *first, const record *second)
{
    finder search = {.memory = memory, .records = {first, second}};
    string_vec alone[2] = {{0}};
    const matches pairs = match_records(memory, search.records, alone);
    find_ties(&search);
    for (size_t i = 0; i < pairs.count && !memory->failed; i++)
        compare_pair(&search, &pairs.items[i]);
    for (size_t side = 0; side < 2; side++)
        VEC_EACH(program, &alone[side]) {
            const bool is_main =
                text_equal(*program, path_name(record_main_process(search.records[side])->program));
            const difference_kind kind = !is_main ? DIFFERENCE_HELPERS
                                         : record_is_finished(search.records[!side])
                                             ? DIFFERENCE_PROGRAM
                                             : DIFFERENCE_UNFINISHED;
            add(&search,
                (difference){.kind = kind,
                             .side = side,
                             .weight =
                                 kind == DIFFERENCE_PROGRAM ? WEIGHT_PROGRAM : WEIGHT_UNFINISHED},
                "", (difference_item){.name = *program});
        }
    if (memory->failed)
        return (differences){0};
    const bool is_rebound = differences_have(&search.found, DIFFERENCE_BUILD);
    VEC_KEEP(each, &search.found.list, (*each)->kind != DIFFERENCE_ORDER || !is_rebound);
    VEC_EACH(each, &search.found.list)
        weigh(&search, *each);
    VEC_SORT(&search.found.list, compare_weights);
    return search.found;
}

bool differences_have(const differences *found, difference_kind limit)
{
    VEC_EACH(each, &found->list)
        if ((*each)->kind < limit)
            return true;
    return false;
}
