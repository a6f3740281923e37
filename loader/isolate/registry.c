#include "isolate/registry.h"

#include "base/fork_gate.h"

#include <pthread.h>
#include <string.h>
#include <time.h>

enum {
    /* The waiting thread may hold the loader's lock, which the other needs; so it must give up. */
    PATIENCE_MS = 2000
};

/* Never held across a call into the loader, a component or the host. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static load_entry *records;

static void take_lock(void)
{
    gated_lock(&lock);
}

static void give_lock(void)
{
    gated_unlock(&lock);
}

/* A child has none of the threads that were loading, so it must not wait for them. */
static void forget_claims(void)
{
    for (load_entry **link = &records; *link;)
        if ((*link)->stage == STAGE_LOADING)
            *link = (*link)->next;
        else
            link = &(*link)->next;
}

__attribute__((constructor)) static void prepare_for_fork(void)
{
    (void)pthread_atfork(NULL, NULL, forget_claims);
}

load_entry *record_new(const char *key, const char *path)
{
    arena memory = {0};
    load_entry *record = ARENA_NEW(&memory, load_entry);
    if (!record)
        return NULL;
    *record = (load_entry){.memory = memory, .users = 1};
    record->key = text_copy(&record->memory, key);
    record->path = text_copy(&record->memory, path);
    if (!record->memory.failed)
        return record;
    arena_free(&record->memory);
    return NULL;
}

static void unlist(const load_entry *record)
{
    for (load_entry **link = &records; *link; link = &(*link)->next)
        if (*link == record) {
            *link = record->next;
            return;
        }
}

static void list(load_entry *record)
{
    unlist(record);
    record->next = records;
    records = record;
}

void record_free(load_entry *record)
{
    take_lock();
    unlist(record);
    give_lock();
    arena_free(&record->look_memory);
    arena_free(&record->later_memory);
    arena_free(&record->memory);
}

static load_entry *listed(const char *key, record_stage stage)
{
    load_entry *record = records;
    while (record && (record->stage != stage || !text_equal(record->key, key)))
        record = record->next;
    if (record && stage == STAGE_PUBLISHED)
        record->users++;
    return record;
}

load_entry *record_find(const char *key)
{
    take_lock();
    load_entry *found = listed(key, STAGE_PUBLISHED);
    give_lock();
    return found;
}

const load_entry *record_add_need(load_entry *record, const char *key)
{
    /* The room comes first, so that no user is left over if memory runs out. */
    if (!VEC_PUSH(&record->memory, &record->needs, NULL))
        return NULL;
    load_entry *needed = record_find(key);
    record->needs.items[record->needs.count - 1] = needed;
    record->needs.count -= !needed;
    return needed;
}

static const load_entry *find_holder(file_identity file, record_stage stage)
{
    for (const load_entry *record = records; record; record = record->next)
        for (size_t i = 0; record->stage == stage && i < record->sole.count; i++)
            if (record->sole.items[i].device == file.device &&
                record->sole.items[i].inode == file.inode)
                return record;
    return NULL;
}

static bool has_rival(const load_entry *record, record_stage stage)
{
    VEC_EACH(file, &record->sole)
        if (find_holder(*file, stage))
            return true;
    return false;
}

bool record_has_rival(const load_entry *record)
{
    take_lock();
    const bool found = has_rival(record, STAGE_PUBLISHED);
    give_lock();
    return found;
}

const char *records_find_holder(arena *memory, const ldso_file *file)
{
    take_lock();
    const load_entry *holder = find_holder(record_identify(file), STAGE_PUBLISHED);
    const char *key = holder ? text_copy(memory, holder->key) : NULL;
    give_lock();
    return key;
}

load_entry *record_find_or_claim(load_entry *record)
{
    for (int waited = 0;; waited++) {
        take_lock();
        load_entry *found = listed(record->key, STAGE_PUBLISHED);
        const bool busy =
            !found && (listed(record->key, STAGE_LOADING) || has_rival(record, STAGE_LOADING));
        const bool claimed = !found && (waited == PATIENCE_MS || !busy);
        if (claimed)
            list(record);
        give_lock();
        if (found || claimed)
            return found;
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

static void list_at(load_entry *record, record_stage stage)
{
    take_lock();
    record->stage = stage;
    list(record);
    give_lock();
}

void record_publish(load_entry *record)
{
    list_at(record, STAGE_PUBLISHED);
}

void record_mark_stuck(load_entry *record)
{
    list_at(record, STAGE_STUCK);
}

bool record_was_stuck(const char *key)
{
    take_lock();
    const bool stuck = listed(key, STAGE_STUCK) != NULL;
    give_lock();
    return stuck;
}

bool record_release(load_entry *record, bool keep)
{
    take_lock();
    const bool over = --record->users == 0 && !keep;
    if (over)
        unlist(record);
    give_lock();
    return over;
}

void record_condemn(const load_entry *record, const char *reason)
{
    load_entry *verdict = record_new(record->key, record->path);
    if (verdict)
        verdict->reason = text_copy(&verdict->memory, reason);
    if (verdict && !verdict->memory.failed)
        list_at(verdict, STAGE_CONDEMNED);
    else if (verdict)
        record_free(verdict);
}

const char *record_verdict(const char *key)
{
    take_lock();
    const load_entry *verdict = listed(key, STAGE_CONDEMNED);
    give_lock();
    return verdict ? verdict->reason : NULL;
}

void records_add_misbound(const char *path)
{
    take_lock();
    const bool known = listed(path, STAGE_MISBOUND) != NULL;
    give_lock();
    load_entry *mark = known ? NULL : record_new(path, path);
    if (mark)
        list_at(mark, STAGE_MISBOUND);
}

string_vec records_list_misbound(arena *memory)
{
    string_vec paths = {0};
    take_lock();
    for (const load_entry *record = records; record; record = record->next)
        if (record->stage == STAGE_MISBOUND)
            VEC_PUSH(memory, &paths, record->path);
    give_lock();
    return paths;
}

static bool is_owned_by(const load_entry *record, const load_entry *owner)
{
    return record->stage == STAGE_PUBLISHED && record->owner_key &&
           text_equal(record->owner_key, owner->key);
}

file_powers records_join_powers(const load_entry *owner)
{
    file_powers all = owner->powers;
    take_lock();
    for (const load_entry *record = records; record; record = record->next) {
        if (!is_owned_by(record, owner))
            continue;
        all.opens_files |= record->powers.opens_files;
        all.writes_text |= record->powers.writes_text;
    }
    give_lock();
    return all;
}

load_entries records_use_owned(arena *memory, const load_entry *owner)
{
    load_entries owned = {0};
    take_lock();
    for (load_entry *record = records; record; record = record->next)
        if (is_owned_by(record, owner) && record->users && VEC_PUSH(memory, &owned, record))
            record->users++;
    give_lock();
    return owned;
}

process_look record_last_look(load_entry *record, arena *memory)
{
    take_lock();
    const process_look look = {record->look.loaded, record->look.single_threaded,
                               patches_copy(memory, &record->look.text)};
    give_lock();
    return look;
}

void record_set_look(load_entry *record, const process_look *look)
{
    arena memory = {0};
    const process_look copy = {look->loaded, look->single_threaded,
                               patches_copy(&memory, &look->text)};
    take_lock();
    if (!memory.failed) {
        const arena older = record->look_memory;
        record->look_memory = memory;
        record->look = copy;
        memory = older;
    }
    give_lock();
    arena_free(&memory);
}

patch_list record_hooks(load_entry *record, arena *memory)
{
    take_lock();
    patch_list hooks = patches_copy(memory, &record->hooks);
    for (const load_entry *library = records; library; library = library->next)
        for (size_t i = 0; is_owned_by(library, record) && i < library->hooks.all.count; i++)
            patches_add(memory, &hooks, library->hooks.all.items[i]);
    give_lock();
    return hooks;
}

void record_add_hook(load_entry *record, const patch *hook)
{
    take_lock();
    patches_add(&record->later_memory, &record->hooks, *hook);
    record->is_hooked_into = true;
    give_lock();
}

void record_set_hooking(load_entry *record, const live_object *library)
{
    take_lock();
    if (!record->hooking.dynamic)
        record->hooking = (brought_object){.path = text_copy(&record->later_memory, library->path),
                                           .dynamic = library->file.elf.dynamic};
    give_lock();
}

bool record_is_news(load_entry *record, const char *line)
{
    take_lock();
    const bool news =
        map_add_string(&record->later_memory, &record->warned, line) || record->later_memory.failed;
    give_lock();
    return news;
}

bool record_has_hooks(load_entry *record)
{
    take_lock();
    const bool hooked = record->is_hooked_into || record->hooking.dynamic;
    give_lock();
    return hooked;
}

const char *records_find_hooking(arena *memory, const void *besides)
{
    const char *path = NULL;
    take_lock();
    for (const load_entry *record = records; record && !path; record = record->next)
        if (record->hooking.dynamic && record->hooking.dynamic != besides)
            path = text_copy(memory, record->hooking.path);
    give_lock();
    return path;
}

static const brought_object *find_brought(const load_entry *record, const void *dynamic)
{
    VEC_EACH(object, &record->brought)
        if (object->dynamic == dynamic)
            return object;
    return NULL;
}

bool record_brought(const load_entry *record, const void *dynamic)
{
    return find_brought(record, dynamic) != NULL;
}

self_origin records_find_origin(const void *dynamic, const void *asker)
{
    const brought_object *found = NULL;
    take_lock();
    for (const load_entry *record = records; record && !found; record = record->next)
        if (record != asker && record->stage == STAGE_PUBLISHED)
            found = find_brought(record, dynamic);
    const self_origin origin = !found                      ? ORIGIN_HOST
                               : found->made_itself_global ? ORIGIN_GLOBAL_PLUGIN
                                                           : ORIGIN_PLUGIN;
    give_lock();
    return origin;
}

bool records_brought(const void *dynamic)
{
    return records_find_origin(dynamic, NULL) != ORIGIN_HOST;
}

size_t records_in_namespaces(text *names)
{
    size_t count = 0;
    take_lock();
    for (const load_entry *record = records; record; record = record->next)
        if (record->stage != STAGE_LOADING && record->isolation == MCALOAD_ISOLATION_NAMESPACE &&
            !record->space.joined)
            text_add(names, "%s%s%s", count++ ? ", " : "", path_name(record->path),
                     record->users && record->stage != STAGE_STUCK ? "" : " (cannot unload)");
    give_lock();
    return count;
}
