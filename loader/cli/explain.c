#include "cli/explain.h"

#include "config/suggest.h"
#include "rules/table.h"

#include <stdio.h>

static exit_status list_rules(void)
{
    for (size_t i = 0; rules_at(i); i++)
        printf("%-19s %s\n", rules_at(i)->name, rules_at(i)->summary);
    return EXIT_CLEAN;
}

/* An entry starts at the heading "### RULE", and ends before the next heading. */
static exit_status print_entry(arena *memory, const char *name)
{
    static const char mark[] = "\n### ";
    const char *heading = strstr(explain_page, TEXT_CONCAT(memory, mark, name, "\n"));
    if (memory->failed)
        return EXIT_TROUBLE;
    if (!heading)
        return cli_error("this build's manual has no entry for %s", name);
    const char *start = heading + strlen(mark), *end = strstr(start, "\n#");
    (void)fwrite(start, 1, end ? (size_t)(end - start) : strlen(start), stdout);
    return EXIT_CLEAN;
}

exit_status cli_explain(arena *memory, const cli_options *options)
{
    if (!options->operands.count)
        return list_rules();
    const char *typed = options->operands.items[0];
    string_vec names = {0};
    for (size_t i = 0; rules_at(i); i++) {
        if (text_equal(typed, rules_at(i)->name))
            return print_entry(memory, typed);
        VEC_PUSH(memory, &names, rules_at(i)->name);
    }
    const char *hint = suggest_phrase(memory, typed, &names);
    return cli_error("there is no rule \"%s\"%s", typed,
                     *hint ? hint : "; mcaload --explain lists them");
}
