/* From a name to the files that define it, and from a file to the plugins that bring it. This is
 * how the checker covers every load order without trying any. */
#ifndef MODEL_NAME_INDEX_H
#define MODEL_NAME_INDEX_H

#include "model/process.h"

typedef struct process_use {
    process_plugin *plugin;
    ldso_object *object;
    size_t position; /* in the plugin's reach */
} process_use;

typedef VEC(process_use) process_uses;

typedef struct process_definer {
    const ldso_file *file;
    const Elf64_Sym *symbol;
} process_definer;

typedef VEC(process_definer) process_definers;
typedef struct name_index name_index;

/* Covers the host and the plugins that can load; made on first use. NULL if memory ran out. */
name_index *name_index_of(process *model);

/* Empty for a file that only the host loads. */
const process_uses *name_index_uses(const name_index *index, const ldso_file *file);

/* 0, 1, or 2 for "perhaps several", at little cost; with 1, `only` is set. */
int name_index_count(const name_index *index, const elf_query *query, process_definer *only);

/* The definition in each file that would satisfy the query, up to `most` of them. */
process_definers name_index_definers(name_index *index, const elf_query *query, size_t most);

/* Every definition of the name, whatever its version. */
process_definers name_index_named(name_index *index, const elf_query *query);

/* Whether one is code and the other data, or they are data of two sizes. */
bool process_shapes_differ(const Elf64_Sym *a, const Elf64_Sym *b);

/* Whether any two definitions of the name differ so. */
bool name_index_is_mixed(name_index *index, const elf_query *query);

enum {
    NAME_INDEX_BATCH = 32
};

/* Makes it faster to count the definers of up to NAME_INDEX_BATCH references next. */
void name_index_prefetch(const name_index *index, const elf_reference *items, size_t count);

#endif
