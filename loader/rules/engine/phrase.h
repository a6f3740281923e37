/* Pieces from which the rules make their words. */
#ifndef RULES_ENGINE_PHRASE_H
#define RULES_ENGINE_PHRASE_H

#include "rules/engine/cases.h"

#define SAY(...) text_format(pass->memory, __VA_ARGS__)

enum {
    PHRASE_MOST_ROWS = 6,
    PHRASE_MOST_FILES = 16
};

/* Distinct names from the cases; `pick` may give NULL to pass one over. */
typedef const char *phrase_picker(const rule_case *the_case);
string_vec phrase_pick(const rules_pass *pass, const rule_finding *finding, phrase_picker *pick);
phrase_picker pick_file, pick_plugin, pick_meant, pick_landed, pick_subject, pick_remark;

/* The file names of the plugins that suffer. */
string_vec phrase_plugins(const rules_pass *pass, const rule_finding *finding);

/* Appends the name unless it is NULL or has been seen. */
void phrase_add_distinct(arena *memory, map *seen, string_vec *names, const char *name);

/* How many of a list to show: at most `most`, unless the report is verbose. */
size_t phrase_shown(const rules_pass *pass, size_t count, size_t most);

/* "a, b and 3 more". */
const char *phrase_list(const rules_pass *pass, const string_vec *names, size_t most);

/* A headline's subject and verb: "a.so uses", "a.so and b.so use", "14 files use". */
const char *phrase_agree(const rules_pass *pass, const string_vec *names, const char *singular,
                         const char *plural);

const char *phrase_symbol(const rules_pass *pass, const char *symbol); /* demangled */

/* Absolute, with the directory's links resolved but the file's own name kept. */
const char *phrase_path(rules_pass *pass, const char *path);

PRINTF_LIKE(4, 5)
void phrase_add_row(const rules_pass *pass, rule_finding *finding, const char *label,
                    const char *format, ...);

/* Whether a row may follow `shown` others with its label. Adds one that says so, if it is the first
 * that may not. */
bool phrase_has_room(const rules_pass *pass, rule_finding *finding, const char *label, size_t shown,
                     size_t most);

/* The row of symbols, with `remark` after them if it is not NULL. */
void phrase_add_symbols(const rules_pass *pass, rule_finding *finding, const char *remark);

/* A row of the files, if the headline could only count them. */
void phrase_add_files(const rules_pass *pass, rule_finding *finding, const string_vec *names);

/* A row of the plugins, for a library's fault that several suffer. */
void phrase_add_affected(const rules_pass *pass, rule_finding *finding);

/* A row on the first definitions, meant and landed, that differ in kind or size. */
void phrase_add_mismatch(const rules_pass *pass, rule_finding *finding);

#endif
