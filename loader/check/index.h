/* From a name to the files that define it, and from a file to the plugins that bring it. This is
 * how the checker covers every load order without trying any. */
#ifndef CHECK_INDEX_H
#define CHECK_INDEX_H

#include "check/finding.h"

typedef struct check_use {
    check_plugin *plugin;
    link_object *object;
    size_t position; /* in the plugin's reach */
} check_use;

typedef VEC(check_use) check_uses;

typedef struct check_definer {
    const link_file *file;
    const Elf64_Sym *symbol;
} check_definer;

typedef VEC(check_definer) check_definers;
typedef struct check_index check_index;

/* Covers the host and the loadable plugins. NULL if memory ran out. */
check_index *check_index_build(const check_analysis *analysis);

/* Empty for a file that only the host loads. */
const check_uses *check_index_uses(const check_index *index, const link_file *file);

/* 0, 1, or 2 for "perhaps several", at little cost; with 1, `only` is set. */
int check_index_count(const check_index *index, const elf_query *query, check_definer *only);

/* The definition in each file that would satisfy the query. */
check_definers check_index_definers(check_index *index, const elf_query *query);

/* Every definition of the name, whatever its version. */
check_definers check_index_named(check_index *index, const elf_query *query);

/* Whether those definitions differ in kind or, as data, in size. */
bool check_index_is_mixed(check_index *index, const elf_query *query);

#endif
