/* What a rule's `explain` and `line` functions call to put cases into words. Every string is in the
 * pass's arena, and none is NULL unless a comment says so. */
#ifndef RULES_ENGINE_PHRASE_H
#define RULES_ENGINE_PHRASE_H

#include "rules/engine/cases.h"

/* Formats a string as printf does. A variable named `pass` must be in scope. */
#define SAY(...) text_format(pass->memory, __VA_ARGS__)

enum {
    PHRASE_MOST_ROWS = 6,
    PHRASE_MOST_FILES = 16
};

/* A picker returns one name from a case, or NULL if the case has none. pick_file names the file
 * that the case is about, and the others the member that they are called after. Files are named
 * without their directory. */
typedef const char *phrase_picker(const rule_case *the_case);
phrase_picker pick_file, pick_plugin, pick_meant, pick_landed, pick_subject, pick_remark;

/* Returns the distinct names that `pick` gives for the finding's cases. */
string_vec phrase_pick(const rules_pass *pass, const rule_finding *finding, phrase_picker *pick);

/* Returns the file names of the plugins that suffer. */
string_vec phrase_plugins(const rules_pass *pass, const rule_finding *finding);

/* Appends `name` to `names`, unless it is NULL or in the set `seen`. */
void phrase_add_distinct(arena *memory, map *seen, string_vec *names, const char *name);

/* Returns how many of `count` items to show: at most `most`, unless the report is verbose. */
size_t phrase_shown(const rules_pass *pass, size_t count, size_t most);

/* Returns "a, b and 3 more", with as many names as phrase_shown() allows. */
const char *phrase_list(const rules_pass *pass, const string_vec *names, size_t most);

/* Returns the finding's `names` and a verb that agrees with them, to start a headline: "a.so uses",
 * "a.so and b.so use" or "14 files use". */
const char *phrase_agree(const rules_pass *pass, const rule_finding *finding, const char *singular,
                         const char *plural);

/* Returns the only one of the finding's `names`, or "each" if there are several. */
const char *phrase_each(const rule_finding *finding);

/* Returns the symbol's name, demangled if possible. */
const char *phrase_symbol(const rules_pass *pass, const char *symbol);

/* Returns the absolute path, with the directory's links resolved but the file's own name kept. */
const char *phrase_path(rules_pass *pass, const char *path);

/* Returns the assignment that preloads the file, quoted for a shell. */
const char *phrase_preload(rules_pass *pass, const char *path);

/* Adds a row of evidence, which a report shows under the headline as "label  text". */
PRINTF_LIKE(4, 5)
void phrase_add_row(const rules_pass *pass, rule_finding *finding, const char *label,
                    const char *format, ...);

/* Whether another row with this label may follow the `shown` ones. When the limit `most` is first
 * reached, adds a row that says that there are more. */
bool phrase_has_room(const rules_pass *pass, rule_finding *finding, const char *label, size_t shown,
                     size_t most);

/* Adds a row that lists the finding's symbols, followed by `remark` unless that is NULL. */
void phrase_add_symbols(const rules_pass *pass, rule_finding *finding, const char *remark);

/* Adds a row that lists the finding's `names`, if phrase_agree() only counts them. */
void phrase_add_files(const rules_pass *pass, rule_finding *finding);

/* Adds a row that lists the plugins, if the finding is about a library that several bring. */
void phrase_add_affected(const rules_pass *pass, rule_finding *finding);

/* Adds a row on the first case whose `meant` and `landed` differ in type or size, if there is one.
 * Such a difference turns a wrong answer into a crash. */
void phrase_add_mismatch(const rules_pass *pass, rule_finding *finding);

#endif
