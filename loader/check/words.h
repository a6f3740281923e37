/* Putting findings into words. */
#ifndef CHECK_WORDS_H
#define CHECK_WORDS_H

#include "check/cure.h"

/* Fills in all that a reader sees, except `text`. */
void check_describe(check_analysis *analysis, check_finding *finding);

/* The finding as lines of printable text: the headline alone, or with all that follows it. */
const char *check_render(const check_analysis *analysis, const check_finding *finding, bool whole);

/* Appends an indented, labelled and wrapped row; `words` is made printable. */
void check_render_row(text *out, const char *label, const char *words);

/* The settings and the files to move, as one phrase. */
const char *check_exclusion_phrase(const check_analysis *analysis,
                                   const check_exclusion *exclusion);

/* NULL unless the name is a C++ one and libstdc++ is at hand. */
const char *check_demangle(arena *memory, const char *name, bool may_load);

/* What follows is for the wording of each rule. */

#define SAY(...) text_format(analysis->memory, __VA_ARGS__)

/* Each sets the headline, evidence and fix, and `when` and `avoid` where the usual will not do. */
typedef void check_wording(check_analysis *analysis, check_finding *finding);
check_wording word_capture, word_shared_unique, word_needs_sibling, word_undefined, word_no_host,
    word_underlinked, word_old_version, word_copy_size, word_loose_exports;
check_wording word_bad_file, word_missing_library, word_missing_version, word_soname_conflict,
    word_static_tls, word_executable_stack, word_never_unloads, word_load_failure,
    word_signal_handler;

/* Distinct names from the cases; `pick` may give NULL to pass one over. */
typedef const char *check_picker(const check_case *one);
string_vec words_pick(const check_analysis *analysis, const check_finding *finding,
                      check_picker *pick);
check_picker pick_file, pick_plugin, pick_meant, pick_landed, pick_subject;

/* "a, b and 3 more": at most `most` of them, unless the report is verbose. */
const char *words_list(const check_analysis *analysis, const string_vec *names, size_t most);

/* A headline's subject and verb: "a.so uses", "a.so and b.so use", "14 files use". */
const char *words_agree(const check_analysis *analysis, const string_vec *names,
                        const char *singular, const char *plural);

PRINTF_LIKE(4, 5)
void words_row(const check_analysis *analysis, check_finding *finding, const char *label,
               const char *format, ...);

/* The row of symbols, with `remark` after them if it is not NULL. */
void words_symbols(const check_analysis *analysis, check_finding *finding, const char *remark);

const char *words_readable(const check_analysis *analysis, const char *symbol);

/* A row of the files, if the headline could only count them. */
void words_files(const check_analysis *analysis, check_finding *finding, const string_vec *names);

/* Absolute, with the directory's links resolved but the file's own name kept. */
const char *words_path(check_analysis *analysis, const char *path);

#endif
