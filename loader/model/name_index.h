/* From a name to the files that define it, and from a file to the plugins that bring it. This is
 * how the checker covers every load order without trying any. */
#ifndef MODEL_NAME_INDEX_H
#define MODEL_NAME_INDEX_H

#include "model/process.h"

typedef struct name_use {
    process_plugin *plugin;
    ldso_object *object;
    size_t position; /* in the plugin's reach */
} name_use;

typedef VEC(name_use) name_uses;

typedef struct name_definer {
    const ldso_file *file;
    const Elf64_Sym *symbol;
} name_definer;

typedef VEC(name_definer) name_definer_list;
typedef struct name_index name_index;

/* Returns the index of the host and the loadable plugins, made once; NULL if memory ran out. */
name_index *name_index_of(process *model);

/* Returns the plugins that bring the file: none if only the host loads it. */
const name_uses *name_index_uses(const name_index *index, const ldso_file *file);

/* Cheaply counts the definers: 0, 1, or 2 for "perhaps several". With 1, `only` is set. */
int name_index_count(const name_index *index, const elf_query *query, name_definer *only);

/* Returns the definition in each file that would satisfy the query, up to `most` of them. */
name_definer_list name_index_definers(name_index *index, const elf_query *query, size_t most);

/* Returns every definition of the name, whatever its version. */
name_definer_list name_index_named(name_index *index, const elf_query *query);

/* Whether one is code and the other data, or they are data of two sizes. */
bool symbol_shapes_differ(const Elf64_Sym *a, const Elf64_Sym *b);

/* Whether any two definitions of the name differ in shape. */
bool name_index_is_mixed(name_index *index, const elf_query *query);

enum {
    NAME_INDEX_BATCH = 32
};

/* Makes it faster to count the definers of up to NAME_INDEX_BATCH references next. */
void name_index_prefetch(const name_index *index, const elf_reference *items, size_t count);

#endif
