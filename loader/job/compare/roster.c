#include "job/compare/roster.h"

#include "base/words.h"

enum {
    WORD_BITS = 64,
    MOST_RUNS = 6, /* of ranks, that a name shows */
    MOST_NAMES = 3,
    MOST_JOBS_TRIED = 64
};

bool roster_set_has(const roster_set *set, size_t number)
{
    return number / WORD_BITS < set->words.count &&
           (set->words.items[number / WORD_BITS] >> number % WORD_BITS & 1);
}

void roster_set_add(arena *memory, roster_set *set, size_t number)
{
    while (set->words.count <= number / WORD_BITS)
        if (!VEC_PUSH(memory, &set->words, 0))
            return;
    set->count += !roster_set_has(set, number);
    set->words.items[number / WORD_BITS] |= UINT64_C(1) << number % WORD_BITS;
}

/* Returns the first member from `from` on, or SIZE_MAX. */
static size_t next_member(const roster_set *set, size_t from)
{
    for (size_t at = from / WORD_BITS; at < set->words.count; at++) {
        const uint64_t word =
            set->words.items[at] &
            (at == from / WORD_BITS ? UINT64_MAX << from % WORD_BITS : UINT64_MAX);
        if (word)
            return at * WORD_BITS + (size_t)__builtin_ctzll(word);
    }
    return SIZE_MAX;
}

#define SET_EACH(number, set)                                                                      \
    for (size_t number = next_member(set, 0); number != SIZE_MAX;                                  \
         number = next_member(set, number + 1))

void roster_set_merge(arena *memory, roster_set *set, const roster_set *more)
{
    SET_EACH(number, more)
        roster_set_add(memory, set, number);
}

void roster_set_remove(roster_set *set, const roster_set *less)
{
    for (size_t i = 0; i < set->words.count && i < less->words.count; i++) {
        set->count -= (size_t)__builtin_popcountll(set->words.items[i] & less->words.items[i]);
        set->words.items[i] &= ~less->words.items[i];
    }
}

static size_t number_host(roster *all, const char *host)
{
    bool fresh = false;
    size_t *number = host ? map_obtain(all->memory, &all->host_numbers, host, strlen(host),
                                       sizeof *number, &fresh)
                          : NULL;
    if (fresh && VEC_PUSH(all->memory, &all->hosts, text_copy(all->memory, host)))
        *number = all->hosts.count;
    return number ? *number : 0;
}

static roster_job *find_job(roster *all, const char *path, const record *whole)
{
    arena *memory = all->memory, scratch = {0};
    const char *directory = path_directory(&scratch, path);
    const char *key = TEXT_CONCAT(&scratch, whole->job ? whole->job : "", "\n", directory);
    bool fresh;
    roster_job *found =
        map_obtain(memory, &all->job_by_key, key, strlen(key), sizeof *found, &fresh);
    if (fresh) {
        *found = (roster_job){.id = text_copy(memory, whole->job ? whole->job : ""),
                              .directory = text_copy(memory, directory),
                              .first_path = text_copy(memory, path),
                              .whole = found};
        VEC_PUSH(memory, &all->jobs, found);
    }
    memory->failed |= scratch.failed;
    arena_free(&scratch);
    return found;
}

size_t roster_add(roster *all, const char *path, const record *whole, bool by_name)
{
    roster_entry entry = {.first = all->count++,
                          .count = 1,
                          .rank = whole->rank,
                          .host = number_host(all, whole->facts[RECORD_HOST])};
    roster_job *own = by_name || whole->rank == RECORD_NONE ? NULL : find_job(all, path, whole);
    if (own && !roster_set_has(&own->ranks, (size_t)whole->rank)) {
        roster_set_add(all->memory, &own->ranks, (size_t)whole->rank);
        own->rank_count = whole->rank_count > own->rank_count ? whole->rank_count : own->rank_count;
        entry.job = own;
    } else {
        entry.path = text_copy(all->memory, path);
    }
    roster_entry *last = all->entries.count ? &all->entries.items[all->entries.count - 1] : NULL;
    if (last && entry.job && last->job == entry.job && last->host == entry.host &&
        last->rank + (long)last->count == entry.rank)
        last->count++;
    else
        VEC_PUSH(all->memory, &all->entries, entry);
    return entry.first;
}

/* Records may have been gathered into a directory for each host or rank. */
static bool is_part_of(const roster_job *part, const roster_job *whole)
{
    if (!text_equal(part->id, whole->id) || part->rank_count != whole->rank_count)
        return false;
    SET_EACH(rank, &part->ranks)
        if (roster_set_has(&whole->ranks, rank))
            return false;
    return true;
}

void roster_close(roster *all)
{
    size_t kept = 0;
    VEC_EACH(slot, &all->jobs) {
        roster_job *part = *slot;
        for (size_t i = 0; i < kept && i < MOST_JOBS_TRIED && part->whole == part; i++)
            if (is_part_of(part, all->jobs.items[i]))
                part->whole = all->jobs.items[i];
        if (part->whole == part)
            all->jobs.items[kept++] = part;
        else
            roster_set_merge(all->memory, &part->whole->ranks, &part->ranks);
    }
    all->jobs.count = kept;
    /* Among other records, a job's only rank is better known by its file. */
    VEC_EACH(entry, &all->entries)
        if (entry->job && entry->job->whole->ranks.count == 1 && all->count > 1) {
            entry->path = entry->job->first_path;
            entry->job = NULL;
        }
    VEC_KEEP(each, &all->jobs, (*each)->ranks.count > 1 || all->count == 1);
}

bool roster_shares_directory(const roster *all, const roster_job *own)
{
    for (size_t i = 0; i < all->jobs.count && i < MOST_JOBS_TRIED; i++)
        if (all->jobs.items[i] != own && text_equal(all->jobs.items[i]->directory, own->directory))
            return true;
    return false;
}

/* Returns "ranks 8-11", and says of which job if there are several. Appends them to `members`. */
static const char *name_ranks(const roster *all, const roster_job *own, const roster_set *ranks,
                              report_members *members)
{
    arena *memory = all->memory;
    text name = {.memory = memory};
    size_t runs = 0, shown = 0;
    for (size_t first = next_member(ranks, 0), end; first != SIZE_MAX;
         first = next_member(ranks, end)) {
        for (end = first; roster_set_has(ranks, end); end++)
            if (all->lists_ranks)
                VEC_PUSH(memory, &members->ranks, (long)end);
        if (runs++ >= MOST_RUNS && !all->verbose)
            continue;
        text_add(&name, "%s%zu", shown ? "," : ranks->count > 1 ? "ranks " : "rank ", first);
        if (end - first > 1)
            text_add(&name, "-%zu", end - 1);
        shown += end - first;
    }
    if (shown < ranks->count)
        text_add(&name, " and %zu more", ranks->count - shown);
    const bool shares_directory = roster_shares_directory(all, own);
    if (all->jobs.count > 1)
        text_add(&name, shares_directory ? " of the job of %s" : " of %s",
                 shares_directory ? own->first_path : own->directory);
    return text_string(&name);
}

static const char *list_some(const roster *all, const string_vec *names)
{
    return words_list(all->memory, names,
                      all->verbose || names->count <= MOST_NAMES ? names->count : MOST_NAMES - 1);
}

static void describe(roster *all, const roster_set *records, report_members *members)
{
    arena *memory = all->memory;
    roster_set hosts = {0};
    map ranks_by_job = {0};
    const roster_entry *entry = all->entries.items;
    SET_EACH(number, records) {
        while (number >= entry->first + entry->count)
            entry++;
        if (entry->host)
            roster_set_add(memory, &hosts, entry->host - 1);
        roster_set *ranks = entry->job ? map_obtain(memory, &ranks_by_job, &entry->job->whole,
                                                    sizeof entry->job, sizeof *ranks, NULL)
                                       : NULL;
        if (ranks)
            roster_set_add(memory, ranks, (size_t)entry->rank + number - entry->first);
        else if (!entry->job)
            VEC_PUSH(memory, &members->records, entry->path);
    }
    SET_EACH(host, &hosts)
        VEC_PUSH(memory, &members->hosts, all->hosts.items[host]);
    string_vec parts = {0};
    VEC_EACH(each, &all->jobs) {
        const roster_set *ranks = map_get(&ranks_by_job, each, sizeof *each);
        if (ranks)
            VEC_PUSH(memory, &parts, name_ranks(all, *each, ranks, members));
    }
    if (members->records.count)
        VEC_PUSH(memory, &parts, list_some(all, &members->records));
    members->name = list_some(all, &parts);
    members->words = hosts.count ? text_format(memory, "%s, on %s,", members->name,
                                               list_some(all, &members->hosts))
                                 : members->name;
    members->are_several = records->count > 1;
}

const report_members *roster_describe(roster *all, const roster_set *records)
{
    static const report_members nobody = {.name = "", .words = ""};
    bool fresh = false;
    report_members *members =
        all->memory->failed || !records->count
            ? NULL
            : map_obtain(all->memory, &all->named, records->words.items,
                         records->words.count * sizeof(uint64_t), sizeof *members, &fresh);
    if (fresh)
        describe(all, records, members);
    return members ? members : &nobody;
}

const report_members *roster_missing(roster *all, const roster_job *the_job)
{
    roster_set missing = {0};
    size_t end = (size_t)the_job->rank_count;
    SET_EACH(rank, &the_job->ranks)
        end = rank >= end ? rank + 1 : end;
    for (size_t rank = 0; rank < end; rank++)
        if (!roster_set_has(&the_job->ranks, rank))
            roster_set_add(all->memory, &missing, rank);
    report_members *members = missing.count ? ARENA_NEW(all->memory, report_members) : NULL;
    if (members) {
        members->name = members->words = name_ranks(all, the_job, &missing, members);
        members->are_several = missing.count > 1;
    }
    return members;
}
