/* A declared parameter with its typed value. */
#ifndef CONFIG_PARAM_H
#define CONFIG_PARAM_H

#include "config/settings.h"

typedef struct param {
    const char *name;          /* in full: "coll_ring_chunk" */
    const mcaload_param *spec; /* has the short name */
    const char *default_value;
    const char *text; /* as set; but a boolean or a choice in its declared spelling */
    int64_t number;
    const setting *set; /* NULL if the default holds; it may have one of the former names */
    double real;        /* only of a real */
    const char *minimum, *maximum; /* as declared; NULL for no bound */
    string_vec former_names;
} param;

typedef VEC(param) param_vec;

/* The parameters that mcaload declares itself: for the process, each framework, each component. */
extern const mcaload_param spec_component_path, spec_param_files, spec_isolation, spec_verify;
extern const mcaload_param spec_list, spec_verbose;
extern const mcaload_param spec_priority, spec_component_isolation;

/* Parses `value` by its type. Returns NULL, or the end of a sentence that says what is allowed. */
const char *param_parse(arena *memory, const mcaload_param *spec, const char *value, param *parsed);

/* Parses the value of `set`, or `default_value` if `set` is NULL. Copies neither. Fails with
 * MCALOAD_ERR_SETTING, naming the source and what is allowed. */
mcaload_status param_resolve(arena *memory, const setting *set, const char *name,
                             const mcaload_param *spec, const char *default_value, param *resolved,
                             mcaload_error *error);

/* Gives a parsed value these bounds, each of which is "" or parses. Returns NULL if it is within
 * them, or else the end of a sentence that says what is allowed. */
const char *param_bound(arena *memory, param *value, const char *minimum, const char *maximum);

/* Returns NULL if `pattern` matches the whole of a string's value, or else the end of a sentence
 * that gives its `form`. */
const char *param_match(arena *memory, const param *value, const char *pattern, const char *form);

/* Returns "from 1 to 8", "at least 1" or "at most 8"; NULL without bounds. */
const char *param_range_text(arena *memory, const param *value);

/* Fails with MCALOAD_ERR_SETTING, naming the source, the setting and its `defect`. */
mcaload_status param_refuse(const param *value, const char *defect, mcaload_error *error);

/* Returns NULL if a declaration is sound, else what is wrong with it. */
const char *param_validate(arena *memory, const mcaload_param *spec);

const param *param_find(const param_vec *params, const char *short_name); /* or NULL */
const char *param_source(const param *value); /* "the default" if it is not set */
double param_real(const param *value);        /* its number, unless it is a real */
const char *param_type_name(mcaload_param_type type);

#endif
