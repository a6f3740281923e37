#include "job/record/document.h"

#include "base/outside.h"

#include <dlfcn.h>
#include <jansson.h>
#include <setjmp.h>
#include <sys/param.h>

enum {
    MOST_GROWTH = 48, /* of a tree over its text; a list of empty objects would take more */
    MOST_TREE_BYTES = 1 << 30
};

/* Jansson is opened when needed. Linked, it would be in the global scope of the child of --probe,
 * and capture the json_* functions of any plugin. */
static struct {
    __typeof__(json_set_alloc_funcs) *json_set_alloc_funcs;
    __typeof__(json_loadb) *json_loadb;
    __typeof__(json_object_get) *json_object_get;
    __typeof__(json_array_size) *json_array_size;
    __typeof__(json_array_get) *json_array_get;
    __typeof__(json_string_value) *json_string_value;
    __typeof__(json_integer_value) *json_integer_value;
    /* Of the document that is being parsed: */
    arena *tree;
    size_t room;
    jmp_buf escape;
} jansson;

#define RESOLVE(name) (jansson.name = __extension__(__typeof__(name) *) dlsym(handle, #name))

/* Jansson 2.14 writes out of bounds after an allocation has failed, so it is never told of one. */
static void *allocate(size_t size)
{
    void *block = size <= jansson.room ? arena_alloc_unset(jansson.tree, size) : NULL;
    if (!block)
        longjmp(jansson.escape, 1);
    jansson.room -= size;
    return block;
}

static void keep(void *block)
{
    (void)block;
}

mcaload_status document_open_library(mcaload_error *error)
{
    void *handle = outside_open("libjansson.so.4");
    if (!handle || !RESOLVE(json_set_alloc_funcs) || !RESOLVE(json_loadb) ||
        !RESOLVE(json_object_get) || !RESOLVE(json_array_size) || !RESOLVE(json_array_get) ||
        !RESOLVE(json_string_value) || !RESOLVE(json_integer_value))
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "records cannot be read without Jansson (%s); install libjansson4 (apt) or "
                    "jansson (dnf)",
                    dlerror());
    jansson.json_set_alloc_funcs(allocate, keep);
    return MCALOAD_OK;
}

void document_parse(arena *memory, const char *bytes, size_t size, document *parsed)
{
    *parsed = (document){.memory = memory};
    jansson.tree = &parsed->tree;
    jansson.room = MIN(MOST_TREE_BYTES, (size + BUFSIZ) * MOST_GROWTH);
    if (setjmp(jansson.escape)) {
        memory->failed |= parsed->tree.failed;
        parsed->damage = "it has more values than a record of its size can";
        return;
    }
    json_error_t error;
    parsed->root = jansson.json_loadb(bytes, size, JSON_REJECT_DUPLICATES, &error);
    if (!parsed->root)
        parsed->damage = text_format(memory, "line %d is not JSON: %s", error.line, error.text);
}

void document_end(document *parsed)
{
    arena_free(&parsed->tree);
}

void document_refuse(document *in, const char *key)
{
    if (!in->damage)
        in->damage = key ? text_format(in->memory, "\"%s\" is missing, or has a wrong value", key)
                         : "a list has a wrong item";
}

document_node document_member(document_node object, const char *key)
{
    document_node value = key ? jansson.json_object_get(object, key) : object;
    return json_is_null(value) ? NULL : value;
}

/* Returns the value, or NULL if it is absent or of another type. */
static document_node typed(document *in, document_node object, const char *key, json_type type)
{
    document_node value = document_member(object, key);
    if (!value || json_typeof(value) == type)
        return value;
    document_refuse(in, key);
    return NULL;
}

size_t document_length(document *in, document_node object, const char *key)
{
    return jansson.json_array_size(typed(in, object, key, JSON_ARRAY));
}

document_node document_item(document_node object, const char *key, size_t index)
{
    return jansson.json_array_get(document_member(object, key), index);
}

const char *document_string_or_null(document *in, document_node object, const char *key)
{
    const char *value = jansson.json_string_value(typed(in, object, key, JSON_STRING));
    return value ? text_copy(in->memory, value) : NULL;
}

const char *document_string(document *in, document_node object, const char *key)
{
    const char *value = document_string_or_null(in, object, key);
    if (!value)
        document_refuse(in, key);
    return value ? value : "";
}

string_vec document_strings(document *in, document_node object, const char *key)
{
    string_vec strings = {0};
    DOCUMENT_EACH(item, in, object, key)
        VEC_PUSH(in->memory, &strings, document_string(in, item, NULL));
    return strings;
}

bool document_bool(document *in, document_node object, const char *key)
{
    return !json_is_false(document_member(object, key)) && typed(in, object, key, JSON_TRUE);
}

long document_number_or_none(document *in, document_node object, const char *key, long limit)
{
    document_node value = typed(in, object, key, JSON_INTEGER);
    const json_int_t number = jansson.json_integer_value(value);
    if (value && number >= 0 && number < limit)
        return (long)number;
    if (value)
        document_refuse(in, key);
    return -1;
}

long document_number(document *in, document_node object, const char *key, long limit)
{
    const long number = document_number_or_none(in, object, key, limit);
    if (number < 0)
        document_refuse(in, key);
    return number < 0 ? 0 : number;
}

size_t document_choice(document *in, document_node object, const char *key,
                       const char *const *names, size_t count)
{
    const char *value = jansson.json_string_value(document_member(object, key));
    for (size_t i = 0; i < count; i++)
        if (text_equal(value, names[i]))
            return i;
    document_refuse(in, key);
    return 0;
}
