/* Lists the files, failed loads and contested names of one modelled process, real or predicted. */
#ifndef JOB_RECORD_INVENTORY_H
#define JOB_RECORD_INVENTORY_H

#include "job/record/record.h"
#include "rules/rule.h"

/* Start with inventory_begin(). */
typedef struct inventory {
    rules_pass pass;
    map *builds; /* for builds_name() */
    record_process made;
    map indexes, failed_names;
    map served,
        codes;    /* the symbols that serve others, and the text of their codes for each file */
    map by_query; /* the inventory_name of each name and version that has several definers */
    VEC(struct inventory_name *) names;
} inventory;

/* How a file came to be loaded. */
typedef struct inventory_arrival {
    const ldso_load *load;
    bool is_dlopen;            /* the load is one */
    const ldso_object *opener; /* who called it, and for which name; NULL if not known */
    const char *asked;
    record_mode mode;
} inventory_arrival;

inventory inventory_begin(process *model, map *builds);

/* Adds the object's file. Returns its entry, which moves at the next call; or NULL if it was there.
 */
record_file *inventory_add_file(inventory *list, const ldso_object *object,
                                const inventory_arrival *arrival);

/* Adds a load that failed, with its files. `cause` serves if the load has no fault, and may be
 * NULL. */
void inventory_add_failure(inventory *list, const inventory_arrival *arrival, const char *cause);

/* Notes where a reference in the namespace `model` landed. Add the files first. */
void inventory_add_binding(inventory *list, process *model, const ldso_object *user,
                           const elf_query *query, ldso_definition landed);

record_process inventory_end(inventory *list);

#endif
