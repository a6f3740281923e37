#include "job/compare/tally.h"

#include "base/hash.h"
#include "job/compare/wording.h"

enum {
    MOST_VALUES = 8 /* a variable with more is a launcher's count of something */
};

static uint64_t hash_string(const char *string)
{
    return string ? hash_bytes(string, strlen(string)) : 0;
}

static uint64_t combine(uint64_t a, uint64_t b)
{
    return hash_bytes((uint64_t[]){a, b}, 2 * sizeof a);
}

static uint64_t hash_contest(const record_contest *contest, const uint64_t *files)
{
    uint64_t names = 0, services = 0;
    VEC_EACH(name, &contest->names)
        names += hash_string(*name);
    VEC_EACH(service, &contest->services)
        VEC_EACH(user, &service->users)
            services += combine(files[*user], files[service->server]);
    return combine(names, services);
}

/* Returns a hash of what the process loaded and bound, whatever the order and the prefix. */
static uint64_t hash_process(arena *memory, const record_process *each)
{
    uint64_t *files = ARENA_ARRAY(memory, uint64_t, each->files.count);
    uint64_t sum = hash_string(path_name(each->program));
    for (size_t i = 0; files && i < each->files.count; i++) {
        const record_file *file = &each->files.items[i];
        files[i] = file->build ? hash_string(file->build)
                               : combine(hash_string(path_name(file->path)), (uint64_t)file->size);
        sum += combine(files[i], 2 * file->mode + file->deepbind);
    }
    VEC_EACH(failure, &each->failures)
        sum += hash_string(path_name(failure->name));
    for (size_t i = 0; files && i < each->contests.count; i++)
        sum += hash_contest(&each->contests.items[i], files);
    return sum;
}

/* Counts the record under the key. Returns the row, or NULL if memory ran out. */
static tally_row *count(arena *memory, tally_table *table, const void *key, size_t length,
                        size_t holder)
{
    bool fresh;
    tally_row *row = map_obtain(memory, &table->by_key, key, length, sizeof *row, &fresh);
    if (fresh) {
        row->number = table->rows.count;
        VEC_PUSH(memory, &table->rows, row);
    }
    if (row)
        roster_set_add(memory, &row->holders, holder);
    return row;
}

static void count_words(arena *memory, tally_table *table, const char *words, size_t holder)
{
    tally_row *row = count(memory, table, words, strlen(words), holder);
    if (row && !row->words)
        row->words = text_copy(memory, words);
}

static void count_value(tally *counts, const char *name, const char *value, size_t holder)
{
    arena *memory = counts->members.memory;
    bool fresh;
    tally_variable *variable =
        map_obtain(memory, &counts->variable_by_name, name, strlen(name), sizeof *variable, &fresh);
    if (fresh) {
        variable->name = text_copy(memory, name);
        VEC_PUSH(memory, &counts->variables, variable);
    }
    if (!variable)
        return;
    roster_set_add(memory, &variable->holders, holder);
    if (variable->values.rows.count < MOST_VALUES ||
        map_get_string(&variable->values.by_key, value))
        count_words(memory, &variable->values, value, holder);
}

const char *tally_end_words(arena *memory, const record *whole)
{
    const report *shown = &whole->shown;
    if (shown->parts.count)
        return whole->end == RECORD_SUCCEEDED ? "passed the check" : "failed the check";
    if (shown->signal)
        return text_format(memory, "died of %s", shown->signal);
    return whole->end == RECORD_RUNNING ? "had not ended when last recorded"
           : whole->end == RECORD_TOLD_TO_END
               ? "did not end when told to"
               : text_format(memory, "exited with status %d", shown->status);
}

static void count_circumstances(tally *counts, arena *scratch, const record *whole, size_t holder)
{
    arena *memory = counts->members.memory;
    count_words(memory, &counts->ends, tally_end_words(scratch, whole), holder);
    VEC_EACH(each, &whole->processes)
        if (each->stuck)
            count_words(memory, &counts->stalls, each->stuck, holder);
    for (size_t i = RECORD_HOST + 1; i < RECORD_FACTS; i++)
        if (whole->facts[i])
            count_value(counts, TEXT_CONCAT(scratch, "the ", record_fact_names[i]), whole->facts[i],
                        holder);
    const record_process *largest = record_main_process(whole);
    for (size_t i = 0; largest && i < largest->settings.count; i++)
        count_value(counts, largest->settings.items[i].name,
                    wording_value(scratch, &largest->settings.items[i]), holder);
}

void tally_add(tally *counts, const char *path, bool by_name, const record *whole, arena own)
{
    arena *memory = counts->members.memory;
    const size_t holder = roster_add(&counts->members, path, whole, by_name);
    bool is_needed = holder < COUNT_OF(counts->first);
    if (is_needed)
        counts->first[holder] = whole;
    /* A finished rank shows what an unfinished one would have loaded, and a crashed one has ties to
     * its findings. */
    uint64_t key = record_is_finished(whole) + 2 * whole->shown.counts[MCALOAD_SEVERITY_ERROR];
    VEC_EACH(each, &whole->processes)
        key += combine(hash_process(&own, each), 1);
    tally_row *row = count(memory, &counts->loadings, &key, sizeof key, holder);
    if (row && !row->example) {
        row->example = whole;
        is_needed = true;
    }
    VEC_EACH(finding, &whole->shown.findings) {
        const char *identity = record_finding_key(&own, finding);
        row = count(memory, &counts->findings, identity, strlen(identity), holder);
        if (row && (!row->finding || row->finding->severity < finding->severity)) {
            row->finding = finding;
            row->example = whole;
            row->gravest = (roster_set){0};
            is_needed = true;
        }
        if (row && row->finding->severity == finding->severity)
            roster_set_add(memory, &row->gravest, holder);
    }
    count_circumstances(counts, &own, whole, holder);
    memory->failed |= own.failed;
    if (!is_needed || !VEC_PUSH(memory, &counts->kept, own))
        arena_free(&own);
}

void tally_free(tally *counts)
{
    VEC_EACH(own, &counts->kept)
        arena_free(own);
}
