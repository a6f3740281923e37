#include "job/compare/match.h"

#include "base/words.h"

enum {
    MOST_CANDIDATES = 64, /* of one name, that are weighed */
    MOST_MOVES = 16,
    WHEEL_HASH_DIGITS = 8 /* auditwheel renames libgomp.so.1 to libgomp-a34b3233.so.1 */
};

/* The likenesses by which files are paired, the surest first. */
typedef enum likeness {
    BY_NAME_AND_BUILD,
    BY_BUILD,
    BY_NAME,
    BY_STEM,
    LIKENESSES
} likeness;

const char *match_stem(arena *memory, const char *path)
{
    const char *name = path_name(path);
    size_t length = strcspn(name, ".");
    if (length > WHEEL_HASH_DIGITS + 1 && name[length - WHEEL_HASH_DIGITS - 1] == '-' &&
        strspn(name + length - WHEEL_HASH_DIGITS, "0123456789abcdef") == WHEEL_HASH_DIGITS)
        length -= WHEEL_HASH_DIGITS + 1;
    /* Digits are a version only if more of one follows, as in python3.11 and libc-2.28.so. */
    const bool has_version =
        name[length] == '.' && name[length + 1] >= '0' && name[length + 1] <= '9';
    while (has_version && length > 1 && strchr("0123456789-", name[length - 1]))
        length--;
    return text_slice(memory, name, length);
}

const record_file *match_partner(const match *pair, size_t side, const record_file *file)
{
    const long partner = pair->sides[side].partners[file - pair->sides[side].process->files.items];
    return partner == RECORD_NONE ? NULL : &pair->sides[!side].process->files.items[partner];
}

const record_file *match_asker(const match *pair, size_t side, const record_file *file)
{
    return file->asker == RECORD_NONE ? NULL : &pair->sides[side].process->files.items[file->asker];
}

bool match_same_build(const record_file *a, const record_file *b)
{
    return a->build && b->build ? text_equal(a->build, b->build)
                                : !a->size || !b->size || a->size == b->size;
}

/* Returns NULL if the file cannot be paired in that way. */
static const char *key_of(arena *memory, const record_file *file, likeness how)
{
    if (how == BY_NAME_AND_BUILD)
        return file->build ? TEXT_CONCAT(memory, path_name(file->path), "/", file->build) : NULL;
    return how == BY_BUILD  ? file->build
           : how == BY_NAME ? path_name(file->path)
                            : match_stem(memory, file->path);
}

/* Returns the length of the whole names that both paths end with, with their slashes. */
static size_t shared_tail(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t shared = 0;
    for (size_t n = 1; n <= a_length && n <= b_length && a[a_length - n] == b[b_length - n]; n++)
        shared = a[a_length - n] == '/' ? n : shared;
    return shared;
}

/* Python has many modules of one name, which their packages tell apart. */
static size_t closeness(const record_file *a, const record_file *b)
{
    return shared_tail(a->path, (size_t)(path_name(a->path) - a->path), b->path,
                       (size_t)(path_name(b->path) - b->path));
}

typedef struct candidates {
    record_indexes sides[2];
} candidates;

/* Pairs the closest two that are still free, until one side has none. */
static void pair_candidates(match *pair, const candidates *alike)
{
    match_side *first = &pair->sides[0], *second = &pair->sides[1];
    for (;;) {
        long best[2] = {RECORD_NONE, RECORD_NONE};
        size_t most = 0;
        VEC_EACH(a, &alike->sides[0])
            VEC_EACH(b, &alike->sides[1]) {
                if (first->partners[*a] != RECORD_NONE || second->partners[*b] != RECORD_NONE)
                    continue;
                const size_t close = 1 + closeness(&first->process->files.items[*a],
                                                   &second->process->files.items[*b]);
                if (close <= most)
                    continue;
                most = close;
                best[0] = *a;
                best[1] = *b;
            }
        if (!most)
            return;
        first->partners[best[0]] = best[1];
        second->partners[best[1]] = best[0];
    }
}

static void pair_files(arena *memory, match *pair, likeness how)
{
    map by_key = {0};
    VEC(candidates *) all = {0};
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < pair->sides[side].process->files.count; i++) {
            const char *key = pair->sides[side].partners[i] == RECORD_NONE
                                  ? key_of(memory, &pair->sides[side].process->files.items[i], how)
                                  : NULL;
            bool fresh = false;
            candidates *alike =
                key ? map_obtain(memory, &by_key, key, strlen(key), sizeof *alike, &fresh) : NULL;
            if (fresh)
                VEC_PUSH(memory, &all, alike);
            if (alike && alike->sides[side].count < MOST_CANDIDATES)
                VEC_PUSH(memory, &alike->sides[side], (long)i);
        }
    VEC_EACH(alike, &all)
        pair_candidates(pair, *alike);
}

static void add_move(arena *memory, match *pair, const char *from, const char *to)
{
    const size_t tail = shared_tail(from, strlen(from), to, strlen(to)),
                 from_length = strlen(from) - tail, to_length = strlen(to) - tail;
    if (!tail || !from_length || !to_length || pair->moves.count >= MOST_MOVES ||
        match_same_place(memory, pair, from, to))
        return;
    VEC_PUSH(
        memory, &pair->moves,
        (match_move){text_slice(memory, from, from_length), text_slice(memory, to, to_length)});
}

static bool is_moved(const match *pair, const char *first, const char *second)
{
    VEC_EACH(move, &pair->moves)
        if (text_starts(first, move->from) && text_starts(second, move->to) &&
            text_equal(first + strlen(move->from), second + strlen(move->to)))
            return true;
    return text_equal(first, second);
}

bool match_same_place(arena *memory, const match *pair, const char *first, const char *second)
{
    const string_vec a = text_split(memory, first, ":"), b = text_split(memory, second, ":");
    for (size_t i = 0; i < a.count && a.count == b.count; i++)
        if (!is_moved(pair, a.items[i], b.items[i]))
            return false;
    return a.count == b.count;
}

static void learn_from_partners(arena *memory, match *pair)
{
    match_side *first = &pair->sides[0], *second = &pair->sides[1];
    for (long i = 0; i < (long)first->process->files.count; i++) {
        const long other = first->partners[i];
        if (other == RECORD_NONE)
            continue;
        const record_file *a = &first->process->files.items[i],
                          *b = &second->process->files.items[other];
        if (a->build && text_equal(a->build, b->build) && !text_equal(a->path, b->path))
            add_move(memory, pair, a->path, b->path);
        if (a->mode == RECORD_FAILED || b->mode == RECORD_FAILED)
            continue;
        first->last_shared = i;
        second->last_shared = other > second->last_shared ? other : second->last_shared;
    }
}

static match match_processes(arena *memory, const record *const records[2],
                             const record_process *first, const record_process *second)
{
    match pair = {.sides = {{.process = first}, {.process = second}}};
    for (size_t side = 0; side < 2; side++) {
        const size_t count = pair.sides[side].process->files.count;
        pair.sides[side].is_finished = record_is_finished(records[side]);
        pair.sides[side].partners = ARENA_ARRAY(memory, long, count);
        for (size_t i = 0; !memory->failed && i < count; i++)
            pair.sides[side].partners[i] = RECORD_NONE;
    }
    for (likeness how = 0; how < LIKENESSES && !memory->failed; how++)
        pair_files(memory, &pair, how);
    if (!memory->failed)
        learn_from_partners(memory, &pair);
    return pair;
}

/* Returns the candidate that has the most files' names in common with the process, and the fewest
 * besides. */
static const record_process *find_likest(arena *memory, const record_process *wanted,
                                         const record *whole, const record_indexes *among)
{
    map names = {0};
    for (size_t i = 0; among->count > 1 && i < wanted->files.count; i++)
        map_add_string(memory, &names, path_name(wanted->files.items[i].path));
    const record_process *best = NULL;
    long best_score = 0;
    VEC_EACH(index, among) {
        const record_process *each = &whole->processes.items[*index];
        long score = 0;
        VEC_EACH(file, &each->files)
            score += map_get_string(&names, path_name(file->path)) ? 1 : -1;
        if (!best || score > best_score) {
            best = each;
            best_score = score;
        }
    }
    return best;
}

/* Returns the record_indexes of the processes of each program's stem. */
static map index_programs(arena *memory, const record *whole)
{
    map by_stem = {0};
    for (size_t i = 0; i < whole->processes.count; i++) {
        const char *stem = match_stem(memory, whole->processes.items[i].program);
        record_indexes *runs = map_obtain(memory, &by_stem, stem, strlen(stem), sizeof *runs, NULL);
        if (runs && runs->count < MOST_CANDIDATES)
            VEC_PUSH(memory, runs, (long)i);
    }
    return by_stem;
}

matches match_records(arena *memory, const record *const records[2], string_vec alone[2])
{
    matches found = {0};
    const map programs[] = {index_programs(memory, records[0]), index_programs(memory, records[1])};
    const record_process *mains[] = {record_main_process(records[0]),
                                     record_main_process(records[1])};
    /* The two may have called the program by different names. */
    const bool is_renamed = mains[0] && mains[1] &&
                            !map_get_string(&programs[1], match_stem(memory, mains[0]->program)) &&
                            !map_get_string(&programs[0], match_stem(memory, mains[1]->program));
    map paired = {0};
    for (size_t side = 0; side < 2; side++)
        VEC_EACH(each, &records[side]->processes) {
            const record_indexes *among =
                map_get_string(&programs[!side], match_stem(memory, each->program));
            const record_process *partner = among ? find_likest(memory, each, records[!side], among)
                                            : is_renamed && each == mains[side] ? mains[!side]
                                                                                : NULL;
            if (!partner)
                VEC_PUSH(memory, &alone[side], path_name(each->program));
            /* A job that was cut short may not have got as far as the second's other processes. */
            if (!partner ||
                (side && (map_get(&paired, &each, sizeof each) || !record_is_finished(records[0]))))
                continue;
            map_add(memory, &paired, &partner, sizeof partner);
            VEC_PUSH(
                memory, &found,
                match_processes(memory, records, side ? partner : each, side ? each : partner));
        }
    return found;
}
