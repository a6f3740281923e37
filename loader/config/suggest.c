#include "config/suggest.h"

#include "base/spelling.h"

#include <sys/param.h>

enum {
    LONGEST_COMPARED = 127,
    MOST_EDITS = 3
};

/* Insertions, deletions, replacements and swaps of neighbours each count as one edit. */
static size_t edits_between(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t rows[3][LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i - 1) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            const bool same = ascii_lower(a[i - 1]) == ascii_lower(b[j - 1]);
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + !same);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

const char *suggest_nearest(const char *typed, const string_vec *names)
{
    const size_t length = strlen(typed);
    const char *nearest = NULL;
    size_t to_beat = MIN(1 + length / 5, MOST_EDITS) + 1;
    VEC_EACH(name, names) {
        const size_t other = strlen(*name);
        if (other > LONGEST_COMPARED || other >= length + to_beat || length >= other + to_beat)
            continue;
        const size_t edits = edits_between(typed, length, *name, other);
        if (edits < to_beat) {
            to_beat = edits;
            nearest = *name;
        }
    }
    return nearest;
}

const char *suggest_phrase(arena *memory, const char *typed, const string_vec *names)
{
    const char *nearest = suggest_nearest(typed, names);
    return nearest ? text_format(memory, "; did you mean %s?", nearest) : "";
}
