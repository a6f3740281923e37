#include "job/compare/wording.h"

#include "base/words.h"

#define SAY(...) text_format(say->memory, __VA_ARGS__)

enum {
    MOST_NAMES = 3,
    MOST_LISTED = 8,
    BUILD_DIGITS = 12
};

static const char *list_some(const wording *say, const string_vec *names)
{
    return words_list(say->memory, names, MOST_NAMES);
}

static void add_row(const wording *say, report_difference *told, const char *label,
                    const char *words)
{
    VEC_PUSH(say->memory, &told->words.rows, (report_row){label, words});
}

static const char *name_of(const record_file *file)
{
    return path_name(file->path);
}

const char *wording_value(arena *memory, const record_setting *variable)
{
    return !variable         ? "unset"
           : variable->value ? text_format(memory, "\"%s\"", variable->value)
                             : "set";
}

/* Adds a row on the variable, if the two sides have it differently. */
static void add_setting(const wording *say, report_difference *told, const match *pair,
                        const char *name)
{
    const char *first =
                   wording_value(say->memory, record_find_setting(pair->sides[0].process, name)),
               *second =
                   wording_value(say->memory, record_find_setting(pair->sides[1].process, name));
    if (!text_equal(first, second))
        add_row(
            say, told, "setting",
            SAY("%s is %s in %s, and %s in %s", name, first, say->names[0], second, say->names[1]));
}

static void add_choosers(const wording *say, report_difference *told, const difference_item *item)
{
    const string_vec names = differences_choosers(say->memory, item);
    for (size_t i = 0; i < names.count && i < MOST_NAMES; i++)
        add_setting(say, told, item->pair, names.items[i]);
}

static void add_served(const wording *say, report_difference *told, const difference_item *item)
{
    if (item->name)
        add_row(say, told, "serves", SAY("%s, in %s", item->name, say->names[1]));
}

static const char *describe_arrival(const wording *say, const match *pair, size_t side,
                                    const record_file *file)
{
    const record_file *parent = match_asker(pair, side, file);
    const char *asker = parent ? name_of(parent) : NULL;
    if (text_equal(file->found, RECORD_BY_PRELOAD))
        return ", preloaded";
    const bool was_searched = file->found && !text_equal(file->found, RECORD_BY_PATH);
    return SAY("%s%s",
               !asker || (was_searched && text_ends(file->found, asker))
                   ? ""
                   : SAY(file->opened ? ", opened by %s" : ", for %s", asker),
               !was_searched                       ? ""
               : text_equal(file->found, "system") ? ", found in a system directory"
                                                   : SAY(", found by %s", file->found));
}

static void add_file(const wording *say, report_difference *told, const difference_item *item,
                     size_t side)
{
    const record_file *file = item->files[side];
    const char *build = file->build ? file->build : "of an unknown build";
    const size_t kind = strcspn(build, ":");
    add_row(say, told, "file",
            SAY("%s: %s%s (%.*s, %ld bytes)%s", say->names[side], file->path,
                file->target ? SAY(" -> %s", file->target) : "",
                (int)(kind + (build[kind] ? 1 + BUILD_DIGITS : 0)), build, file->size,
                describe_arrival(say, item->pair, side, file)));
}

/* Returns "libx.so.1", or "12 files in /usr/lib". */
static const char *describe_files(const wording *say, report_difference *told,
                                  const difference *found)
{
    if (told->files.count <= MOST_NAMES)
        return list_some(say, &told->files);
    add_row(say, told, "files",
            words_list(say->memory, &told->files, say->verbose ? told->files.count : MOST_LISTED));
    return SAY("%zu files%s", told->files.count, found->place ? SAY(" in %s", found->place) : "");
}

static void tell_build(const wording *say, report_difference *told, const difference *found)
{
    const difference_item *item = &found->items.items[found->items.count - 1];
    const bool several = told->files.count > 1, is_copy = found->kind == DIFFERENCE_COPY;
    told->words.line = SAY("%s %s in %s than in %s", describe_files(say, told, found),
                           several ? (is_copy ? "are other copies" : "are other builds")
                                   : (is_copy ? "is another copy" : "is another build"),
                           say->names[0], say->names[1]);
    add_file(say, told, item, 0);
    add_file(say, told, item, 1);
    for (size_t side = 0; side < 2; side++) {
        const record_copy *hidden = differences_hidden(item, side);
        if (hidden)
            add_row(say, told, "lost",
                    SAY("%s: %s, the build of %s, since %s is searched later", say->names[side],
                        hidden->path, say->names[!side],
                        text_equal(hidden->found, item->files[side]->found) ? "its directory"
                                                                            : hidden->found));
    }
    if (is_copy)
        add_choosers(say, told, item);
    add_served(say, told, item);
}

static const char *describe_mode(const wording *say, const record_file *file)
{
    static const char *const modes[] = {
        [RECORD_UNKNOWN] = "opened",           [RECORD_START] = "loaded at the start",
        [RECORD_GLOBAL] = "RTLD_GLOBAL",       [RECORD_LOCAL] = "RTLD_LOCAL",
        [RECORD_NAMESPACE] = "in a namespace", [RECORD_FAILED] = "not loaded"};
    return SAY("%s%s", modes[file->mode], file->deepbind ? " with RTLD_DEEPBIND" : "");
}

static const char *contrast_modes(const wording *say, const record_file *first,
                                  const record_file *second)
{
    return SAY("%s in %s, and %s in %s", describe_mode(say, first), say->names[0],
               describe_mode(say, second), say->names[1]);
}

static const char *contrast_order(const wording *say, const record_file *early,
                                  const record_file *late)
{
    return SAY("%s is loaded before %s in %s, and after it in %s", name_of(early), name_of(late),
               say->names[0], say->names[1]);
}

/* Returns why the reference lands elsewhere, or NULL if the records do not show that. */
static const char *explain_binding(const wording *say, const difference_item *item)
{
    /* Each server, and then the user, on each side. */
    const record_file *const files[][2] = {
        {item->files[0], match_partner(item->pair, 0, item->files[0])},
        {match_partner(item->pair, 1, item->files[1]), item->files[1]},
        {item->user, match_partner(item->pair, 0, item->user)}};
    for (size_t i = 0; i < 2; i++)
        if (!files[i][!i] || files[i][!i]->mode == RECORD_FAILED)
            return SAY("%s is loaded only in %s%s", name_of(files[i][i]), say->names[i],
                       describe_arrival(say, item->pair, i, files[i][i]));
    if ((files[0][0] < files[1][0]) != (files[0][1] < files[1][1]))
        return files[0][0] < files[1][0] ? contrast_order(say, files[0][0], files[1][0])
                                         : contrast_order(say, files[1][0], files[0][0]);
    for (size_t i = COUNT_OF(files); i-- > 0;)
        if (files[i][1] && files[i][0]->mode && files[i][1]->mode &&
            !text_equal(describe_mode(say, files[i][0]), describe_mode(say, files[i][1])))
            return SAY("%s is %s", name_of(files[i][0]),
                       contrast_modes(say, files[i][0], files[i][1]));
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i][1] && !match_same_build(files[i][0], files[i][1]))
            return SAY("%s is another build", name_of(files[i][0]));
    return NULL;
}

static void tell_binding(const wording *say, report_difference *told, const difference *found)
{
    const difference_item *item = found->items.items;
    const char *servers[] = {name_of(item->files[0]), name_of(item->files[1])};
    /* That a file uses its own definition needs no telling. */
    string_vec users = {0};
    VEC_EACH(name, &told->files)
        if (told->files.count == 1 || !text_equal(*name, servers[0]))
            VEC_PUSH(say->memory, &users, *name);
    const bool is_one = users.count == 1;
    for (size_t side = 0; side < 2; side++)
        servers[side] =
            is_one && text_equal(servers[side], users.items[0]) ? "itself" : servers[side];
    told->words.line =
        SAY("%s %s %s from %s in %s, and from %s in %s", words_list(say->memory, &users, 2),
            is_one ? "gets" : "get",
            words_list(say->memory, &told->symbols, say->verbose ? told->symbols.count : 2),
            servers[0], say->names[0], servers[1], say->names[1]);
    const char *cause = explain_binding(say, item);
    if (cause)
        add_row(say, told, "cause", cause);
    add_choosers(say, told, item);
}

static void tell_failure(const wording *say, report_difference *told, const difference *found)
{
    const difference_item *item = found->items.items;
    const char *cause = item->failure->cause;
    told->words.line = SAY("%s cannot be loaded in %s%s", describe_files(say, told, found),
                           say->names[found->side], cause ? SAY(": %s", cause) : "");
    /* The library that is missing is what tells one node from the rest. */
    if (item->failure->missing) {
        told->files.count = 0;
        VEC_PUSH(say->memory, &told->files, path_name(item->failure->missing));
    }
    add_file(say, told, item, !found->side);
    add_choosers(say, told, item);
    add_setting(say, told, item->pair, "LD_BIND_NOW");
}

static void tell_only(const wording *say, report_difference *told, const difference *found)
{
    const difference_item *item = found->items.items;
    told->words.line = SAY("%s %s loaded only in %s", describe_files(say, told, found),
                           told->files.count > 1 ? "are" : "is", say->names[found->side]);
    add_file(say, told, item, found->side);
    add_choosers(say, told, item);
    add_served(say, told, item);
}

static void tell_mode(const wording *say, report_difference *told, const difference *found)
{
    const difference_item *item = found->items.items;
    told->words.line =
        SAY("%s %s %s", describe_files(say, told, found), told->files.count > 1 ? "are" : "is",
            contrast_modes(say, item->files[0], item->files[1]));
}

static void tell_programs(const wording *say, report_difference *told, const difference *found)
{
    told->words.line =
        SAY("%s ran only in %s", list_some(say, &told->files), say->names[found->side]);
}

static void tell_unfinished(const wording *say, report_difference *told, const difference *found)
{
    told->words.line =
        SAY("%s did not get as far as %s", say->names[!found->side],
            words_list(say->memory, &told->files, say->verbose ? told->files.count : 1));
}

static void tell_settings(const wording *say, report_difference *told, const difference *found)
{
    told->words.line = SAY("%s %s", list_some(say, &told->symbols),
                           told->symbols.count > 1 ? "differ" : "differs");
    for (size_t i = 0; i < found->items.count && (say->verbose || i < MOST_NAMES); i++)
        add_setting(say, told, found->items.items[i].pair, found->items.items[i].name);
}

static void tell_order(const wording *say, report_difference *told, const difference *found)
{
    const difference_item *item = found->items.items;
    told->words.line =
        SAY("%s; no binding changes", contrast_order(say, item->files[0], item->files[1]));
}

static const struct {
    const char *name;
    void (*tell)(const wording *say, report_difference *told, const difference *found);
} kinds[DIFFERENCE_KINDS] = {[DIFFERENCE_BINDING] = {"binding", tell_binding},
                             [DIFFERENCE_COPY] = {"copy", tell_build},
                             [DIFFERENCE_BUILD] = {"build", tell_build},
                             [DIFFERENCE_FAILED] = {"failure", tell_failure},
                             [DIFFERENCE_ONLY] = {"file", tell_only},
                             [DIFFERENCE_MODE] = {"mode", tell_mode},
                             [DIFFERENCE_PROGRAM] = {"program", tell_programs},
                             [DIFFERENCE_UNFINISHED] = {"unfinished", tell_unfinished},
                             [DIFFERENCE_SETTING] = {"setting", tell_settings},
                             [DIFFERENCE_HELPERS] = {"program", tell_programs},
                             [DIFFERENCE_ORDER] = {"order", tell_order}};

report_difference wording_of(const wording *say, const difference *found)
{
    report_difference told = {.kind = kinds[found->kind].name};
    map files = {0}, symbols = {0};
    const bool has_symbols = found->kind == DIFFERENCE_BINDING || found->kind == DIFFERENCE_SETTING;
    /* Of other builds, the one that was loaded last is nearest to the failure. */
    const bool is_last_first = found->kind == DIFFERENCE_COPY || found->kind == DIFFERENCE_BUILD;
    for (size_t i = 0; i < found->items.count; i++) {
        const difference_item *item =
            &found->items.items[is_last_first ? found->items.count - 1 - i : i];
        const record_file *file = item->user ? item->user : item->files[found->side];
        const char *name = file ? name_of(file) : has_symbols ? NULL : item->name;
        if (name && map_add_string(say->memory, &files, file ? file->path : name))
            VEC_PUSH(say->memory, &told.files, name);
        if (has_symbols && map_add_string(say->memory, &symbols, item->name))
            VEC_PUSH(say->memory, &told.symbols, item->name);
    }
    if (say->memory->failed)
        return (report_difference){.kind = told.kind, .words.line = ""};
    kinds[found->kind].tell(say, &told, found);
    if (found->tie)
        add_row(say, &told, "tie",
                SAY("the %s [%s] of %s is about this", words_severity(found->tie->severity),
                    found->tie->rule, say->names[0]));
    return told;
}
