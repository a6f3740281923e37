/* Parses a JSON document with Jansson, and takes typed values out of it.
 *
 * The first value of a wrong type sets `damage`, and each call returns something harmless from then
 * on. So a reader takes all that it wants, and tests once. `key` is NULL for the node itself. */
#ifndef JOB_RECORD_DOCUMENT_H
#define JOB_RECORD_DOCUMENT_H

#include "base/error.h"

typedef const struct json_t *document_node; /* NULL is a member that is absent */

typedef struct document {
    arena *memory; /* for the strings that are taken */
    arena tree;
    document_node root; /* NULL if it is no JSON */
    const char *damage;
} document;

/* Fails if Jansson is not installed. Call it before any other. */
mcaload_status document_open_library(mcaload_error *error);

/* Call document_end() whatever the result. Only one thread may parse. */
void document_parse(arena *memory, const char *bytes, size_t size, document *parsed);
void document_end(document *parsed);

void document_refuse(document *in, const char *key);

document_node document_member(document_node object, const char *key);
size_t document_length(document *in, document_node object, const char *key); /* 0 if it is absent */
document_node document_item(document_node object, const char *key, size_t index);

/* Declares `item` as each item of an array in turn. */
#define DOCUMENT_EACH(item, in, object, key)                                                       \
    for (size_t item##_at = 0, item##_count = document_length(in, object, key);                    \
         item##_at < item##_count && !(in)->damage; item##_at++)                                   \
        for (document_node item = document_item(object, key, item##_at); item; item = NULL)

const char *document_string(document *in, document_node object, const char *key);
const char *document_string_or_null(document *in, document_node object, const char *key);
string_vec document_strings(document *in, document_node object, const char *key);
bool document_bool(document *in, document_node object, const char *key); /* false if it is absent */

/* These return a number from 0 to below `limit`. The second returns -1 for null. */
long document_number(document *in, document_node object, const char *key, long limit);
long document_number_or_none(document *in, document_node object, const char *key, long limit);

/* Returns the index of the string among `names`. */
size_t document_choice(document *in, document_node object, const char *key,
                       const char *const *names, size_t count);

#endif
