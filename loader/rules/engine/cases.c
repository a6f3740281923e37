#include "rules/engine/cases.h"

#include <string.h>

typedef const char *pool_key_fn(arena *memory, const rule_cases *cases);

/* Cases that are sure to share a finding, though it is not known yet which. */
typedef struct rules_pool {
    const rule *rule;
    rule_cases cases;
    pool_key_fn *finding_key;
} rules_pool;

typedef VEC(size_t) number_vec;

mcaload_severity rule_case_severity(const rule *broken, const rule_case *the_case)
{
    static const mcaload_severity severities[] = {[VERDICT_CERTAIN] = MCALOAD_SEVERITY_ERROR,
                                                  [VERDICT_DOUBTFUL] = MCALOAD_SEVERITY_WARNING,
                                                  [VERDICT_HARMLESS] = MCALOAD_SEVERITY_NOTE};
    return the_case->verdict == VERDICT_USUAL ? broken->severity : severities[the_case->verdict];
}

const char *rule_severity_name(mcaload_severity severity)
{
    return severity == MCALOAD_SEVERITY_ERROR     ? "error"
           : severity == MCALOAD_SEVERITY_WARNING ? "warning"
                                                  : "note";
}

const char *rule_case_path(const rule_case *the_case)
{
    if (the_case->fault && the_case->fault->kind == LDSO_BAD_FILE)
        return the_case->fault->path;
    return the_case->object ? the_case->object->path : the_case->plugin->path;
}

static mcaload_severity severity_in_mode(const rules_pass *pass, const rule *broken,
                                         const rule_case *the_case)
{
    return the_case->modes & 1U << pass->process->mode ? rule_case_severity(broken, the_case)
                                                       : MCALOAD_SEVERITY_NOTE;
}

/* Keys are made for every case, so with no formatting and nearly always with no allocation. */
typedef struct map_key {
    unsigned char room[256], *bytes;
    size_t length;
} map_key;

static void make_key(arena *memory, map_key *made, uintptr_t first, uintptr_t second,
                     const void *rest, size_t length)
{
    const uintptr_t head[] = {first, second};
    made->length = sizeof head + length;
    made->bytes =
        made->length <= sizeof made->room ? made->room : arena_alloc(memory, made->length, 1);
    if (!made->bytes) {
        made->bytes = made->room;
        made->length = length = 0;
    }
    memcpy(made->bytes, head, sizeof head);
    memcpy(made->bytes + sizeof head, rest, length);
}

static void make_case_key(const rules_pass *pass, map_key *made, const rule *broken,
                          const rule_case *the_case, const void *rest, size_t length)
{
    make_key(pass->memory, made, (uintptr_t)broken,
             (uintptr_t)the_case->kind << 8 | severity_in_mode(pass, broken, the_case), rest,
             length);
}

bool rules_see_first(rules_pass *pass, const rule *asking, const void *key, size_t length)
{
    map_key whole;
    make_key(pass->memory, &whole, (uintptr_t)asking, 0, key, length);
    return map_add(pass->memory, &pass->seen, whole.bytes, whole.length);
}

void *rules_recall(rules_pass *pass, const void *owner, const void *key, size_t length, size_t size,
                   bool *fresh)
{
    map_key whole;
    make_key(pass->memory, &whole, (uintptr_t)owner, 0, key, length);
    void *memo = map_get(&pass->memos, whole.bytes, whole.length);
    *fresh = !memo && (memo = arena_alloc(pass->memory, 1, size));
    if (*fresh)
        map_put(pass->memory, &pass->memos, whole.bytes, whole.length, memo);
    return memo;
}

static rule_finding *finding_for(rules_pass *pass, const rule *broken, const rule_case *the_case,
                                 const void *bytes, size_t length)
{
    map_key whole;
    make_case_key(pass, &whole, broken, the_case, bytes, length);
    rule_finding *finding = map_get(&pass->by_key, whole.bytes, whole.length);
    if (finding || !(finding = ARENA_NEW(pass->memory, rule_finding)))
        return finding;
    *finding = (rule_finding){.rule = broken,
                              .severity = severity_in_mode(pass, broken, the_case),
                              .number = pass->findings.count};
    map_put(pass->memory, &pass->by_key, whole.bytes, whole.length, finding);
    VEC_PUSH(pass->memory, &pass->findings, finding);
    return finding;
}

static uintptr_t file_of(const ldso_object *object)
{
    return object ? (uintptr_t)object->file : 0;
}

/* Only a library's case can come again, from the next plugin that brings it. */
static void add_case(rules_pass *pass, rule_cases *cases, rule_case the_case)
{
    const bool may_recur =
        the_case.plugin && !the_case.plugins && the_case.object && the_case.object->loader;
    the_case.plugins =
        the_case.plugins || !the_case.plugin ? the_case.plugins : &the_case.plugin->alone;
    the_case.others = the_case.others || !the_case.other ? the_case.others : &the_case.other->alone;
    const uintptr_t facts[] = {(uintptr_t)cases,
                               file_of(the_case.object),
                               (uintptr_t)the_case.subject,
                               file_of(the_case.meant.object),
                               file_of(the_case.landed.object),
                               (uintptr_t)the_case.fault,
                               (uintptr_t)the_case.others,
                               the_case.modes};
    /* It counts from 1. */
    const uintptr_t place = may_recur ? (uintptr_t)map_get(&pass->by_case, facts, sizeof facts) : 0;
    if (place) {
        rule_case *earlier = &cases->items[place - 1];
        earlier->plugins = process_group_add(pass->memory, earlier->plugins, the_case.plugin);
    } else if (VEC_PUSH(pass->memory, cases, the_case) && may_recur) {
        map_put(pass->memory, &pass->by_case, facts, sizeof facts, (void *)(uintptr_t)cases->count);
    }
}

static void record(rules_pass *pass, const rule *broken, const void *bytes, size_t length,
                   const rule_case *the_case)
{
    rule_finding *finding = finding_for(pass, broken, the_case, bytes, length);
    if (finding)
        add_case(pass, &finding->cases, *the_case);
}

void rules_add_case(rules_pass *pass, const rule *broken, const char *key, rule_case the_case)
{
    record(pass, broken, key, strlen(key), &the_case);
}

void rules_add_by_file(rules_pass *pass, const rule *broken, const ldso_object *object,
                       rule_case the_case)
{
    record(pass, broken, &object->file, sizeof object->file, &the_case);
}

static void add_to_pool(rules_pass *pass, const rule *broken, const void *bytes, size_t length,
                        pool_key_fn *finding_key, const rule_case *the_case)
{
    map_key whole;
    make_case_key(pass, &whole, broken, the_case, bytes, length);
    rules_pool *pool = map_get(&pass->pool_by_key, whole.bytes, whole.length);
    if (!pool && (pool = ARENA_NEW(pass->memory, rules_pool))) {
        *pool = (rules_pool){.rule = broken, .finding_key = finding_key};
        map_put(pass->memory, &pass->pool_by_key, whole.bytes, whole.length, pool);
        VEC_PUSH(pass->memory, &pass->pools, pool);
    }
    if (pool)
        add_case(pass, &pool->cases, *the_case);
}

static int compare_numbers(const void *a, const void *b)
{
    const size_t left = *(const size_t *)a, right = *(const size_t *)b;
    return (left > right) - (left < right);
}

static const char *files_key(arena *memory, const rule_cases *cases)
{
    number_vec numbers = {0};
    VEC_EACH(the_case, cases) {
        VEC_PUSH(memory, &numbers, the_case->meant.object->file->number);
        VEC_PUSH(memory, &numbers, the_case->landed.object->file->number);
    }
    VEC_SORT(&numbers, compare_numbers);
    text list = {.memory = memory};
    for (size_t i = 0; i < numbers.count; i++)
        if (i == 0 || numbers.items[i] != numbers.items[i - 1])
            text_add(&list, "%zu ", numbers.items[i]);
    return text_string(&list);
}

static const char *names_key(arena *memory, const rule_cases *cases)
{
    text list = {.memory = memory};
    VEC_EACH(the_case, cases)
        text_append(&list, the_case->subject, strlen(the_case->subject) + 1);
    uint64_t digest = 0;
    for (size_t i = 0; i < list.length; i++)
        digest = digest * 131 + (unsigned char)list.bytes[i];
    return text_format(memory, "%zu %jx", list.length, (uintmax_t)digest);
}

void rules_add_clash(rules_pass *pass, const rule *broken, rule_case the_case)
{
    add_to_pool(pass, broken, the_case.subject, strlen(the_case.subject), files_key, &the_case);
}

void rules_add_lack(rules_pass *pass, const rule *broken, rule_case the_case)
{
    add_to_pool(pass, broken, &the_case.object->file, sizeof the_case.object->file, names_key,
                &the_case);
}

void rules_gather(rules_pass *pass)
{
    VEC_EACH(slot, &pass->pools) {
        const rules_pool *pool = *slot;
        const char *name = pool->finding_key(pass->memory, &pool->cases);
        rule_finding *finding =
            pool->cases.count ? finding_for(pass, pool->rule, pool->cases.items, name, strlen(name))
                              : NULL;
        for (size_t i = 0; finding && i < pool->cases.count; i++)
            VEC_PUSH(pass->memory, &finding->cases, pool->cases.items[i]);
    }
    pass->pools.count = 0;
    pass->pool_by_key = (map){0};
}
