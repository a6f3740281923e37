#include "baseline/draft.h"

#include "rules/engine/cases.h"

typedef struct drafter {
    arena *memory;
    baseline_names *names;
    baseline_content content;
    string_vec paths;
    map name_by_path, by_parties, by_files;
} drafter;

void baseline_paths_of(arena *memory, const rule_case *the_case, string_vec *paths)
{
    paths->count = 0;
    VEC_PUSH(memory, paths, rule_case_path(the_case));
    GROUP_EACH(member, the_case->plugins)
        VEC_PUSH(memory, paths, member->newest->path);
    if (the_case->meant.object && the_case->landed.object) {
        VEC_PUSH(memory, paths, the_case->meant.object->path);
        VEC_PUSH(memory, paths, the_case->landed.object->path);
    }
}

static int compare_tokens(const void *a, const void *b)
{
    return strcmp(((const baseline_token *)a)->text, ((const baseline_token *)b)->text);
}

static void sort_distinct(baseline_tokens *tokens)
{
    VEC_SORT(tokens, compare_tokens);
    VEC_KEEP(token, tokens, token == tokens->items || compare_tokens(token, token - 1) != 0);
}

/* Returns the block of the same rule and severity that `table` has under these tokens. If there is
 * none, enters `block` and returns it. */
static baseline_block *first_with(arena *memory, map *table, baseline_block *block,
                                  const baseline_tokens *tokens)
{
    text key = {.memory = memory};
    text_add(&key, "%d %s ", (int)block->severity, block->rule->name);
    VEC_EACH(token, tokens)
        text_append(&key, token->text, strlen(token->text) + 1);
    baseline_block *first = map_get(table, text_string(&key), key.length);
    if (!first)
        map_put(memory, table, text_string(&key), key.length, block);
    return first ? first : block;
}

static const char *name_of(drafter *work, const char *path)
{
    bool fresh;
    const char **name =
        map_obtain(work->memory, &work->name_by_path, path, strlen(path), sizeof *name, &fresh);
    if (fresh)
        *name = baseline_name_of(work->memory, work->names, path);
    return name ? *name : "";
}

/* Returns the block for the files of a case, or NULL if memory ran out. */
static baseline_block *block_for(drafter *work, const rule_finding *finding,
                                 const rule_case *the_case)
{
    /* Thousands of cases may have the same hundreds of plugins, which are then named once. */
    const void *parties[] = {finding, rule_case_path(the_case), the_case->plugins,
                             the_case->meant.object, the_case->landed.object};
    baseline_block *block = map_get(&work->by_parties, (const void *)parties, sizeof parties);
    if (block || !(block = ARENA_NEW(work->memory, baseline_block)))
        return block;
    *block = (baseline_block){.rule = finding->rule, .severity = finding->severity};
    baseline_paths_of(work->memory, the_case, &work->paths);
    VEC_EACH(path, &work->paths)
        VEC_PUSH(work->memory, &block->files, (baseline_token){.text = name_of(work, *path)});
    sort_distinct(&block->files);
    baseline_block *first = first_with(work->memory, &work->by_files, block, &block->files);
    if (first == block)
        VEC_PUSH(work->memory, &work->content.blocks, block);
    map_put(work->memory, &work->by_parties, (const void *)parties, sizeof parties, first);
    return first;
}

static void merge_same_subjects(arena *memory, baseline_content *content)
{
    map by_subjects = {0};
    size_t kept = 0;
    VEC_EACH(each, &content->blocks) {
        baseline_block *block = *each;
        sort_distinct(&block->subjects);
        baseline_block *first = first_with(memory, &by_subjects, block, &block->subjects);
        if (first == block)
            content->blocks.items[kept++] = block;
        for (size_t i = 0; first != block && i < block->files.count; i++)
            VEC_PUSH(memory, &first->files, block->files.items[i]);
    }
    content->blocks.count = kept;
    VEC_EACH(block, &content->blocks)
        sort_distinct(&(*block)->files);
}

static int compare_lists(const baseline_tokens *a, const baseline_tokens *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++) {
        const int order = compare_tokens(&a->items[i], &b->items[i]);
        if (order)
            return order;
    }
    return (a->count > b->count) - (a->count < b->count);
}

static int compare_blocks(const void *left, const void *right)
{
    const baseline_block *a = *(baseline_block *const *)left, *b = *(baseline_block *const *)right;
    int order = (int)b->severity - (int)a->severity;
    order = order ? order : strcmp(a->rule->name, b->rule->name);
    order = order ? order : compare_lists(&a->files, &b->files);
    return order ? order : compare_lists(&a->subjects, &b->subjects);
}

baseline_content baseline_draft(arena *memory, baseline_names *names, const rule_findings *findings)
{
    drafter work = {.memory = memory, .names = names};
    VEC_EACH(finding, findings) {
        if ((*finding)->severity == MCALOAD_SEVERITY_NOTE)
            continue;
        VEC_EACH(the_case, &(*finding)->cases) {
            baseline_block *block = block_for(&work, *finding, the_case);
            if (block)
                VEC_PUSH(memory, &block->subjects,
                         (baseline_token){.text = the_case->subject ? the_case->subject : ""});
        }
    }
    merge_same_subjects(memory, &work.content);
    VEC_SORT(&work.content.blocks, compare_blocks);
    return work.content;
}
