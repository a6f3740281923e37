#include "config/list.h"

#include "base/spelling.h"
#include "base/words.h"
#include "config/suggest.h"
#include "config/syntax.h"

static mcaload_status refuse_mixture(arena *memory, const setting *set, const string_vec *plain,
                                     const string_vec *negated, mcaload_error *error)
{
    return FAIL(error, MCALOAD_ERR_SETTING,
                "%s: %s=%.200s both includes and excludes; write %s=%.200s to use only that, or "
                "%s=^%.200s to use all but that",
                set->source, set->name, set->value, set->name, words_join(memory, plain, ","),
                set->name, words_join(memory, negated, ","));
}

mcaload_status list_parse(arena *memory, const setting *set, component_list *list,
                          mcaload_error *error)
{
    *list = (component_list){.set = set};
    string_vec negated = {0};
    const string_vec items = text_split(memory, set->value, ",");
    VEC_EACH(item, &items) {
        const char *at = skip_blanks(*item);
        const bool has_caret = *at == '^';
        while (*at == '^')
            at = skip_blanks(at + 1);
        list->excludes = list->excludes || (has_caret && !list->names.count);
        const char *name = trim_blanks(memory, at);
        if (*name && !is_name(name, NAME_PUNCTUATION "+"))
            return FAIL(error, MCALOAD_ERR_SETTING,
                        "%s: \"%.200s\" in %s=%.200s is not a component's name; write names with "
                        "commas between them, as %s=a,b or %s=^a,b",
                        set->source, name, set->name, set->value, set->name, set->name);
        if (*name)
            VEC_PUSH(memory, has_caret && !list->excludes ? &negated : &list->names, name);
    }
    if (memory->failed)
        return FAIL_MEMORY(error);
    if (negated.count)
        return refuse_mixture(memory, set, &list->names, &negated, error);
    VEC_SORT(&list->names, text_compare);
    return MCALOAD_OK;
}

static const char *right_spelling(arena *memory, const setting *set)
{
    setting clean = *set;
    component_list meant;
    clean.value = syntax_clean_value(memory, set->value);
    if (!clean.value || list_parse(memory, &clean, &meant, NULL) != MCALOAD_OK)
        return text_format(memory, "%s=a,b or %s=^a,b", set->name, set->name);
    return text_format(memory, "%s=%s%s%s", set->name, meant.excludes ? "^" : "",
                       words_join(memory, &meant.names, ","),
                       strchr(set->value, '\r') ? ", and save the file with Unix line ends" : "");
}

/* Reads a list as Open MPI does, which only drops leading carets and splits at commas. It stops at
 * a later caret, and at an included name that it cannot find. */
static void parse_foreign(arena *memory, const char *host, const setting *set, component_list *list,
                          string_vec *warnings)
{
    *list = (component_list){.set = set, .excludes = set->value[0] == '^'};
    const char *rest = set->value + strspn(set->value, "^"), *garbled = NULL;
    const string_vec items = text_split(memory, rest, ",");
    VEC_EACH(item, &items) {
        if (is_name(*item, NAME_PUNCTUATION "+"))
            VEC_PUSH(memory, &list->names, *item);
        else if (**item && !garbled)
            garbled = *item;
    }
    VEC_SORT(&list->names, text_compare);
    if (garbled && (strchr(rest, '^') || !list->excludes)) {
        list->names.count = 0;
        warn(memory, warnings, "%s: %s would refuse %s=%s, so it excludes nothing here; write %s",
             set->source, host, set->name, set->value, right_spelling(memory, set));
    } else if (garbled) {
        warn(memory, warnings,
             "%s: %s takes \"%s\" in the list for %s as a name, which excludes nothing; write %s",
             set->source, host, garbled, set->name, right_spelling(memory, set));
    }
}

mcaload_status list_read(arena *memory, const settings *all, const char *framework,
                         component_list *list, string_vec *warnings, mcaload_error *error)
{
    const setting *set = settings_find(all, framework);
    *list = (component_list){0};
    if (!set)
        return MCALOAD_OK;
    if (!all->origin.foreign_host)
        return list_parse(memory, set, list, error);
    parse_foreign(memory, all->origin.foreign_host, set, list, warnings);
    return memory->failed ? FAIL_MEMORY(error) : MCALOAD_OK;
}

static bool holds(const component_list *list, const char *name)
{
    return VEC_FIND(&list->names, &name, text_compare) != NULL;
}

bool list_admits(const component_list *list, const char *name)
{
    return !list->names.count || holds(list, name) != list->excludes;
}

bool list_requests(const component_list *list, const char *name)
{
    return !list->excludes && holds(list, name);
}

mcaload_status list_check_names(arena *memory, const component_list *list,
                                const string_vec *existing, string_vec *warnings,
                                mcaload_error *error)
{
    const setting *set = list->set;
    VEC_EACH(name, &list->names) {
        if (is_among(*name, existing) || (list->excludes && warnings_full(warnings)))
            continue;
        const char *hint = suggest_phrase(memory, *name, existing);
        if (!*hint && existing->count)
            hint = text_format(memory, "; it has %.400s", words_join(memory, existing, ", "));
        if (!list->excludes)
            return FAIL(error, MCALOAD_ERR_SETTING,
                        "%s: %s=%.200s asks for %.200s, but %s has no such component%s",
                        set->source, set->name, set->value, *name, set->name, hint);
        warn(memory, warnings, "%s: %s=%.200s excludes %.200s, but %s has no such component%s",
             set->source, set->name, set->value, *name, set->name, hint);
    }
    return MCALOAD_OK;
}
