#include "rules/engine/cases.h"

#include <string.h>

mcaload_severity rule_case_severity(const rule *row, const rule_case *the_case)
{
    static const mcaload_severity severities[] = {[VERDICT_CERTAIN] = MCALOAD_SEVERITY_ERROR,
                                                  [VERDICT_DOUBTFUL] = MCALOAD_SEVERITY_WARNING,
                                                  [VERDICT_HARMLESS] = MCALOAD_SEVERITY_NOTE};
    return the_case->verdict == VERDICT_USUAL ? row->severity : severities[the_case->verdict];
}

const char *rule_case_path(const rule_case *the_case)
{
    if (the_case->fault && the_case->fault->kind == LDSO_BAD_FILE)
        return the_case->fault->path;
    return the_case->object ? the_case->object->path : the_case->plugin->path;
}

bool rule_case_in_mode(const rules_pass *pass, const rule_case *the_case)
{
    return !the_case->modes || the_case->modes & 1U << pass->process->mode;
}

ldso_object *rules_new_object(rules_pass *pass, ldso_file *file, const char *path,
                              const ldso_object *loader)
{
    ldso_object *object = ARENA_NEW(pass->memory, ldso_object);
    if (object)
        *object = (ldso_object){.file = file, .path = path, .loader = loader};
    return object;
}

bool rules_first_time(rules_pass *pass, const rule *row, const void *key, size_t length)
{
    map *keys = map_obtain(pass->memory, &pass->seen, &row, sizeof row, sizeof *keys, NULL);
    return keys && map_add(pass->memory, keys, key, length);
}

void *rules_memo(rules_pass *pass, const void *owner, const void *key, size_t length, size_t size,
                 bool *fresh)
{
    map *memos = map_obtain(pass->memory, &pass->memos, &owner, sizeof owner, sizeof *memos, NULL);
    *fresh = false;
    return memos ? map_obtain(pass->memory, memos, key, length, size, fresh) : NULL;
}

/* Returns the finding or pool in `list` for the case's rule, kind, severity and key, and makes it
 * if there is none. Returns NULL once memory has run out. */
static rule_finding *find_group(rules_pass *pass, rule_findings *list, const rule *row,
                                const rule_case *the_case, const void *key, size_t length)
{
    const mcaload_severity severity = rule_case_in_mode(pass, the_case)
                                          ? rule_case_severity(row, the_case)
                                          : MCALOAD_SEVERITY_NOTE;
    const uintptr_t outer[] = {(uintptr_t)list, (uintptr_t)row, the_case->kind, severity};
    map *groups = map_obtain(pass->memory, &pass->groups, outer, sizeof outer, sizeof(map), NULL);
    if (pass->memory->failed)
        return NULL;
    bool fresh;
    rule_finding *group = map_obtain(pass->memory, groups, key, length, sizeof *group, &fresh);
    if (fresh) {
        *group = (rule_finding){
            .rule = row, .severity = severity, .process = pass->process, .number = list->count};
        VEC_PUSH(pass->memory, list, group);
    }
    return group;
}

static uintptr_t file_of(const ldso_object *object)
{
    return object ? (uintptr_t)object->file : 0;
}

/* Appends the case to its group in `list`, or adds its plugin to an equal case there. Only a
 * library's case can recur, from the next plugin that brings the library. */
static void add_case(rules_pass *pass, rule_findings *list, const rule *row, const void *group_key,
                     size_t length, rule_case the_case)
{
    rule_finding *group = find_group(pass, list, row, &the_case, group_key, length);
    if (!group)
        return;
    rule_cases *cases = &group->cases;
    const bool may_recur =
        the_case.plugin && !the_case.plugins && the_case.object && the_case.object->loader;
    the_case.plugins =
        the_case.plugins || !the_case.plugin ? the_case.plugins : &the_case.plugin->alone;
    the_case.siblings =
        the_case.siblings || !the_case.sibling ? the_case.siblings : &the_case.sibling->alone;
    the_case.modes = the_case.modes ? the_case.modes : IN_ANY_MODE;
    const uintptr_t key[] = {(uintptr_t)cases,
                             file_of(the_case.object),
                             (uintptr_t)the_case.subject,
                             file_of(the_case.meant.object),
                             file_of(the_case.landed.object),
                             (uintptr_t)the_case.fault,
                             (uintptr_t)the_case.siblings,
                             the_case.modes};
    /* The map holds each case's index plus 1. */
    const uintptr_t place = may_recur ? (uintptr_t)map_get(&pass->case_by_key, key, sizeof key) : 0;
    if (place) {
        rule_case *earlier = &cases->items[place - 1];
        earlier->plugins = process_group_add(pass->memory, earlier->plugins, the_case.plugin);
    } else if (VEC_PUSH(pass->memory, cases, the_case) && may_recur) {
        map_put(pass->memory, &pass->case_by_key, key, sizeof key, (void *)(uintptr_t)cases->count);
    }
}

void rules_add_case(rules_pass *pass, const rule *row, const char *key, rule_case the_case)
{
    add_case(pass, &pass->findings, row, key, strlen(key), the_case);
}

void rules_add_by_file(rules_pass *pass, const rule *row, const ldso_object *object,
                       rule_case the_case)
{
    add_case(pass, &pass->findings, row, &object->file, sizeof object->file, the_case);
}

void rules_add_clash(rules_pass *pass, const rule *row, rule_case the_case)
{
    add_case(pass, &pass->pools, row, the_case.subject, strlen(the_case.subject), the_case);
}

void rules_add_missing(rules_pass *pass, const rule *row, rule_case the_case)
{
    const ldso_file *file = the_case.object->file;
    add_case(pass, &pass->pools, row, &file, sizeof file, the_case);
}

static int compare_numbers(const void *a, const void *b)
{
    const size_t left = *(const size_t *)a, right = *(const size_t *)b;
    return (left > right) - (left < right);
}

/* Returns the key of a pool's finding: the files that clash, or the symbols that are missing. Only
 * a clash has a definition that was meant. */
static text finding_key(arena *memory, const rule_cases *cases)
{
    text key = {.memory = memory};
    VEC(size_t) files = {0};
    VEC_EACH(the_case, cases)
        if (the_case->meant.object) {
            VEC_PUSH(memory, &files, the_case->meant.object->file->number);
            VEC_PUSH(memory, &files, the_case->landed.object->file->number);
        } else {
            text_append(&key, the_case->subject, strlen(the_case->subject) + 1);
        }
    VEC_SORT(&files, compare_numbers);
    VEC_EACH(number, &files)
        if (number == files.items || *number != number[-1])
            text_add(&key, "%zu ", *number);
    return key;
}

void rules_merge_pools(rules_pass *pass)
{
    for (size_t i = 0; i < pass->pools.count && !pass->memory->failed; i++) {
        const rule_finding *pool = pass->pools.items[i];
        const text key = finding_key(pass->memory, &pool->cases);
        rule_finding *finding =
            find_group(pass, &pass->findings, pool->rule, pool->cases.items, key.bytes, key.length);
        if (finding && !finding->cases.count)
            finding->process = pool->process;
        for (size_t j = 0; finding && j < pool->cases.count; j++)
            VEC_PUSH(pass->memory, &finding->cases, pool->cases.items[j]);
    }
}
