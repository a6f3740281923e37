#include "isolate/registry.h"

#include "base/fork_gate.h"

enum {
    /* The waiting thread may hold the loader's lock, which the other needs; so it must give up. */
    PATIENCE_MS = 2000
};

/* Never held across a call into the loader, a component or the host. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static load_entry *entries;

/* A forked child has none of the threads that were loading, so it must not wait for them. */
static void forget_claims(void)
{
    for (load_entry **link = &entries; *link;)
        if ((*link)->stage == ENTRY_LOADING)
            *link = (*link)->next;
        else
            link = &(*link)->next;
}

__attribute__((constructor)) static void prepare_for_fork(void)
{
    (void)pthread_atfork(NULL, NULL, forget_claims);
}

load_entry *registry_new(const char *key, const char *path)
{
    arena memory = {0};
    load_entry *entry = ARENA_NEW(&memory, load_entry);
    if (!entry)
        return NULL;
    *entry = (load_entry){.memory = memory, .users = 1};
    entry->key = text_copy(&entry->memory, key);
    entry->path = text_copy(&entry->memory, path);
    if (entry->memory.failed) {
        arena_free(&entry->memory);
        return NULL;
    }
    loaded_begin_keeping();
    return entry;
}

static void unlink_entry(const load_entry *entry)
{
    for (load_entry **link = &entries; *link; link = &(*link)->next)
        if (*link == entry) {
            *link = entry->next;
            return;
        }
}

static void link_entry(load_entry *entry)
{
    unlink_entry(entry);
    entry->next = entries;
    entries = entry;
}

void registry_free(load_entry *entry)
{
    gated_lock(&lock);
    unlink_entry(entry);
    gated_unlock(&lock);
    arena_free(&entry->snapshot_memory);
    arena_free(&entry->later_memory);
    arena_free(&entry->memory);
    loaded_end_keeping();
}

/* Does what registry_find() does, for a caller that holds the lock. */
static load_entry *find_listed(const char *key, entry_stage stage)
{
    load_entry *entry = entries;
    while (entry && (entry->stage != stage || !text_equal(entry->key, key)))
        entry = entry->next;
    if (entry && stage == ENTRY_PUBLISHED)
        entry->users++;
    return entry;
}

load_entry *registry_find(const char *key, entry_stage stage)
{
    gated_lock(&lock);
    load_entry *found = find_listed(key, stage);
    gated_unlock(&lock);
    return found;
}

static load_entry *find_holder(file_identity file, entry_stage stage)
{
    for (load_entry *entry = entries; entry; entry = entry->next)
        for (size_t i = 0; entry->stage == stage && i < entry->exclusive.count; i++)
            if (entry->exclusive.items[i].device == file.device &&
                entry->exclusive.items[i].inode == file.inode)
                return entry;
    return NULL;
}

static bool has_conflict(const load_entry *entry, entry_stage stage)
{
    VEC_EACH(file, &entry->exclusive)
        if (find_holder(*file, stage))
            return true;
    return false;
}

bool registry_has_conflict(const load_entry *entry)
{
    gated_lock(&lock);
    const bool found = has_conflict(entry, ENTRY_PUBLISHED);
    gated_unlock(&lock);
    return found;
}

const load_entry *registry_find_holder(const ldso_file *file, load_entry *user)
{
    gated_lock(&lock);
    load_entry *holder =
        find_holder((file_identity){file->source.device, file->source.inode}, ENTRY_PUBLISHED);
    if (holder && user && VEC_PUSH(&user->memory, &user->needs, holder))
        holder->users++;
    else if (user)
        holder = NULL;
    gated_unlock(&lock);
    return holder;
}

load_entry *registry_find_or_claim(load_entry *entry)
{
    for (int waited = 0;; waited++) {
        gated_lock(&lock);
        load_entry *found = find_listed(entry->key, ENTRY_PUBLISHED);
        const bool busy = !found && (find_listed(entry->key, ENTRY_LOADING) ||
                                     has_conflict(entry, ENTRY_LOADING));
        const bool claimed = !found && (waited == PATIENCE_MS || !busy);
        if (claimed)
            link_entry(entry);
        gated_unlock(&lock);
        if (found || claimed)
            return found;
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

void registry_insert(load_entry *entry, entry_stage stage)
{
    gated_lock(&lock);
    entry->stage = stage;
    link_entry(entry);
    gated_unlock(&lock);
}

bool registry_release(load_entry *entry, bool keep)
{
    gated_lock(&lock);
    const bool was_last = --entry->users == 0 && !keep;
    if (was_last)
        unlink_entry(entry);
    gated_unlock(&lock);
    return was_last;
}

void registry_add_refusal(const load_entry *entry, const char *reason)
{
    load_entry *refusal = registry_new(entry->key, entry->path);
    if (refusal)
        refusal->reason = text_copy(&refusal->memory, reason);
    if (refusal && !refusal->memory.failed)
        registry_insert(refusal, ENTRY_REFUSED);
    else if (refusal)
        registry_free(refusal);
}

static bool is_owned_by(const load_entry *entry, const load_entry *owner)
{
    return entry->stage == ENTRY_PUBLISHED && entry->owner_key &&
           text_equal(entry->owner_key, owner->key);
}

file_effects registry_join_effects(const load_entry *owner)
{
    file_effects effects = owner->effects;
    gated_lock(&lock);
    for (const load_entry *entry = entries; entry; entry = entry->next)
        if (is_owned_by(entry, owner))
            effects |= entry->effects;
    gated_unlock(&lock);
    return effects;
}

load_entries registry_use_owned(arena *memory, const load_entry *owner)
{
    load_entries owned = {0};
    gated_lock(&lock);
    for (load_entry *entry = entries; entry; entry = entry->next)
        if (is_owned_by(entry, owner) && entry->users && VEC_PUSH(memory, &owned, entry))
            entry->users++;
    gated_unlock(&lock);
    return owned;
}

process_snapshot registry_get_snapshot(load_entry *entry, arena *memory)
{
    gated_lock(&lock);
    process_snapshot snapshot = entry->snapshot;
    snapshot.text = patches_copy(memory, &snapshot.text);
    gated_unlock(&lock);
    return snapshot;
}

void registry_set_snapshot(load_entry *entry, process_snapshot snapshot)
{
    arena memory = {0};
    snapshot.text = patches_copy(&memory, &snapshot.text);
    gated_lock(&lock);
    if (!memory.failed) {
        const arena older = entry->snapshot_memory;
        entry->snapshot_memory = memory;
        entry->snapshot = snapshot;
        memory = older;
    }
    gated_unlock(&lock);
    arena_free(&memory);
}

patch_list registry_get_hooks(load_entry *entry, arena *memory)
{
    gated_lock(&lock);
    patch_list hooks = patches_copy(memory, &entry->hooks);
    for (const load_entry *library = entries; library; library = library->next)
        for (size_t i = 0; is_owned_by(library, entry) && i < library->hooks.patches.count; i++)
            patches_add(memory, &hooks, library->hooks.patches.items[i]);
    gated_unlock(&lock);
    return hooks;
}

void registry_add_hook(load_entry *entry, const patch *hook)
{
    gated_lock(&lock);
    patches_add(&entry->later_memory, &entry->hooks, *hook);
    entry->is_hooked_into = true;
    gated_unlock(&lock);
}

void registry_set_hooking(load_entry *entry, const live_object *library)
{
    gated_lock(&lock);
    if (!entry->hooking.dynamic)
        entry->hooking = (brought_object){.path = text_copy(&entry->later_memory, library->path),
                                          .dynamic = library->file.elf.dynamic};
    gated_unlock(&lock);
}

bool registry_warn_once(load_entry *entry, const char *key)
{
    gated_lock(&lock);
    const bool is_new =
        map_add_string(&entry->later_memory, &entry->warned, key) || entry->later_memory.failed;
    gated_unlock(&lock);
    return is_new;
}

bool registry_has_hooks(load_entry *entry)
{
    gated_lock(&lock);
    const bool hooked = entry->is_hooked_into || entry->hooking.dynamic;
    gated_unlock(&lock);
    return hooked;
}

const char *registry_find_hooking(arena *memory, const void *besides)
{
    const char *path = NULL;
    gated_lock(&lock);
    for (const load_entry *entry = entries; entry && !path; entry = entry->next)
        if (entry->hooking.dynamic && entry->hooking.dynamic != besides)
            path = text_copy(memory, entry->hooking.path);
    gated_unlock(&lock);
    return path;
}

const brought_object *registry_find_brought(const load_entry *entry, const void *dynamic)
{
    VEC_EACH(object, &entry->brought)
        if (object->dynamic == dynamic)
            return object;
    return NULL;
}

self_origin registry_origin_of(const void *dynamic, const void *asker)
{
    const brought_object *found = NULL;
    gated_lock(&lock);
    for (const load_entry *entry = entries; entry && !found; entry = entry->next)
        if (entry != asker && entry->stage == ENTRY_PUBLISHED)
            found = registry_find_brought(entry, dynamic);
    const self_origin origin = !found                      ? ORIGIN_HOST
                               : found->made_itself_global ? ORIGIN_GLOBAL_PLUGIN
                                                           : ORIGIN_PLUGIN;
    gated_unlock(&lock);
    return origin;
}

void registry_list_namespaces(arena *memory, string_vec *names)
{
    gated_lock(&lock);
    for (const load_entry *entry = entries; entry; entry = entry->next) {
        const char *note = entry->users && entry->stage != ENTRY_STUCK ? "" : " (cannot unload)";
        if (entry->stage != ENTRY_LOADING && entry->isolation == MCALOAD_ISOLATION_NAMESPACE &&
            !entry->space.joined)
            VEC_PUSH(memory, names, text_format(memory, "%s%s", path_name(entry->path), note));
    }
    gated_unlock(&lock);
}
