#include "job/compare/differences.h"

#include "base/spelling.h"
#include "job/compare/bindings.h"
#include "job/compare/ties.h"
#include "model/known.h"

/* What a difference weighs. A stray file is rare and an upgrade is wide, so few files outweigh
 * many. */
enum {
    WEIGHT_FIRST_ERROR = 200, /* these three are added for a finding that only side 0 has */
    WEIGHT_ERROR = 100,
    WEIGHT_WARNING = 8,
    WEIGHT_BLAMED = 30, /* puts the library that lacks something ahead of the file that needs it */
    WEIGHT_OVERRIDE = 70, /* a variable puts a copy ahead of another */
    WEIGHT_TIED_BINDING = 60,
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
    MANY_FILES = 8
};

typedef struct finder {
    arena *memory;
    ties known;
    map groups, items, counted;
    differences found;
} finder;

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

/* Whether a file that lies elsewhere was chosen otherwise, and has not just moved with the file
 * that asks for it. */
static bool is_chosen_otherwise(const difference_item *item, const char *step)
{
    const record_file *asker = match_asker(item->pair, 0, item->files[0]);
    const record_file *partner = asker ? match_partner(item->pair, 0, asker) : NULL;
    if (text_equal(item->files[0]->found, RECORD_BY_PATH))
        return partner && text_equal(asker->path, partner->path);
    return text_starts(step, "LD_") ||
           (text_ends(step, "PATH") && partner != match_asker(item->pair, 1, item->files[1]));
}

static bool is_other_copy(arena *memory, const difference_item *item)
{
    const record_file *first = item->files[0], *second = item->files[1];
    const char *step = step_of(memory, first), *other_step = step_of(memory, second);
    if (differences_hidden(item, 0) || differences_hidden(item, 1) ||
        (*step && *other_step && !text_equal(step, other_step)))
        return true;
    return is_chosen_otherwise(item, step) &&
           !match_same_place(memory, item->pair, path_directory(memory, first->path),
                             path_directory(memory, second->path));
}

static void add_other_build(finder *search, difference_item item)
{
    arena *memory = search->memory;
    const record_file *file = item.files[0];
    const bool is_copy = is_other_copy(memory, &item);
    const char *step = is_copy ? step_of(memory, file) : "";
    item.name = ties_served_by(&search->known, item.files[1]);
    const report_finding *finding =
        item.name ? search->known.first_error : ties_of_file(&search->known, file);
    const bool is_blamed = item.name || ties_blame(&search->known, file);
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
            (difference){.kind = DIFFERENCE_MODE,
                         .weight = WEIGHT_MODE,
                         .tie = ties_of_file(&search->known, first)},
            text_format(memory, "%d %d %d %d", first->mode, first->deepbind, second->mode,
                        second->deepbind),
            *item);
}

/* Whether a process that failed loaded the file only to say so. libc opens its unwinder for a
 * backtrace. */
static bool is_aftermath(const match *pair, size_t side, const record_file *file)
{
    const char *name = path_name(file->path);
    const record_file *asker = match_asker(pair, side, file);
    return !pair->sides[side].is_finished &&
           (known_lists(KNOWN_REPORTER, name) || (text_starts(name, "libgcc_s.") && asker &&
                                                  text_starts(path_name(asker->path), "libc.so")));
}

static void add_unpaired(finder *search, const match *pair, size_t side, const record_file *file,
                         const map *missed)
{
    arena *memory = search->memory;
    const match_side *own = &pair->sides[side];

    if (file->mode == RECORD_FAILED || is_aftermath(pair, side, file) ||
        map_get_string(missed, match_stem(memory, file->path)))
        return;
    difference_item item = {.pair = pair,
                            .name = side ? ties_served_by(&search->known, file) : NULL};
    item.files[side] = file;
    if (!item.name && !pair->sides[!side].is_finished &&
        file - own->process->files.items > own->last_shared) {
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
                     .tie =
                         item.name ? search->known.first_error : ties_of_file(&search->known, file),
                     .weight = is_chosen ? WEIGHT_CHOSEN
                               : side    ? WEIGHT_LACKING
                                         : WEIGHT_EXTRA},
        is_chosen ? "chosen" : "", item);
}

/* Adds the side's failed loads of what the other side did load. Returns the stems of those files.
 */
static map compare_failures(finder *search, const match *pair, size_t side)
{
    arena *memory = search->memory;
    const record_process *own = pair->sides[side].process, *other = pair->sides[!side].process;
    map loaded = {0}, failed = {0}, missed = {0};
    for (size_t i = 0; own->failures.count && i < other->files.count; i++) {
        record_file *file = &other->files.items[i];
        const record_file *partner = match_partner(pair, !side, file);
        if (file->mode != RECORD_FAILED && (!partner || partner->mode == RECORD_FAILED))
            map_put_string(memory, &loaded, match_stem(memory, file->path), file);
    }
    VEC_EACH(failure, &other->failures)
        map_add_string(memory, &failed, match_stem(memory, failure->name));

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
                         .tie = side ? NULL : ties_of_failure(&search->known, own, failure),
                         .weight = side               ? WEIGHT_LACKING
                                   : failure->missing ? WEIGHT_MISSING
                                                      : WEIGHT_FAILED},
            failure->cause ? failure->cause : item.name, item);
    }
    return missed;
}

/* Whether the file is one build on both sides, or only one side has it. */
static bool is_unchanged(const match *pair, size_t side, const record_file *file)
{
    const record_file *partner = match_partner(pair, side, file);
    return !partner || match_same_build(file, partner);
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
        const report_finding *finding = ties_of_symbol(&search->known, each->name);
        const bool is_capture = is_unchanged(pair, 0, item.user) &&
                                is_unchanged(pair, 0, item.files[0]) &&
                                is_unchanged(pair, 1, item.files[1]);
        add(search,
            (difference){.kind = DIFFERENCE_BINDING,
                         .tie = finding,
                         .weight = finding      ? WEIGHT_TIED_BINDING
                                   : each->weak ? WEIGHT_WEAK_NAME
                                   : is_capture ? WEIGHT_CAPTURE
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
    for (size_t side = 0; side < 2; side++)
        VEC_EACH(file, &pair->sides[side].process->files) {
            const record_file *partner = match_partner(pair, side, file);
            if (!partner)
                add_unpaired(search, pair, side, file, &missed[!side]);
            else if (!side)
                compare_files(search, &(difference_item){.pair = pair, .files = {file, partner}});
        }
    compare_bindings(search, pair);
    compare_settings(search, pair);
    compare_order(search, pair);
}

/* Adds a program that only one of the records ran. */
static void add_program(finder *search, const record *const records[2], size_t side,
                        const char *name)
{
    difference model = {.kind = DIFFERENCE_HELPERS, .side = side, .weight = WEIGHT_UNFINISHED};
    if (text_equal(name, path_name(record_main_process(records[side])->program))) {
        const bool had_time = record_is_finished(records[!side]);
        model.kind = had_time ? DIFFERENCE_PROGRAM : DIFFERENCE_UNFINISHED;
        model.weight = had_time ? WEIGHT_PROGRAM : WEIGHT_UNFINISHED;
    }
    add(search, model, "", (difference_item){.name = name});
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
        each->weight += each->tie == search->known.first_error          ? WEIGHT_FIRST_ERROR
                        : each->tie->severity == MCALOAD_SEVERITY_ERROR ? WEIGHT_ERROR
                                                                        : WEIGHT_WARNING;
}

differences differences_find(arena *memory, const record *first, const record *second)
{
    const record *const records[] = {first, second};
    finder search = {.memory = memory, .known = ties_find(memory, first, second)};
    string_vec alone[2] = {{0}};
    const matches pairs = match_records(memory, records, alone);
    for (size_t i = 0; i < pairs.count && !memory->failed; i++)
        compare_pair(&search, &pairs.items[i]);
    for (size_t side = 0; side < 2; side++)
        VEC_EACH(program, &alone[side])
            add_program(&search, records, side, *program);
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
