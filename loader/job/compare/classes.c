#include "job/compare/classes.h"

enum {
    MOST_TRIED = 8 /* of the largest classes, that a way of loading may join */
};

static size_t count_files(const record *whole)
{
    size_t count = 0;
    VEC_EACH(each, &whole->processes)
        count += each->files.count;
    return count;
}

static int descending(size_t left, size_t right)
{
    return (left < right) - (left > right);
}

/* Those that got furthest come first, so that the others can join them. */
static int compare_progress(const void *a, const void *b)
{
    const tally_row *left = *(tally_row *const *)a, *right = *(tally_row *const *)b;
    int order = descending(record_is_finished(left->example), record_is_finished(right->example));
    order = order ? order : descending(count_files(left->example), count_files(right->example));
    return order ? order : descending(right->number, left->number);
}

static bool comes_before(const record_class *a, const record_class *b)
{
    if (a->members.count != b->members.count)
        return a->members.count > b->members.count;
    const bool a_works = a->example->end == RECORD_SUCCEEDED,
               b_works = b->example->end == RECORD_SUCCEEDED;
    return a_works != b_works ? a_works : a->number < b->number;
}

/* Adds the row's records to the class, unless they differ from it in more than where they ended. */
static bool join(arena *memory, record_class *class, const tally_row *row)
{
    arena scratch = {0};
    const differences found = differences_find(&scratch, row->example, class->example);
    const bool is_alike = !differences_have(&found, DIFFERENCE_UNFINISHED);
    if (is_alike)
        roster_set_merge(memory, &class->members, &row->holders);
    for (size_t i = 0; is_alike && i < found.list.count; i++) {
        const difference *each = found.list.items[i];
        if (each->kind != DIFFERENCE_UNFINISHED || !each->side)
            continue;
        const difference_item *item = each->items.items;
        roster_set_merge(memory, &class->unfinished, &row->holders);
        if (!class->unreached)
            class->unreached = item->files[1] ? path_name(item->files[1]->path) : item->name;
    }
    memory->failed |= scratch.failed;
    arena_free(&scratch);
    return is_alike;
}

record_classes classes_sort(const tally *counts)
{
    arena *memory = counts->members.memory;
    VEC(tally_row *) rows = {0};
    VEC_EACH(row, &counts->loadings.rows)
        VEC_PUSH(memory, &rows, *row);
    VEC_SORT(&rows, compare_progress);
    record_classes classes = {0};
    VEC_EACH(row, &rows) {
        size_t at = 0;
        while (at < classes.count && (at >= MOST_TRIED || !join(memory, &classes.items[at], *row)))
            at++;
        if (at == classes.count) {
            if (!VEC_PUSH(memory, &classes,
                          (record_class){.example = (*row)->example, .number = (*row)->number}))
                break;
            roster_set_merge(memory, &classes.items[at].members, &(*row)->holders);
        }
        const record_class moved = classes.items[at];
        for (; at && comes_before(&moved, &classes.items[at - 1]); at--)
            classes.items[at] = classes.items[at - 1];
        classes.items[at] = moved;
    }
    return classes;
}
