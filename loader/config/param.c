#include "config/param.h"

#include "base/spelling.h"
#include "base/words.h"

#include <locale.h>
#include <math.h>
#include <regex.h>

#define ISOLATION_CHOICES "auto,local,namespace"

const mcaload_param spec_component_path = {
    .name = "mca_base_component_path",
    .help = "Directories of components, with colons between; the first that has a name wins",
    .type = MCALOAD_TYPE_STRING};
const mcaload_param spec_param_files = {
    .name = PARAM_FILES_NAME,
    .default_value = "",
    .help = "More parameter files, the leftmost strongest; none reads only the override file",
    .type = MCALOAD_TYPE_STRING};
const mcaload_param spec_isolation = {.name = "mcaload_isolation",
                                      .default_value = "auto",
                                      .choices = ISOLATION_CHOICES,
                                      .help = "How components are kept apart",
                                      .type = MCALOAD_TYPE_ENUM};
const mcaload_param spec_verify = {.name = "mcaload_verify",
                                   .default_value = "refuse",
                                   .choices = "refuse,warn,off",
                                   .help = "What to do if a component would not run its own code",
                                   .type = MCALOAD_TYPE_ENUM};
const mcaload_param spec_list = {.name = "",
                                 .default_value = "",
                                 .help = "Components to use (a,b) or to leave out (^a,b)",
                                 .type = MCALOAD_TYPE_STRING,
                                 .per_rank = true};
const mcaload_param spec_verbose = {.name = "verbose",
                                    .default_value = "0",
                                    .help =
                                        "From 1, log each step before it is taken; from 20, all",
                                    .type = MCALOAD_TYPE_INT,
                                    .per_rank = true};
const mcaload_param spec_priority = {
    .name = "priority",
    .help = "The highest priority that it may offer; at 0 it is never loaded",
    .type = MCALOAD_TYPE_INT};
const mcaload_param spec_component_isolation = {
    .name = "isolation",
    .choices = ISOLATION_CHOICES,
    .help = "How it is kept apart; the default is mcaload_isolation",
    .type = MCALOAD_TYPE_ENUM,
    .per_rank = true};

typedef struct named_number {
    const char *name;
    int64_t number;
} named_number;

static const named_number truths[] = {
    {"true", 1}, {"t", 1},  {"yes", 1}, {"y", 1},        {"enabled", 1}, {"on", 1}, {"false", 0},
    {"f", 0},    {"no", 0}, {"n", 0},   {"disabled", 0}, {"off", 0},     {NULL, 0}};

/* Open MPI's names for levels of verbosity. */
static const named_number levels[] = {{"none", -1},  {"error", 0}, {"component", 10},
                                      {"warn", 20},  {"info", 40}, {"trace", 60},
                                      {"debug", 80}, {"max", 100}, {NULL, 0}};

static const named_number units[] = {{"", 1},          {"k", 1 << 10}, {"kb", 1 << 10},
                                     {"kib", 1 << 10}, {"m", 1 << 20}, {"mb", 1 << 20},
                                     {"mib", 1 << 20}, {"g", 1 << 30}, {"gb", 1 << 30},
                                     {"gib", 1 << 30}, {NULL, 0}};

static bool look_up(const named_number *table, const char *name, int64_t *number)
{
    while (table->name && !ascii_equal_in_any_case(table->name, name))
        table++;
    if (table->name)
        *number = table->number;
    return table->name != NULL;
}

/* Parses an integer and its unit. Returns 0, EINVAL or ERANGE. */
static int parse_integer(const char *string, int64_t *number)
{
    /* The base is explicit, since from C23 on a base of 0 would take binary too. */
    const char *digits = string + (*string == '-' || *string == '+');
    const int base = digits[0] != '0' ? 10 : ascii_lower(digits[1]) == 'x' ? 16 : 8;
    char *end;
    int64_t unit = 1;
    errno = 0;
    *number = strtoll(string, &end, base);
    if (end == string || (*end && !look_up(units, skip_blanks(end), &unit)))
        return EINVAL;
    return errno || __builtin_mul_overflow(*number, unit, number) ? ERANGE : 0;
}

static const char *parse_number(const mcaload_param *spec, param *parsed)
{
    const bool is_size = spec->type == MCALOAD_TYPE_SIZE;
    if (spec == &spec_verbose && look_up(levels, parsed->text, &parsed->number))
        return NULL;
    const int code = parse_integer(parsed->text, &parsed->number);
    const bool too_large = code == ERANGE;
    if (code == EINVAL && spec == &spec_verbose)
        return "is not a level; write an integer, or one of none, error, component, warn, info, "
               "trace, debug, max";
    if (code == EINVAL)
        return "is not an integer; write one in decimal, hex (0x1f) or octal (017), with k, m or g "
               "for powers of 1,024";
    if (spec == &spec_priority && (too_large || parsed->number != (int32_t)parsed->number))
        return "is out of range; a priority is from -2147483648 to 2147483647";
    if (is_size && (too_large || parsed->number < 0))
        return "is out of range; a size is from 0 to 9223372036854775807";
    return too_large ? "is out of range; an integer is from -9223372036854775808 to "
                       "9223372036854775807"
                     : NULL;
}

/* The host's locale may have a decimal comma, so the locale is given. */
static const char *parse_real(arena *memory, param *parsed)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        memory->failed = true;
        return NULL;
    }
    char *end;
    parsed->real = strtod_l(parsed->text, &end, plain) + 0.0; /* the sum turns -0 into 0 */
    freelocale(plain);
    return end != parsed->text && !*end && isfinite(parsed->real)
               ? NULL
               : "is not a finite number; write one with a decimal point, as in 0.25 or 1e-3";
}

static const char *parse_bool(param *parsed)
{
    if (!look_up(truths, parsed->text, &parsed->number) &&
        parse_integer(parsed->text, &parsed->number) != 0)
        return "is not a boolean; write true, yes, on, enabled, their opposites, or a number";
    parsed->number = parsed->number != 0;
    parsed->text = parsed->number ? "true" : "false";
    return NULL;
}

/* Most values are spelt as they were declared, and are found without allocating. */
static bool find_exact_choice(const char *choices, param *parsed)
{
    const size_t length = strlen(parsed->text);
    int64_t number = 0;
    for (const char *at = choices; at; number++) {
        const char *comma = strchr(at, ',');
        if ((comma ? (size_t)(comma - at) : strlen(at)) == length &&
            memcmp(at, parsed->text, length) == 0) {
            parsed->number = number;
            return true;
        }
        at = comma ? comma + 1 : NULL;
    }
    return false;
}

static const char *parse_choice(arena *memory, const char *choices, param *parsed)
{
    if (find_exact_choice(choices, parsed))
        return NULL;
    const string_vec names = text_split(memory, choices, ",");
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i] = trim_blanks(memory, names.items[i]);
        if (ascii_equal_in_any_case(name, parsed->text)) {
            parsed->text = name;
            parsed->number = (int64_t)i;
            return NULL;
        }
    }
    return text_format(memory, "is not one of %s", words_join(memory, &names, ", "));
}

const char *param_parse(arena *memory, const mcaload_param *spec, const char *value, param *parsed)
{
    parsed->number = 0;
    parsed->text = value;
    if (spec->type == MCALOAD_TYPE_STRING)
        return NULL;
    parsed->text = is_name(value, "_") ? value : trim_blanks(memory, value);
    if (spec->type == MCALOAD_TYPE_ENUM)
        return parse_choice(memory, spec->choices, parsed);
    if (spec->type == MCALOAD_TYPE_REAL)
        return parse_real(memory, parsed);
    return spec->type == MCALOAD_TYPE_BOOL ? parse_bool(parsed) : parse_number(spec, parsed);
}

mcaload_status param_resolve(arena *memory, const setting *set, const char *name,
                             const mcaload_param *spec, const char *default_value, param *resolved,
                             mcaload_error *error)
{
    *resolved = (param){.name = name, .spec = spec, .default_value = default_value, .set = set};
    const char *defect = param_parse(memory, spec, set ? set->value : default_value, resolved);
    if (memory->failed)
        return FAIL_MEMORY(error);
    return defect ? param_refuse(resolved, defect, error) : MCALOAD_OK;
}

mcaload_status param_refuse(const param *value, const char *defect, mcaload_error *error)
{
    const setting *set = value->set;
    return FAIL(error, MCALOAD_ERR_SETTING, "%s: %s = \"%.200s\" %s", param_source(value),
                set ? set->name : value->name, set ? set->value : value->default_value, defect);
}

/* Returns the sign of the value less the bound. */
static int compare_with_bound(arena *memory, const param *value, const char *bound)
{
    param limit = {0};
    param_parse(memory, value->spec, bound, &limit);
    return value->spec->type == MCALOAD_TYPE_REAL
               ? (value->real > limit.real) - (value->real < limit.real)
               : (value->number > limit.number) - (value->number < limit.number);
}

const char *param_bound(arena *memory, param *value, const char *minimum, const char *maximum)
{
    value->minimum = *minimum ? minimum : NULL;
    value->maximum = *maximum ? maximum : NULL;
    if ((*minimum && compare_with_bound(memory, value, minimum) < 0) ||
        (*maximum && compare_with_bound(memory, value, maximum) > 0))
        return TEXT_CONCAT(memory, "is out of range; it must be ", param_range_text(memory, value));
    return NULL;
}

const char *param_match(arena *memory, const param *value, const char *pattern, const char *form)
{
    regex_t compiled;
    int code =
        regcomp(&compiled, TEXT_CONCAT(memory, "^(", pattern, ")$"), REG_EXTENDED | REG_NOSUB);
    if (!code) {
        code = regexec(&compiled, value->text, 0, NULL, 0);
        regfree(&compiled);
    }
    memory->failed |= code == REG_ESPACE;
    if (code == REG_NOMATCH)
        return TEXT_CONCAT(memory, "is not valid; write ", form);
    return code ? "cannot be checked, since its MCALOAD_PATTERN is no regular expression; mend that"
                : NULL;
}

const char *param_range_text(arena *memory, const param *value)
{
    if (value->minimum && value->maximum)
        return TEXT_CONCAT(memory, "from ", value->minimum, " to ", value->maximum);
    return value->minimum   ? TEXT_CONCAT(memory, "at least ", value->minimum)
           : value->maximum ? TEXT_CONCAT(memory, "at most ", value->maximum)
                            : NULL;
}

static bool are_choices_distinct(arena *memory, const char *choices)
{
    map earlier = {0};
    const string_vec names = text_split(memory, choices ? choices : "", ",");
    VEC_EACH(each, &names) {
        const char *lower = in_lower_case(memory, trim_blanks(memory, *each));
        if (!*lower || !map_add_string(memory, &earlier, lower))
            return false;
    }
    return true;
}

const char *param_validate(arena *memory, const mcaload_param *spec)
{
    param parsed;
    if (!spec->name || !is_name(spec->name, "_"))
        return "needs a name of letters, digits and underscores";
    if (!param_type_name(spec->type))
        return "has a type that this release of mcaload does not know";
    if (!spec->default_value)
        return "has no default";
    if (spec->type == MCALOAD_TYPE_ENUM && !are_choices_distinct(memory, spec->choices))
        return "needs choices that differ and are not empty, as in \"auto,ring,tree\"";
    const char *defect = param_parse(memory, spec, spec->default_value, &parsed);
    return defect ? text_format(memory, "has the default \"%.80s\", which %s", spec->default_value,
                                defect)
                  : NULL;
}

const param *param_find(const param_vec *params, const char *short_name)
{
    VEC_EACH(each, params)
        if (text_equal(each->spec->name, short_name))
            return each;
    return NULL;
}

const char *param_source(const param *value)
{
    return value->set ? value->set->source : "the default";
}

double param_real(const param *value)
{
    return value->spec->type == MCALOAD_TYPE_REAL ? value->real : (double)value->number;
}

const char *param_type_name(mcaload_param_type type)
{
    static const char *const names[] = {
        [MCALOAD_TYPE_INT] = "integer",      [MCALOAD_TYPE_SIZE] = "size",
        [MCALOAD_TYPE_BOOL] = "boolean",     [MCALOAD_TYPE_STRING] = "string",
        [MCALOAD_TYPE_ENUM] = "enumeration", [MCALOAD_TYPE_REAL] = "real"};
    return (size_t)type < COUNT_OF(names) ? names[type] : NULL;
}
