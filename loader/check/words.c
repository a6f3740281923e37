#include "check/words.h"

#include <string.h>

enum {
    MOST_SYMBOLS = 3,
    MOST_FILES = 16,
    MOST_CHAINS = 3
};

static const struct {
    check_wording *word;
    bool about_symbols;
} wordings[RULE_COUNT] = {
    [RULE_CORRUPT_FILE] = {word_bad_file, false},
    [RULE_WRONG_ARCHITECTURE] = {word_bad_file, false},
    [RULE_BAD_MANIFEST] = {word_bad_file, false},
    [RULE_LOAD_CRASH] = {word_load_failure, false},
    [RULE_LOAD_TIMEOUT] = {word_load_failure, false},
    [RULE_MISSING_LIBRARY] = {word_missing_library, false},
    [RULE_MISSING_VERSION] = {word_missing_version, false},
    [RULE_UNDEFINED_SYMBOL] = {word_undefined, true},
    [RULE_NEEDS_SIBLING] = {word_needs_sibling, true},
    [RULE_SONAME_CONFLICT] = {word_soname_conflict, false},
    [RULE_COPY_SIZE] = {word_copy_size, true},
    [RULE_HOST_CAPTURE] = {word_capture, true},
    [RULE_SIBLING_CAPTURE] = {word_capture, true},
    [RULE_TREE_CAPTURE] = {word_capture, true},
    [RULE_SHADOWED] = {word_capture, true},
    [RULE_NO_HOST] = {word_no_host, true},
    [RULE_UNDERLINKED] = {word_underlinked, true},
    [RULE_SHARED_UNIQUE] = {word_shared_unique, true},
    [RULE_OLD_VERSION] = {word_old_version, true},
    [RULE_STATIC_TLS] = {word_static_tls, false},
    [RULE_EXECUTABLE_STACK] = {word_executable_stack, false},
    [RULE_SIGNAL_HANDLER] = {word_signal_handler, false},
    [RULE_NEVER_UNLOADS] = {word_never_unloads, true},
    [RULE_LOOSE_EXPORTS] = {word_loose_exports, true},
};

const char *pick_file(const check_case *one)
{
    return path_name(check_case_path(one));
}

const char *pick_plugin(const check_case *one)
{
    return one->plugin ? path_name(one->plugin->path) : NULL;
}

const char *pick_meant(const check_case *one)
{
    return one->meant.object ? path_name(one->meant.object->path) : NULL;
}

const char *pick_landed(const check_case *one)
{
    return one->landed.object ? path_name(one->landed.object->path) : NULL;
}

const char *pick_subject(const check_case *one)
{
    return one->subject;
}

static void add_distinct(arena *memory, map *seen, string_vec *names, const char *name)
{
    if (name && map_add(memory, seen, name, strlen(name)))
        VEC_PUSH(memory, names, name);
}

string_vec words_pick(const check_analysis *analysis, const check_finding *finding,
                      check_picker *pick)
{
    string_vec names = {0};
    map seen = {0};
    VEC_EACH(one, &finding->cases)
        add_distinct(analysis->memory, &seen, &names, pick(one));
    return names;
}

static const char *list_some(arena *memory, const string_vec *names, size_t total)
{
    text list = {.memory = memory};
    for (size_t i = 0; i < names->count; i++)
        text_add(&list, "%s%s", i == 0 ? "" : i + 1 == total ? " and " : ", ", names->items[i]);
    if (names->count < total)
        text_add(&list, " and %zu more", total - names->count);
    return text_string(&list);
}

static size_t shown_of(const check_analysis *analysis, size_t count, size_t most)
{
    return analysis->verbose || count <= most ? count : most;
}

const char *words_list(const check_analysis *analysis, const string_vec *names, size_t most)
{
    const string_vec shown = {.items = names->items,
                              .count = shown_of(analysis, names->count, most)};
    return list_some(analysis->memory, &shown, names->count);
}

const char *words_agree(const check_analysis *analysis, const string_vec *names,
                        const char *singular, const char *plural)
{
    if (names->count > 2)
        return text_format(analysis->memory, "%zu files %s", names->count, plural);
    return text_format(analysis->memory, "%s %s", words_list(analysis, names, 2),
                       names->count == 1 ? singular : plural);
}

void words_row(const check_analysis *analysis, check_finding *finding, const char *label,
               const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const check_row row = {label, text_vformat(analysis->memory, format, arguments)};
    va_end(arguments);
    VEC_PUSH(analysis->memory, &finding->evidence, row);
}

void words_symbols(const check_analysis *analysis, check_finding *finding, const char *remark)
{
    arena *memory = analysis->memory;
    const size_t total = finding->symbols.count;
    string_vec shown = {0};
    /* Where some are left out it is by the dozen: a short list is worth reading whole. */
    for (size_t i = 0;
         i < (total <= 2 * (size_t)MOST_SYMBOLS ? total : shown_of(analysis, total, MOST_SYMBOLS));
         i++) {
        const check_symbol *symbol = &finding->symbols.items[i];
        text one = {.memory = memory};
        text_add(&one, "%s", symbol->demangled ? symbol->demangled : symbol->name);
        if (symbol->version)
            text_add(&one, "@%s", symbol->version);
        if (symbol->kind)
            text_add(&one, " (%s)", symbol->kind);
        VEC_PUSH(memory, &shown, text_string(&one));
    }
    if (total)
        words_row(analysis, finding, "symbols", "%s%s%s", list_some(memory, &shown, total),
                  remark ? "; " : "", remark ? remark : "");
}

const char *words_readable(const check_analysis *analysis, const char *symbol)
{
    const char *demangled = check_demangle(analysis->memory, symbol, analysis->demangle);
    return demangled ? demangled : symbol;
}

void words_files(const check_analysis *analysis, check_finding *finding, const string_vec *names)
{
    if (names->count > 2)
        words_row(analysis, finding, "files", "%s", words_list(analysis, names, MOST_FILES));
}

const char *words_path(check_analysis *analysis, const char *path)
{
    arena *memory = analysis->memory;
    const size_t length = (size_t)(path_name(path) - path);
    const char **real = map_get(&analysis->real_directories, path, length);
    if (!real && (real = ARENA_NEW(memory, const char *))) {
        *real = link_real_path(memory, path_directory(memory, path));
        map_put(memory, &analysis->real_directories, path, length, real);
    }
    return real ? path_join(memory, *real, path_name(path)) : path;
}

static const char *kind_of(const Elf64_Sym *symbol)
{
    const unsigned type = symbol ? ELF64_ST_TYPE(symbol->st_info) : STT_NOTYPE;
    if (symbol && elf_symbol_is_code(symbol))
        return "function";
    return type == STT_TLS ? "thread-local" : type == STT_NOTYPE ? NULL : "data";
}

static int compare_symbols(const void *a, const void *b)
{
    return strcmp(((const check_symbol *)a)->name, ((const check_symbol *)b)->name);
}

static void gather_symbols(const check_analysis *analysis, check_finding *finding)
{
    arena *memory = analysis->memory;
    map seen = {0};
    VEC_EACH(one, &finding->cases)
        if (one->subject && map_add(memory, &seen, one->subject, strlen(one->subject)))
            VEC_PUSH(
                memory, &finding->symbols,
                (check_symbol){one->subject, one->version,
                               kind_of(one->meant.symbol ? one->meant.symbol : one->landed.symbol),
                               check_demangle(memory, one->subject, analysis->demangle)});
    VEC_SORT(&finding->symbols, compare_symbols);
}

static void gather_files(check_analysis *analysis, check_finding *finding)
{
    arena *memory = analysis->memory;
    map seen = {0}, seen_real = {0};
    string_vec opened = {0};
    VEC_EACH(one, &finding->cases) {
        add_distinct(memory, &seen, &opened, check_case_path(one));
        add_distinct(memory, &seen, &opened, one->meant.object ? one->meant.object->path : NULL);
        add_distinct(memory, &seen, &opened, one->landed.object ? one->landed.object->path : NULL);
        add_distinct(memory, &seen, &opened,
                     one->fault && one->fault->provider ? one->fault->provider->path : NULL);
    }
    VEC_EACH(path, &opened)
        add_distinct(memory, &seen_real, &finding->files, words_path(analysis, *path));
}

/* One chain for each library, from the first plugin that was seen to bring it. */
static void add_chain(arena *memory, check_finding *finding, map *seen, const link_object *object,
                      const char *end)
{
    if (!object || object->resident || (!object->loader && !end) ||
        !map_add(memory, seen, object->path, strlen(object->path)))
        return;
    string_vec chain = {0};
    if (end)
        VEC_PUSH(memory, &chain, path_name(end));
    for (; object; object = object->loader)
        VEC_PUSH(memory, &chain, path_name(object->path));
    for (size_t low = 0, high = chain.count; low + 1 < high; low++, high--) {
        const char *name = chain.items[low];
        chain.items[low] = chain.items[high - 1];
        chain.items[high - 1] = name;
    }
    VEC_PUSH(memory, &finding->chains, chain);
}

static void gather_chains(arena *memory, check_finding *finding)
{
    map seen = {0};
    VEC_EACH(one, &finding->cases) {
        add_chain(memory, finding, &seen, one->object, one->fault ? one->fault->name : NULL);
        add_chain(memory, finding, &seen, one->meant.object, NULL);
        add_chain(memory, finding, &seen, one->landed.object, NULL);
    }
}

const char *check_exclusion_phrase(const check_analysis *analysis, const check_exclusion *exclusion)
{
    text phrase = {.memory = analysis->memory};
    string_vec files = {0};
    VEC_EACH(entry, &exclusion->settings)
        text_add(&phrase, "%s%s", phrase.length ? " " : "", *entry);
    if (exclusion->overriding)
        text_add(&phrase, " (but change the list in %s, which overrides the others)",
                 exclusion->overriding);
    VEC_EACH(plugin, &exclusion->unlistable)
        VEC_PUSH(analysis->memory, &files,
                 text_format(analysis->memory, "%s%s", path_name((*plugin)->path),
                             (*plugin)->has_links ? " (under all its names)" : ""));
    if (files.count)
        text_add(&phrase, "%smove %s out of the directory", phrase.length ? ", and " : "",
                 words_list(analysis, &files, MOST_FILES));
    return text_string(&phrase);
}

static const char *usual_avoid(const check_analysis *analysis, const check_finding *finding)
{
    const check_exclusion exclusion = check_spell_exclusion(analysis->job, &finding->culprits);
    if (exclusion.too_long)
        return text_format(analysis->memory,
                           "leave out %zu plugins; --json lists them as \"culprits\"",
                           finding->culprits.count);
    return check_exclusion_phrase(analysis, &exclusion);
}

void check_describe(check_analysis *analysis, check_finding *finding)
{
    if (wordings[finding->rule].about_symbols)
        gather_symbols(analysis, finding);
    gather_files(analysis, finding);
    gather_chains(analysis->memory, finding);
    if (analysis->memory->failed)
        return;
    wordings[finding->rule].word(analysis, finding);
    if (!finding->avoid)
        finding->avoid = usual_avoid(analysis, finding);
    if (!finding->when)
        finding->when = finding->modes == IN_NAMESPACE
                            ? "in a namespace, which sees nothing of the host but libc"
                        : finding->modes & IN_NAMESPACE
                            ? "in every mode and order"
                            : "RTLD_GLOBAL or RTLD_LOCAL, in every order; safe in a namespace";
}

void check_render_row(text *out, const char *label, const char *words)
{
    enum {
        INDENT = 11,
        WIDTH = 100 - INDENT
    };
    const char *rest = text_printable(out->memory, words);
    do {
        size_t length = strnlen(rest, WIDTH + 1);
        const char *gap = length > WIDTH ? memrchr(rest, ' ', WIDTH + 1) : NULL;
        if (length > WIDTH)
            length = gap && gap > rest ? (size_t)(gap - rest) : 1 + strcspn(rest + 1, " ");
        text_add(out, "  %-*s%.*s\n", INDENT - 2, label, (int)length, rest);
        rest += length + (rest[length] == ' ');
        label = "";
    } while (*rest);
}

const char *check_render(const check_analysis *analysis, const check_finding *finding, bool whole)
{
    arena *memory = analysis->memory;
    text out = {.memory = memory};
    text_add(&out, "%s: %s [%s]\n", check_severity_name(finding->severity),
             text_printable(memory, finding->headline), check_rule_name(finding->rule));
    if (!whole)
        return text_string(&out);
    const char *previous = NULL;
    VEC_EACH(row, &finding->evidence) {
        check_render_row(&out, text_equal(row->label, previous) ? "" : row->label, row->text);
        previous = row->label;
    }
    const size_t shown = shown_of(analysis, finding->chains.count, MOST_CHAINS);
    for (size_t i = 0; i < shown; i++) {
        text chain = {.memory = memory};
        VEC_EACH(name, &finding->chains.items[i])
            text_add(&chain, "%s%s", chain.length ? " -> " : "", *name);
        if (i + 1 == shown && shown < finding->chains.count)
            text_add(&chain, ", and %zu more", finding->chains.count - shown);
        check_render_row(&out, i ? "" : "via", text_string(&chain));
    }
    check_render_row(&out, "when", finding->when);
    check_render_row(&out, "avoid", finding->avoid);
    check_render_row(&out, "fix", finding->fix);
    return text_string(&out);
}
