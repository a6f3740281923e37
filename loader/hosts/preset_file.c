#include "hosts/preset_file.h"

#include "base/spelling.h"
#include "base/words.h"
#include "config/param_file.h"
#include "config/places.h"
#include "config/suggest.h"
#include "config/syntax.h"
#include "hosts/presets/builtin.h"
#include "ldso/folder.h"

#include <unistd.h>

#define SUFFIX ".conf"

typedef enum key_kind {
    KEY_TEXT,
    KEY_NAME,
    KEY_WORDS,
    KEY_FLAG,
    KEY_MODE,
    KEY_STYLE
} key_kind;

typedef struct key {
    const char *name;
    key_kind kind;
    size_t offset;
} key;

#define KEY(name, kind) #name, kind, offsetof(host_preset, name)
#define HABIT(name) #name, KEY_FLAG, offsetof(host_preset, habits.name)

static const key keys[] = {
    {KEY(title, KEY_TEXT)},
    {KEY(files, KEY_WORDS)},
    {KEY(name_prefixes, KEY_WORDS)},
    {KEY(name_end, KEY_TEXT)},
    {KEY(directory_stem, KEY_TEXT)},
    {KEY(framework, KEY_NAME)},
    {KEY(entry, KEY_WORDS)},
    {KEY(entry_required, KEY_FLAG)},
    {KEY(needed_libraries, KEY_WORDS)},
    {KEY(used_symbols, KEY_WORDS)},
    {KEY(recursive, KEY_FLAG)},
    {KEY(user_directory, KEY_TEXT)},
    {KEY(library, KEY_TEXT)},
    {KEY(programs, KEY_WORDS)},
    {KEY(mode, KEY_MODE)},
    {KEY(global_frameworks, KEY_WORDS)},
    {HABIT(lazy)},
    {HABIT(deepbind)},
    {HABIT(keeps_no_order)},
    {HABIT(stays_global)},
    {HABIT(is_embedded)},
    {HABIT(overrides_data)},
    {HABIT(has_other_platforms)},
    {HABIT(several_programs)},
    {KEY(project, KEY_NAME)},
    {KEY(variable_prefix, KEY_NAME)},
    {KEY(sysconfdir_variable, KEY_NAME)},
    {KEY(tune_parameters, KEY_WORDS)},
    {KEY(aliases, KEY_WORDS)},
    {KEY(long_names, KEY_WORDS)},
    {KEY(list_variable, KEY_NAME)},
    {KEY(list_style, KEY_STYLE)},
    {KEY(list_files, KEY_WORDS)},
    {KEY(list_marker, KEY_TEXT)},
};

/* The values that each kind of key takes. A flag or style is stored as its index here. */
static const char *const choices[] = {[KEY_FLAG] = "false true",
                                      [KEY_MODE] = "global local namespace",
                                      [KEY_STYLE] = "plain nested qualified substring"};

/* Splits at blanks, which include those of more than one byte. */
static string_vec words_of(arena *memory, const char *value)
{
    string_vec words = {0};
    for (const char *at = skip_blanks(value); *at; at = skip_blanks(at)) {
        const char *start = at;
        while (*at && !blank_length(at))
            at++;
        VEC_PUSH(memory, &words, text_slice(memory, start, (size_t)(at - start)));
    }
    return words;
}

static mcaload_status store_choice(arena *memory, const key *row, const setting *set, void *member,
                                   mcaload_error *error)
{
    const string_vec allowed = words_of(memory, choices[row->kind]);
    text list = {.memory = memory};
    for (size_t i = 0; i < allowed.count; i++) {
        text_add(&list, "%s%s", !i ? "" : i + 1 < allowed.count ? ", " : " or ", allowed.items[i]);
        if (!ascii_equal_in_any_case(set->value, allowed.items[i]))
            continue;
        if (row->kind == KEY_FLAG)
            *(bool *)member = i;
        else if (row->kind == KEY_MODE)
            *(mcaload_mode *)member = process_mode_named(allowed.items[i]);
        else
            *(preset_style *)member = (preset_style)i;
        return MCALOAD_OK;
    }
    return FAIL(error, MCALOAD_ERR_SETTING, "%s:%u: %s is \"%.200s\"; write %s", set->place,
                set->line, set->name, set->value, text_string(&list));
}

static mcaload_status store_words(arena *memory, const setting *set, string_vec *words,
                                  mcaload_error *error)
{
    *words = words_of(memory, set->value);
    const bool aliases = text_equal(set->name, "aliases"),
               long_names = text_equal(set->name, "long_names");
    VEC_EACH(word, words) {
        const size_t fields = text_split(memory, *word, ":").count;
        if ((aliases && fields != 3) || (long_names && fields != 2))
            return FAIL(error, MCALOAD_ERR_SETTING, "%s:%u: write \"%.200s\" as %s", set->place,
                        set->line, *word,
                        aliases ? "framework:alias:component" : "project:framework,framework");
        if (!long_names && strchr(*word, ','))
            return FAIL(error, MCALOAD_ERR_SETTING,
                        "%s:%u: \"%.200s\" has a comma; put only blanks between the items of %s",
                        set->place, set->line, *word, set->name);
    }
    return MCALOAD_OK;
}

static mcaload_status store(arena *memory, const setting *set, host_preset *preset,
                            mcaload_error *error)
{
    string_vec names = {0};
    const key *row = keys;
    for (; row < keys + COUNT_OF(keys) && !text_equal(row->name, set->name); row++)
        VEC_PUSH(memory, &names, row->name);
    if (row == keys + COUNT_OF(keys))
        return FAIL(error, MCALOAD_ERR_SETTING, "%s:%u: a preset has no key \"%.200s\"%s",
                    set->place, set->line, set->name, suggest_phrase(memory, set->name, &names));
    void *member = (char *)preset + row->offset;
    if (row->kind == KEY_WORDS)
        return store_words(memory, set, member, error);
    if (row->kind != KEY_TEXT && row->kind != KEY_NAME)
        return store_choice(memory, row, set, member, error);
    if (row->kind == KEY_NAME && !is_name(set->value, "_-"))
        return FAIL(error, MCALOAD_ERR_SETTING,
                    "%s:%u: %s is \"%.200s\"; write one name, of letters, digits, _ and -",
                    set->place, set->line, set->name, set->value);
    *(const char **)member = *set->value ? set->value : NULL;
    return MCALOAD_OK;
}

static const char *contradiction_in(const host_preset *preset)
{
    if (!preset->files.count)
        return "it does not say which files are plugins; add a line such as: files = *.so";
    if (preset->entry_required && !preset->entry.count)
        return "entry_required needs an entry; name the symbol that the host looks up";
    if (!preset->project != !preset->variable_prefix)
        return "project and variable_prefix go together; give both, or neither";
    if (preset->project && preset->list_variable)
        return "it has both project and list_variable; keep the one that the host reads";
    if (preset->list_variable && !preset->framework && !preset->name_prefixes.count)
        return "list_variable needs names for the plugins; add framework or name_prefixes";
    if (preset->library && (strchr(preset->library, '/') || !strstr(preset->library, ".so")))
        return "library is not a soname; write it as libhost.so.1, with no directory";
    return NULL;
}

static mcaload_status interpret(arena *memory, const settings *parsed, const char *path,
                                host_preset *preset, mcaload_error *error)
{
    const setting *format = NULL;
    VEC_EACH(set, &parsed->layers[SOURCE_NAMED_FILE])
        format = !format && text_equal(set->name, "format") ? set : format;
    if (!format)
        return FAIL(error, MCALOAD_ERR_SETTING,
                    "%s: this is not a preset; one starts with the line: format = 1", path);
    if (!text_equal(format->value, "1"))
        return FAIL(error, MCALOAD_ERR_SETTING,
                    "%s:%u: this mcaload reads presets of format 1, not \"%.80s\"; upgrade it",
                    path, format->line, format->value);
    map seen = {0};
    VEC_EACH(set, &parsed->layers[SOURCE_NAMED_FILE]) {
        if (!map_add_string(memory, &seen, set->name))
            return FAIL(error, MCALOAD_ERR_SETTING,
                        "%s:%u: %s is set twice; keep one line, with blanks between a list's items",
                        path, set->line, set->name);
        const mcaload_status status =
            set == format ? MCALOAD_OK : store(memory, set, preset, error);
        if (status)
            return status;
    }
    preset->title = preset->title ? preset->title : preset->name;
    preset->mca_prefix =
        preset->variable_prefix ? text_format(memory, "%s_MCA_", preset->variable_prefix) : "";
    const char *contradiction = contradiction_in(preset);
    return contradiction ? FAIL(error, MCALOAD_ERR_SETTING, "%s: %s", path, contradiction)
                         : MCALOAD_OK;
}

static const char *name_of(arena *memory, const char *path)
{
    const char *name = path_name(path);
    return text_slice(memory, name, strlen(name) - (text_ends(name, SUFFIX) ? strlen(SUFFIX) : 0));
}

mcaload_status preset_file_read(arena *memory, const char *path, host_preset *preset,
                                mcaload_error *error)
{
    settings parsed = {0};
    *preset = (host_preset){.name = name_of(memory, path)};
    struct stat facts;
    if (access(path, R_OK) != 0 || stat(path, &facts) != 0)
        return FAIL(
            error, MCALOAD_ERR_SETTING,
            "%s: cannot read this preset file: %s; give --preset a name, or the path of one", path,
            file_error_text(memory, errno));
    if (!S_ISREG(facts.st_mode))
        return FAIL(error, MCALOAD_ERR_SETTING,
                    "%s: a preset must be a regular file; give --preset a name, or the path of one",
                    path);
    mcaload_status status = param_file_read(memory, &parsed, path, SOURCE_NAMED_FILE, error);
    if (!status)
        status = interpret(memory, &parsed, path, preset, error);
    return memory->failed ? FAIL_MEMORY(error) : status;
}

/* Reads and appends the preset at `path`, or else `builtin`. */
static mcaload_status add_preset(arena *memory, const char *path, const builtin_preset *builtin,
                                 preset_list *presets, mcaload_error *error)
{
    host_preset *preset = ARENA_NEW(memory, host_preset);
    if (!preset || !VEC_PUSH(memory, presets, preset))
        return FAIL_MEMORY(error);
    if (!builtin)
        return preset_file_read(memory, path, preset, error);
    settings parsed = {0};
    const settings_file file = {.path = builtin->name, .kind = SOURCE_NAMED_FILE, .found = true};
    preset->name = builtin->name;
    const mcaload_status status = syntax_parse(memory, &parsed, &file, builtin->text, error);
    return status ? status : interpret(memory, &parsed, builtin->name, preset, error);
}

/* Appends the site's presets and ours, or only the `wanted` one. Lists all their `names`. */
static mcaload_status add_installed(arena *memory, const char *wanted, string_vec *names,
                                    preset_list *presets, mcaload_error *error)
{
    const char *site = path_join(memory, place_of_site_files(memory), "mcaload-presets");
    const machine ours = {0};
    folder_listing folder = {0};
    mcaload_status status =
        machine_has(&ours, site) ? folder_read(memory, &ours, site, &folder, error) : MCALOAD_OK;
    VEC_EACH(path, &folder.paths) {
        const char *name = name_of(memory, *path);
        if (!status && text_ends(*path, SUFFIX) && *path_name(*path) != '.' &&
            VEC_PUSH(memory, names, name) && (!wanted || text_equal(wanted, name)))
            status = add_preset(memory, *path, NULL, presets, error);
    }
    for (const builtin_preset *builtin = builtin_presets; !status && builtin->name; builtin++)
        if (!is_among(builtin->name, names) && VEC_PUSH(memory, names, builtin->name) &&
            (!wanted || text_equal(wanted, builtin->name)))
            status = add_preset(memory, NULL, builtin, presets, error);
    return status;
}

mcaload_status preset_file_gather(arena *memory, const char *wanted, preset_list *presets,
                                  mcaload_error *error)
{
    if (text_equal(wanted, preset_none.name))
        return VEC_PUSH(memory, presets, &preset_none) ? MCALOAD_OK : FAIL_MEMORY(error);
    if (wanted && (strchr(wanted, '/') || text_ends(wanted, SUFFIX)))
        return add_preset(memory, wanted, NULL, presets, error);
    string_vec names = {0};
    const mcaload_status status = add_installed(memory, wanted, &names, presets, error);
    if (memory->failed)
        return FAIL_MEMORY(error);
    if (status || presets->count)
        return status;
    return FAIL(error, MCALOAD_ERR_USAGE,
                "there is no preset \"%s\"; use %s, or none, or give a file's path", wanted,
                words_join(memory, &names, ", "));
}
