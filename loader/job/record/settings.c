#include "job/record/settings.h"

#include "audit/watch/loading_variables.h"
#include "audit/watch/wire.h"
#include "base/map.h"
#include "base/spelling.h"
#include "base/words.h"
#include "model/known.h"

enum {
    MOST_DIGITS = 8, /* a longer number or word could be a key */
    MOST_LETTERS = 12,
    MOST_NAME_BYTES = 20 /* of a component */
};

#define LETTERS "abcdefghijklmnopqrstuvwxyz_"

static bool steers_loading(const char *name)
{
    static const char *const names[] = {WATCH_LOADING_VARIABLES};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(name, names[i]))
            return true;
    return false;
}

static bool is_left_out(arena *memory, const char *parameter)
{
    const char *lower = in_lower_case(memory, parameter);
    const string_vec words = words_split(memory, lower, NAME_PUNCTUATION);
    VEC_EACH(word, &words)
        if (known_lists(KNOWN_SECRET, *word))
            return true;
    return known_lists(KNOWN_BOOKKEEPING, lower);
}

/* Whether the value is a small number, a size such as 64k, or a short word such as "none". */
static bool is_plain(const char *value)
{
    const char *number = value + (*value == '-');
    const size_t digits = strspn(number, "0123456789"), letters = strspn(value, LETTERS);
    return digits
               ? digits <= MOST_DIGITS &&
                     (!number[digits] || (strchr("kKmMgG", number[digits]) && !number[digits + 1]))
               : letters <= MOST_LETTERS && !value[letters];
}

static bool is_list_of_components(arena *memory, const char *value)
{
    const string_vec names = words_split(memory, value, "^, ");
    VEC_EACH(name, &names)
        if (strlen(*name) > MOST_NAME_BYTES || (*name)[strspn(*name, LETTERS "0123456789-")] ||
            !strchr(LETTERS, **name))
            return false;
    return true;
}

static bool is_harmless(arena *memory, const char *parameter, const char *value)
{
    const bool is_framework =
        is_name(parameter, "") && text_equal(parameter, in_lower_case(memory, parameter));
    return is_plain(value) || (known_lists(KNOWN_SELECTING, parameter) && !strstr(value, "://")) ||
           ((is_framework || *value == '^') && is_list_of_components(memory, value));
}

/* Returns LD_AUDIT as it would be without --run. */
static const char *other_auditors(arena *memory, const char *value)
{
    string_vec paths = words_split(memory, value, ":");
    VEC_KEEP(path, &paths, !text_equal(path_name(*path), WATCH_LIBRARY));
    return words_join(memory, &paths, ":");
}

record_settings settings_select(arena *memory, const string_vec *environment)
{
    record_settings kept = {0};
    map seen = {0};
    for (size_t i = environment->count; i-- > 0;) {
        const char *setting = environment->items[i], *equals = strchr(setting, '=');
        const char *name = text_slice(memory, setting, equals ? (size_t)(equals - setting) : 0);
        const char *parameter = name_without_prefix(name);
        if (!equals || !map_add_string(memory, &seen, name))
            continue;
        const bool is_audit = text_equal(name, "LD_AUDIT");
        const char *value = is_audit ? other_auditors(memory, equals + 1) : equals + 1;
        if (steers_loading(name) && (*value || !is_audit))
            VEC_PUSH(memory, &kept, (record_setting){name, value});
        else if (parameter != name && !is_left_out(memory, parameter))
            VEC_PUSH(memory, &kept,
                     (record_setting){name, is_harmless(memory, parameter, value) ? value : NULL});
    }
    record_sort_settings(&kept);
    return kept;
}
