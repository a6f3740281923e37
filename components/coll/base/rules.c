#include "base/rules.h"

#include "base/functions.h"
#include "base/message.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_QUOTED = 200
};

static span trimmed(const char *start, const char *end)
{
    while (start < end && isblank((unsigned char)*start))
        start++;
    while (start < end && isblank((unsigned char)end[-1]))
        end--;
    return (span){(int)(end - start), start};
}

/* Takes what precedes the first `separator` off `rest`. False if there is no separator. */
static bool cut(span *rest, char separator, span *head)
{
    const char *found = memchr(rest->start, separator, (size_t)rest->length);
    if (!found)
        return false;
    *head = trimmed(rest->start, found);
    *rest = trimmed(found + 1, rest->start + rest->length);
    return true;
}

static bool spells(span text, const char *word)
{
    return !strncmp(text.start, word, (size_t)text.length) && !word[text.length];
}

/* Empty text leaves `bytes` as it is. False if the size is too large, or is no octal number. */
static bool parse_size(span text, size_t *bytes)
{
    if (!text.length)
        return true;
    char *unit;
    errno = 0;
    const unsigned long long number = strtoull(text.start, &unit, 0);
    const int letter = tolower((unsigned char)*unit);
    const int shift = letter == 'k' ? 10 : letter == 'm' ? 20 : letter == 'g' ? 30 : 0;
    return !errno && !isdigit((unsigned char)*unit) &&
           !__builtin_mul_overflow(number, (size_t)1 << shift, bytes);
}

/* Fills a rule from its text, which RULES_PATTERN has passed. Returns what else is wrong, or NULL.
 */
static const char *parse_rule(rule *parsed)
{
    span function = {0, ""}, range, from;
    parsed->component = parsed->text;
    cut(&parsed->component, ':', &function);
    while (!spells(function, function_table[parsed->function].name))
        if ((int)++parsed->function == FUNCTION_COUNT)
            return "names no function";
    if (!cut(&parsed->component, ':', &range))
        return NULL;
    if (!cut(&range, '-', &from) || !parse_size(from, &parsed->from) ||
        !parse_size(range, &parsed->to))
        return "has a size that cannot be read";
    if (parsed->from > parsed->to)
        return "has a range that ends before it starts";
    return parsed->function == MCALOAD_COLL_BARRIER ? "has a range, but a barrier has no size"
                                                    : NULL;
}

void rule_explain(const rule_list *rules, const rule *each, const char *problem,
                  mcaload_error *error)
{
    compose(error, "%s: the rule \"%.*s\" of coll_base_rules %s", rules->source,
            each->text.length < MOST_QUOTED ? each->text.length : MOST_QUOTED, each->text.start,
            problem);
}

static mcaload_status reject(const rule_list *rules, const rule *each, const char *fault,
                             mcaload_error *error)
{
    mcaload_error problem;
    compose(&problem, "%s; write " RULES_FORM, fault);
    rule_explain(rules, each, problem.message, error);
    return MCALOAD_ERR_SETTING;
}

mcaload_status rules_read(mcaload_framework *framework, rule_list *rules, mcaload_error *error)
{
    const mcaload_param_info *setting;
    mcaload_status status;
    size_t index = 0, count = 1;
    *rules = (rule_list){0};
    do
        status = mcaload_framework_param(framework, index++, &setting, error);
    while (setting && strcmp(setting->name, "coll_base_rules") != 0);
    if (!setting || !*setting->value)
        return status;
    for (const char *at = setting->value; *at; at++)
        count += *at == ',';
    rules->source = setting->source;
    if (!(rules->items = calloc(count, sizeof *rules->items)))
        return FAILURE(error, MCALOAD_ERR_MEMORY, "out of memory");
    for (span rest = trimmed(setting->value, strchr(setting->value, '\0')); count--;) {
        rule *next = &rules->items[rules->count];
        *next = (rule){.text = rest, .to = SIZE_MAX};
        cut(&rest, ',', &next->text);
        if (!next->text.length)
            continue;
        rules->count++;
        const char *fault = parse_rule(next);
        if (fault)
            return reject(rules, next, fault, error);
    }
    return MCALOAD_OK;
}

bool rule_names(const rule *each, const char *component)
{
    return spells(each->component, component);
}

const mcaload_candidate *rule_candidate(const rule *each, const mcaload_selection *selection)
{
    const mcaload_candidate *found;
    for (size_t i = 0; (found = mcaload_selection_candidate(selection, i)); i++)
        if (rule_names(each, found->name))
            break;
    return found;
}

static mcaload_status check_component(const rule_list *rules, const rule *each,
                                      const mcaload_selection *selection, mcaload_error *error)
{
    const mcaload_candidate *named = rule_candidate(each, selection);
    if (!named)
        return reject(rules, each, "names a component that is not in mca_base_component_path",
                      error);
    if (named->outcome == MCALOAD_OUTCOME_NOT_REACHED)
        return MCALOAD_OK;
    mcaload_error problem;
    compose(&problem, "names %s, which is never loaded (%s); %s, or take the rule out", named->name,
            named->reason,
            named->outcome == MCALOAD_OUTCOME_EXCLUDED ? "allow it in that list"
            : named->outcome == MCALOAD_OUTCOME_DISABLED
                ? "give it priority 1, which leaves other calls as they are"
                : "repair it");
    rule_explain(rules, each, problem.message, error);
    return MCALOAD_ERR_SETTING;
}

mcaload_status rules_check(mcaload_framework *framework, mcaload_error *error)
{
    rule_list rules;
    mcaload_selection *selection = NULL;
    mcaload_status status = rules_read(framework, &rules, error);
    if (status == MCALOAD_OK && rules.count)
        status = mcaload_selection_new(framework, NULL, &selection, error);
    for (size_t i = 0; status == MCALOAD_OK && i < rules.count; i++)
        status = check_component(&rules, &rules.items[i], selection, error);
    mcaload_selection_free(selection);
    free(rules.items);
    return status;
}
