/* The text of a baseline, in either format. docs/baselines.md gives both, which are permanent. */
#ifndef BASELINE_FORMAT_H
#define BASELINE_FORMAT_H

#include "rules/rule.h"

#define BASELINE_MAGIC "mcaload-baseline"

typedef struct baseline_token {
    const char *text; /* with its escapes undone; "" for no subject */
    size_t line;
    bool hashed;
} baseline_token;

typedef VEC(baseline_token) baseline_tokens;

/* Accepts each of its subjects in each of its files. */
typedef struct baseline_block {
    const rule *rule;
    mcaload_severity severity;
    baseline_tokens files, subjects;
} baseline_block;

typedef struct baseline_content {
    int format;
    VEC(baseline_block *) blocks; /* in format 1, each has one file */
} baseline_content;

typedef struct baseline_hash {
    char text[9];
} baseline_hash;

baseline_hash baseline_hash_of(const char *subject);

/* Returns the text as one token of the file, with escapes. */
const char *baseline_spell(arena *memory, const char *token);

/* `path` only names the bytes in messages. */
mcaload_status baseline_syntax_parse(arena *memory, const char *path, const char *bytes,
                                     size_t size, baseline_content *parsed, mcaload_error *error);

/* Returns the text in the latest format. No subject of `content` may be hashed already. */
text baseline_syntax_print(arena *memory, const baseline_content *content);

#endif
