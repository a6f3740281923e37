#include "cli/options.h"

#include "base/file.h"
#include "base/spelling.h"
#include "base/words.h"
#include "cli/bindings.h"
#include "cli/check.h"
#include "cli/compare.h"
#include "cli/cure.h"
#include "cli/explain.h"
#include "cli/list.h"
#include "cli/load.h"
#include "cli/params.h"
#include "cli/run.h"
#include "cli/version.h"
#include "cli/write_index.h"
#include "config/suggest.h"
#include "report/formats.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    DEFAULT_TIMEOUT = 30,
    LONGEST_TIMEOUT = 86400
};

typedef enum action_bit {
    CHECK = 1 << 0,
    BINDINGS = 1 << 1,
    LIST = 1 << 2,
    PARAMS = 1 << 3,
    LOAD = 1 << 4,
    VERSION = 1 << 5,
    HELP = 1 << 6,
    RUN = 1 << 7,
    PID = 1 << 8,
    CORE = 1 << 9,
    WRITE_INDEX = 1 << 10,
    CURE = 1 << 11,
    COMPARE = 1 << 12,
    EXPLAIN = 1 << 13,
    JUDGING = CHECK | RUN | PID | CORE
} action_bit;

typedef struct action_row {
    const char *flag, *operands;
    size_t fewest, most;
    action_bit bit;
    cli_action *run;
    const char *help;
} action_row;

static cli_action print_help;

static const action_row actions[] = {
    {"--check", "PATH...", 1, SIZE_MAX, CHECK, cli_check,
     "judge plugins in any load order, a program or a prefix"},
    {"--run", "-- COMMAND...", 1, SIZE_MAX, RUN, cli_run,
     "run a job, and judge what its processes really load"},
    {"--cure", "-- COMMAND...", 1, SIZE_MAX, CURE, cli_cure,
     "run a failing job many times, to find what mends it"},
    {"--pid", "PID", 1, 1, PID, cli_pid, "judge what a running process has loaded"},
    {"--core", "FILE", 1, 1, CORE, cli_core, "judge what a process had loaded when it dumped core"},
    {"--compare", "RECORD...", 1, SIZE_MAX, COMPARE, cli_compare,
     "tell how the runs or ranks in those records differ"},
    {"--explain", "[RULE]", 0, 1, EXPLAIN, cli_explain,
     "say what a rule means and how to cure it; or list them"},
    {"--bindings", "FILE...", 1, SIZE_MAX, BINDINGS, cli_bindings,
     "predict every binding for that load order"},
    {"--list", "[FRAMEWORK]", 0, 1, LIST, cli_list,
     "list components in selection order, and why any is out"},
    {"--params", "[FRAMEWORK]", 0, 1, PARAMS, cli_params,
     "list parameters, with the source of each value"},
    {"--load", "FRAMEWORK", 1, 1, LOAD, cli_load, "load, verify and unload components, in a child"},
    {"--write-index", "DIR", 1, 1, WRITE_INDEX, cli_write_index,
     "index a component directory, for a faster start"},
    {"--version", "", 0, 0, VERSION, cli_version, "print the version; --verbose for a bug report"},
    {"--help", "", 0, 0, HELP, print_help, "print this text"},
};

typedef enum option_kind {
    SWITCH,   /* a bool */
    ONCE,     /* a string */
    REPEATED, /* a string_vec */
    SECONDS,  /* a double */
    SETTING,
    DIRECTORY
} option_kind;

typedef struct option_row {
    const char *flag, *operands;
    option_kind kind;
    unsigned actions;
    size_t member;
    const char *help;
} option_row;

#define AT(member) offsetof(cli_options, member)

static const option_row options_table[] = {
    {"--mca", "NAME VALUE", SETTING, CHECK | LIST | PARAMS | LOAD, 0,
     "set a parameter; a bare NAME=VALUE does the same"},
    {"--path", "DIR", DIRECTORY, LIST | PARAMS | LOAD, 0, "the component path; may be repeated"},
    {"--project", "NAME", ONCE, LIST | PARAMS | LOAD, AT(project),
     "read that host's variables and files, not mcaload's"},
    {"--host", "FILE", REPEATED, CHECK | BINDINGS, AT(hosts),
     "the executable, or a global library; may be repeated"},
    {"--preload", "FILE", REPEATED, CHECK | BINDINGS, AT(preloads),
     "a library in the host's LD_PRELOAD; may be repeated"},
    {"--mode", "MODE", ONCE, CHECK | BINDINGS, AT(mode),
     "how the host opens plugins: global, local or namespace"},
    {"--lazy", "", SWITCH, CHECK | BINDINGS, AT(lazy), "the host opens them with RTLD_LAZY"},
    {"--deepbind", "", SWITCH, CHECK | BINDINGS, AT(deepbind),
     "the host opens them with RTLD_DEEPBIND"},
    {"--preset", "NAME", ONCE, CHECK | BINDINGS, AT(preset),
     "a known host, or none; recognised if not given"},
    {"--env", "NAME=VALUE", REPEATED, CHECK | BINDINGS, AT(variables),
     "a variable that the host runs with; may be repeated"},
    {"--bind", "SOURCE:TARGET", REPEATED, CHECK | BINDINGS | PID | CORE, AT(binds),
     "what is mounted into the image; may be repeated"},
    {"--sysroot", "DIR", ONCE, JUDGING | BINDINGS, AT(sysroot),
     "the root of an image, or of another machine's files"},
    {"--recursive", "", SWITCH, CHECK, AT(recursive), "also take the plugins in subdirectories"},
    {"--probe", "", SWITCH, CHECK, AT(probe), "also load each plugin, in a child process"},
    {"--external", "GLOB", REPEATED, CHECK, AT(externals),
     "libraries that the site supplies; may be repeated"},
    {"--skip", "FILE", REPEATED, CHECK, AT(skips),
     "leave a file out by a pin, which --write-pins writes"},
    {"--strict", "", SWITCH, JUDGING | COMPARE, AT(strict), "count warnings as errors"},
    {"--baseline", "FILE", ONCE, JUDGING, AT(baseline), "accept the findings recorded in FILE"},
    {"--write-baseline", "FILE", ONCE, JUDGING, AT(write_baseline), "record the findings in FILE"},
    {"--why", "NAME", ONCE, JUDGING, AT(why),
     "say why a library is there, or who defines a symbol"},
    {"--record", "FILE", ONCE, JUDGING, AT(record),
     "also write a record for --compare; with %h, %p and %r"},
    {"--pins", "FILE", ONCE, JUDGING | CURE, AT(pins),
     "judge as if pinned; --run and --cure apply the pins"},
    {"--write-pins", "FILE", ONCE, JUDGING | CURE, AT(write_pins),
     "write pins for the captures found, or for the cure"},
    {"--output", "FILE", ONCE, JUDGING | CURE | COMPARE, AT(output),
     "write the report there; %h machine, %p pid, %r rank"},
    {"--format", "NAME", ONCE, JUDGING | CURE | COMPARE, AT(format_name),
     "text (the default), json, junit, sarif or dot"},
    {"--tries", "N", ONCE, CURE, AT(tries), "run the command at most so many times (40)"},
    {"--timeout", "SECONDS", SECONDS, CHECK | LOAD | CURE, AT(timeout),
     "the limit for a plugin (30), or a run of --cure (300)"},
    {"--json", "", SWITCH, JUDGING | CURE | COMPARE | BINDINGS | LIST | PARAMS | LOAD, AT(json),
     "print one JSON document"},
    {"--verbose", "", SWITCH, JUDGING | CURE | COMPARE | BINDINGS | LIST | PARAMS | LOAD | VERSION,
     AT(verbose), "print more detail"},
};

static const struct {
    const char *typed, *flag;
} aliases[] = {{"-h", "--help"}, {"-V", "--version"}, {"-v", "--verbose"}, {"-mca", "--mca"}};

typedef struct parser {
    arena *memory;
    cli_options *options;
    char *const *next, *const *end;
    const action_row *action;
    bool given[COUNT_OF(options_table)];
    text path;
} parser;

static const char *action_flags(arena *memory, unsigned bits, const char *separator)
{
    text flags = {.memory = memory};
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (bits & actions[i].bit)
            text_add(&flags, "%s%s", flags.length ? separator : "", actions[i].flag);
    return text_string(&flags);
}

static void print_row(arena *memory, const char *flag, const char *operands, const char *help)
{
    printf("  %-22s %s\n", text_format(memory, "%s %s", flag, operands), help);
}

/* The manual is looked for from the running command, so that a moved installation finds its own. */
static void print_manual_place(arena *memory)
{
    static const char page[] = "share/doc/mcaload/README.md";
    const char *bin = path_directory(memory, file_real_path(memory, "/proc/self/exe"));
    const char *path = path_join(memory, path_directory(memory, bin), page);
    if (access(path, R_OK) == 0)
        printf("The manual starts at %s\n", text_printable(memory, path));
    else
        printf("The manual starts at PREFIX/%s\n", page);
}

static exit_status print_help(arena *memory, const cli_options *options)
{
    (void)options;
    puts("Usage: mcaload ACTION [OPTION]... [NAME=VALUE]...\n"
         "Checks that plugins would run their own code, and shows what a host would load.\n\n"
         "Actions (only --run, --cure, --load and --probe run plugin code):");
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        print_row(memory, actions[i].flag, actions[i].operands, actions[i].help);
    for (size_t i = 0; i < COUNT_OF(options_table); i++) {
        const option_row *row = &options_table[i];
        if (!i || row->actions != row[-1].actions)
            printf("\nWith %s:\n", action_flags(memory, row->actions, " "));
        print_row(memory, row->flag, row->operands, row->help);
    }
    puts("\nParameters also come from MCALOAD_MCA_<name> and from mca-params.conf files.\n"
         "The parameter coll=^ml excludes the plugin ml of the framework coll.\n"
         "A host is the program that opens the plugins.\n"
         "Exit status: 0 no errors, 1 errors found, 2 could not do the job.");
    print_manual_place(memory);
    return EXIT_CLEAN;
}

/* Takes the next word, unless it is an option: that is far more often a forgotten value than a
 * file's name. */
static const char *take_word(parser *state)
{
    return state->next < state->end && !text_starts(*state->next, "--") ? *state->next++ : NULL;
}

static bool take_setting(parser *state, const char *name)
{
    const char *equals = strchr(name, '=');
    const char *value = equals ? equals + 1 : take_word(state);
    if (!value)
        return REFUSE("--mca %s lacks a value; write --mca NAME VALUE, or NAME=VALUE", name);
    if (equals)
        name = text_slice(state->memory, name, (size_t)(equals - name));
    VEC_PUSH(state->memory, &state->options->settings, (assignment){name, value});
    return true;
}

static bool take_seconds(const char *flag, const char *value, double *seconds)
{
    char *end;
    *seconds = strtod(value, &end);
    if (*end || !(*seconds > 0 && *seconds <= LONGEST_TIMEOUT))
        return REFUSE("%s takes seconds, above 0 and up to %d, not \"%s\"", flag, LONGEST_TIMEOUT,
                      value);
    return true;
}

static bool take_option(parser *state, const option_row *row, const char *value)
{
    void *member = (char *)state->options + row->member;
    const bool repeated = state->given[row - options_table];
    state->given[row - options_table] = true;
    if (row->kind == SWITCH) {
        *(bool *)member = true;
        return !value || REFUSE("%s takes no value", row->flag);
    }
    value = value ? value : take_word(state);
    if (!value || !*value)
        return REFUSE("%s lacks a value; write %s %s", row->flag, row->flag, row->operands);
    if (repeated && (row->kind == ONCE || row->kind == SECONDS))
        return REFUSE("%s is given twice; keep one", row->flag);
    if (row->kind == SETTING)
        return take_setting(state, value);
    if (row->kind == SECONDS)
        return state->options->has_timeout = take_seconds(row->flag, value, member);
    if (row->kind == ONCE)
        *(const char **)member = value;
    else if (row->kind == REPEATED)
        VEC_PUSH(state->memory, (string_vec *)member, value);
    else
        text_add(&state->path, "%s%s", repeated ? ":" : "", value);
    return true;
}

static bool take_action(parser *state, const action_row *row, const char *operand)
{
    if (state->action && state->action != row && row->bit != HELP)
        return REFUSE("%s and %s are both actions; give one", state->action->flag, row->flag);
    state->action = row;
    if (operand)
        VEC_PUSH(state->memory, &state->options->operands, operand);
    return true;
}

static bool take_flag(parser *state, const char *word)
{
    const size_t length = strcspn(word, "=");
    const char *flag = text_slice(state->memory, word, length);
    const char *value = word[length] ? word + length + 1 : NULL;
    string_vec flags = {0};
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (text_equal(flag, aliases[i].typed))
            flag = aliases[i].flag;
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        if (text_equal(flag, actions[i].flag))
            return take_action(state, &actions[i], value);
        VEC_PUSH(state->memory, &flags, actions[i].flag);
    }
    for (size_t i = 0; i < COUNT_OF(options_table); i++) {
        if (text_equal(flag, options_table[i].flag))
            return take_option(state, &options_table[i], value);
        VEC_PUSH(state->memory, &flags, options_table[i].flag);
    }
    const char *hint = suggest_phrase(state->memory, flag, &flags);
    return REFUSE("there is no option %s%s", flag, *hint ? hint : "; see mcaload --help");
}

static bool take_words(parser *state)
{
    bool only_operands = false;
    while (state->next < state->end && !(state->action && state->action->bit == HELP)) {
        const char *word = *state->next++;
        const size_t name_length = name_span(word, "_");
        bool taken = true;
        if (!only_operands && text_equal(word, "--"))
            only_operands = true;
        else if (!only_operands && word[0] == '-' && word[1])
            taken = take_flag(state, word);
        else if (!only_operands && name_length && word[name_length] == '=')
            taken = take_option(state, &options_table[0], word);
        else
            VEC_PUSH(state->memory, &state->options->operands, word);
        if (!taken)
            return false;
        /* What follows the name of a command is its own. */
        only_operands |=
            state->action && (state->action->bit & (RUN | CURE)) && state->options->operands.count;
    }
    return true;
}

static bool fits_action(const parser *state)
{
    const action_row *action = state->action;
    const string_vec *operands = &state->options->operands;
    for (size_t i = 0; i < COUNT_OF(options_table); i++) {
        const option_row *row = &options_table[i];
        if (state->given[i] && !(row->actions & action->bit))
            return REFUSE("%s does not apply to %s; it goes with %s",
                          row->kind == SETTING ? "--mca or NAME=VALUE" : row->flag, action->flag,
                          action_flags(state->memory, row->actions, ", "));
    }
    if (operands->count < action->fewest)
        return REFUSE("%s lacks an argument; write %s %s", action->flag, action->flag,
                      action->operands);
    if (operands->count > action->most)
        return REFUSE("\"%s\" is one argument too many for %s%s%s", operands->items[action->most],
                      action->flag, action->most ? " " : "", action->operands);
    return true;
}

/* Returns false after printing a usage error. */
static bool choose_format(arena *memory, cli_options *options)
{
    const char *name = options->format_name ? options->format_name
                       : options->json      ? "json"
                                            : "text";
    if (options->json && !text_equal(name, "json"))
        return REFUSE("--json is --format json, so give only one of the two");
    string_vec names = {0};
    for (size_t i = 0; (options->format = report_format_at(i)); i++) {
        if (text_equal(options->format->name, name))
            return true;
        VEC_PUSH(memory, &names, options->format->name);
    }
    return REFUSE("there is no format \"%s\"; use one of %s", name,
                  words_join(memory, &names, ", "));
}

cli_action *options_parse(arena *memory, int count, char *const *words, cli_options *options)
{
    *options = (cli_options){.timeout = DEFAULT_TIMEOUT};
    parser state = {.memory = memory,
                    .options = options,
                    .next = words,
                    .end = words + count,
                    .path = {.memory = memory}};
    if (!take_words(&state))
        return NULL;
    if (!state.action) {
        cli_error("give one of %s", action_flags(memory, ~0U, ", "));
        return NULL;
    }
    if (state.action->bit != HELP && (!fits_action(&state) || !choose_format(memory, options)))
        return NULL;
    if (state.path.length)
        VEC_PUSH(memory, &options->settings,
                 (assignment){"mca_base_component_path", text_string(&state.path)});
    return state.action->run;
}
