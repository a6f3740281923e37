#include "baseline/baseline.h"

#include "base/stored.h"
#include "baseline/draft.h"

#include <limits.h>

enum {
    MOST_SCANNED = 8, /* a file in more blocks than this has its answers remembered */
    MOST_STALE_NAMES = 3
};

/* There is no limit to the size, since whatever was written must be read. */
static const stored_kind kind = {.noun = "baseline",
                                 .magic = BASELINE_MAGIC,
                                 .option = "--write-baseline",
                                 .most_bytes = SIZE_MAX};

/* One file of one block. */
typedef struct mention {
    const baseline_block *block;
    const baseline_token *file;
    const map *names, *hashes; /* the block's subjects */
    unsigned char *found;      /* a bit for each subject; NULL until one is */
    baseline_entries stale;
    bool stale_is_current;
} mention;

typedef VEC(mention *) mentions;

typedef struct baseline_table {
    arena *memory; /* for what is kept between calls */
    int format;
    mentions all;
    map by_name, by_path; /* mentions: by the name as written, and by the path of a real file */
    map answers;
} baseline_table;

typedef struct subject {
    const char *name;
    baseline_hash hash;
} subject;

static void add_block(arena *memory, baseline_table *table, baseline_block *block)
{
    map *names = ARENA_NEW(memory, map), *hashes = ARENA_NEW(memory, map);
    if (!names || !hashes)
        return;
    size_t distinct = 0;
    VEC_EACH(token, &block->subjects) {
        map *set = token->hashed ? hashes : names;
        if (map_get_string(set, token->text))
            continue;
        baseline_token *kept = &block->subjects.items[distinct++];
        *kept = *token;
        map_put_string(memory, set, kept->text, kept);
    }
    block->subjects.count = distinct;
    VEC_EACH(file, &block->files) {
        mention *added = ARENA_NEW(memory, mention);
        mentions *same_name = map_obtain(memory, &table->by_name, file->text, strlen(file->text),
                                         sizeof *same_name, NULL);
        if (!added || !same_name)
            return;
        *added = (mention){.block = block, .file = file, .names = names, .hashes = hashes};
        VEC_PUSH(memory, same_name, added);
        VEC_PUSH(memory, &table->all, added);
    }
}

baseline_names *baseline_files(arena *memory, baseline *accepted)
{
    if (!accepted->names)
        accepted->names = ARENA_NEW(memory, baseline_names);
    return accepted->names;
}

mcaload_status baseline_parse(arena *memory, const char *path, const char *bytes, size_t size,
                              baseline *parsed, mcaload_error *error)
{
    *parsed = (baseline){0};
    baseline_content content;
    const mcaload_status status = baseline_syntax_parse(memory, path, bytes, size, &content, error);
    if (status)
        return status;
    if (!baseline_files(memory, parsed) || !(parsed->table = ARENA_NEW(memory, baseline_table)))
        return FAIL_MEMORY(error);
    *parsed->table = (baseline_table){.memory = memory, .format = content.format};
    VEC_EACH(block, &content.blocks)
        add_block(memory, parsed->table, *block);
    return memory->failed ? FAIL_MEMORY(error) : MCALOAD_OK;
}

mcaload_status baseline_read(arena *memory, const char *path, baseline *parsed,
                             mcaload_error *error)
{
    file_content content;
    const mcaload_status status = stored_read(memory, &kind, path, &content, error);
    return status ? status
                  : baseline_parse(memory, path, content.bytes, content.size, parsed, error);
}

/* Returns the mentions of a file; NULL if there are none, or memory ran out. */
static const mentions *mentions_of(arena *memory, const baseline *accepted, const char *path)
{
    baseline_table *table = accepted->table;
    if (table->format == 1)
        return map_get_string(&table->by_name, path_name(path));
    bool fresh;
    mentions *all = map_obtain(memory, &table->by_path, path, strlen(path), sizeof *all, &fresh);
    if (!fresh)
        return all;
    const string_vec names = baseline_names_of(memory, accepted->names, path);
    VEC_EACH(name, &names) {
        const mentions *some = map_get_string(&table->by_name, *name);
        for (size_t i = 0; some && i < some->count; i++)
            VEC_PUSH(memory, all, some->items[i]);
    }
    return all;
}

static bool is_found(const mention *mentioned, size_t index)
{
    return mentioned->found && mentioned->found[index / CHAR_BIT] >> index % CHAR_BIT & 1;
}

/* Marks one subject of the mention as found. Returns false if `listed` is NULL. */
static bool mark_found(arena *memory, mention *mentioned, const baseline_token *listed)
{
    if (!listed)
        return false;
    const baseline_tokens *subjects = &mentioned->block->subjects;
    const size_t index = (size_t)(listed - subjects->items);
    if (!mentioned->found)
        mentioned->found = ARENA_ARRAY(memory, unsigned char, subjects->count / CHAR_BIT + 1);
    if (mentioned->found && !is_found(mentioned, index)) {
        mentioned->found[index / CHAR_BIT] |= (unsigned char)(1U << index % CHAR_BIT);
        mentioned->stale_is_current = false;
    }
    return true;
}

static bool match_mentions(arena *memory, const mentions *list, const rule_finding *finding,
                           const subject *sought)
{
    bool listed = false;
    VEC_EACH(each, list) {
        mention *mentioned = *each;
        if (mentioned->block->rule != finding->rule)
            continue;
        const bool named =
            mark_found(memory, mentioned, map_get_string(mentioned->names, sought->name));
        const bool hashed =
            mark_found(memory, mentioned, map_get_string(mentioned->hashes, sought->hash.text));
        listed |= (named || hashed) && mentioned->block->severity >= finding->severity;
    }
    return listed;
}

static bool is_listed(const baseline *accepted, const rule_finding *finding, const char *path,
                      const subject *sought)
{
    arena *memory = accepted->table->memory;
    const mentions *list = mentions_of(memory, accepted, path);
    if (!list || list->count <= MOST_SCANNED)
        return list && match_mentions(memory, list, finding, sought);
    uint64_t key[] = {0, (uintptr_t)list, (uintptr_t)finding->rule, finding->severity};
    memcpy(key, sought->hash.text, sizeof *key);
    map *answers = &accepted->table->answers;
    if (map_get(answers, key, sizeof key))
        return true;
    return match_mentions(memory, list, finding, sought) &&
           map_add(memory, answers, key, sizeof key);
}

typedef struct tally {
    size_t listed, lacking;
    string_vec *novel; /* gets the pairs that are not listed; may be NULL */
    map in_novel;
} tally;

static const char *entry_key(arena *memory, const rule *row, const char *file, const char *subjects)
{
    return text_format(memory, "%s %s %s", row->name, baseline_spell(memory, file), subjects);
}

static void count_pairs(arena *memory, const baseline *accepted, const rule_finding *finding,
                        tally *counts)
{
    string_vec paths = {0};
    VEC_EACH(the_case, &finding->cases) {
        const char *name = the_case->subject ? the_case->subject : "";
        const subject sought = {name, baseline_hash_of(name)};
        baseline_paths_of(memory, the_case, &paths);
        VEC_EACH(path, &paths) {
            const bool listed = is_listed(accepted, finding, *path, &sought);
            ++*(listed ? &counts->listed : &counts->lacking);
            if (listed || !counts->novel)
                continue;
            const char *file =
                accepted->table->format == 1
                    ? path_name(*path)
                    : baseline_name_of(accepted->table->memory, accepted->names, *path);
            const char *pair = entry_key(memory, finding->rule, file, baseline_spell(memory, name));
            if (map_add_string(memory, &counts->in_novel, pair))
                VEC_PUSH(memory, counts->novel, pair);
        }
    }
}

bool baseline_accepts(arena *memory, const baseline *accepted, const rule_finding *finding,
                      string_vec *novel)
{
    if (!accepted->table || finding->severity == MCALOAD_SEVERITY_NOTE)
        return false;
    tally counts = {0};
    count_pairs(memory, accepted, finding, &counts);
    if (counts.listed && counts.lacking) {
        *novel = (string_vec){0};
        count_pairs(memory, accepted, finding, &(tally){.novel = novel});
    }
    return counts.listed && !counts.lacking;
}

static void add_stale(arena *memory, mention *mentioned, size_t line, const char *subjects)
{
    baseline_entry *entry = ARENA_NEW(memory, baseline_entry);
    if (entry && VEC_PUSH(memory, &mentioned->stale, entry))
        *entry = (baseline_entry){
            entry_key(memory, mentioned->block->rule, mentioned->file->text, subjects), line};
}

/* Makes an entry for each unfound line of format 1, or one for the mention in format 2. */
static void find_stale(arena *memory, int format, mention *mentioned)
{
    const baseline_tokens *subjects = &mentioned->block->subjects;
    text named = {.memory = memory};
    size_t shown = 0, unnamed = 0;
    mentioned->stale.count = 0;
    mentioned->stale_is_current = true;
    VEC_EACH(token, subjects) {
        if (is_found(mentioned, (size_t)(token - subjects->items)))
            continue;
        if (format == 1)
            add_stale(memory, mentioned, token->line, baseline_spell(memory, token->text));
        else if (token->hashed || shown == MOST_STALE_NAMES)
            unnamed++;
        else
            text_add(&named, "%s%s", shown++ ? " " : "", baseline_spell(memory, token->text));
    }
    if (unnamed && shown)
        text_add(&named, " and %zu more", unnamed);
    else if (unnamed)
        text_add(&named, "(%zu of %zu names)", unnamed, subjects->count);
    if (named.length)
        add_stale(memory, mentioned, mentioned->file->line, text_string(&named));
}

baseline_entries baseline_stale(arena *memory, const baseline *accepted, bool probed)
{
    baseline_entries stale = {0};
    for (size_t i = 0; accepted->table && i < accepted->table->all.count; i++) {
        mention *mentioned = accepted->table->all.items[i];
        if (mentioned->block->rule->needs_probe && !probed)
            continue;
        if (!mentioned->stale_is_current)
            find_stale(accepted->table->memory, accepted->table->format, mentioned);
        VEC_EACH(entry, &mentioned->stale)
            VEC_PUSH(memory, &stale, *entry);
    }
    return stale;
}

mcaload_status baseline_check_place(arena *memory, const char *path, mcaload_error *error)
{
    return stored_check(memory, &kind, path, error);
}

mcaload_status baseline_write(arena *memory, const char *path, const baseline *accepted,
                              const rule_findings *findings, mcaload_error *error)
{
    baseline_names none = {0};
    const baseline_content content =
        baseline_draft(memory, accepted->names ? accepted->names : &none, findings);
    const text printed = baseline_syntax_print(memory, &content);
    return stored_write(memory, &kind, path, &printed, error);
}
