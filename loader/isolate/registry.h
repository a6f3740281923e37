/* The files that mcaload has in this process. Contexts that ask for one file in one way share its
 * entry, and so its namespace. Any thread may call. */
#ifndef ISOLATE_REGISTRY_H
#define ISOLATE_REGISTRY_H

#include "isolate/dlmopen.h"
#include "live/patches.h"
#include "live/self.h"

/* An object that a load added to the process. */
typedef struct brought_object {
    const char *path;
    const void *dynamic; /* tells it from any other while it is loaded */
    uintptr_t start, end;
    bool made_itself_global;
} brought_object;

typedef enum entry_stage {
    ENTRY_LOADING,
    ENTRY_PUBLISHED,
    ENTRY_STUCK,  /* unusable, but something of it stays; so the file loses no second namespace */
    ENTRY_REFUSED /* holds only a key, and the `reason` for refusing that */
} entry_stage;

/* A set of the side effects that the imports of a file and its libraries make possible. */
typedef enum file_effects {
    MAY_DLOPEN = 1,
    MAY_PATCH_TEXT = 2
} file_effects;

/* The state of the process at one moment, as far as a file's side effects can change it. */
typedef struct process_snapshot {
    scan_mark loaded;
    bool single_threaded;
    patch_list text;
} process_snapshot;

typedef struct file_identity {
    uint64_t device, inode;
} file_identity;

typedef VEC(file_identity) file_identities;
typedef VEC(struct load_entry *) load_entries;

/* Nothing above `users` changes once the entry is published; a lock guards the rest. */
typedef struct load_entry {
    arena memory;    /* holds the entry itself too */
    const char *key; /* the file's identity, and all of the request that affects the result */
    const char *path;
    const char *owner_key; /* of the file that it was opened for; may be NULL */
    const char *parameter; /* as in isolate_policy */
    void *handle;          /* in the main namespace; NULL if it has its own */
    bool was_loaded;       /* by somebody else, before that handle */
    dlmopen_namespace space;
    namespace_shares shares;
    const namespace_shares *global_shares; /* `shares`; NULL in a group's namespace */
    file_identities exclusive; /* in a namespace that `auto` made: files that must not load twice */
    load_entries needs;        /* it is a user of these, which must outlast it */
    bool is_dependency;        /* as in isolate_policy */
    file_effects effects;
    elf_image image;
    mcaload_isolation isolation;
    const char *reason;
    string_vec warnings;         /* for the log of each user */
    VEC(brought_object) brought; /* the component first */

    size_t users;
    arena snapshot_memory, later_memory;
    process_snapshot snapshot; /* up to which its side effects have been judged */
    map warned;                /* the keys of the side effects that have been logged */
    patch_list hooks;          /* that it has placed */
    bool is_hooked_into;       /* even if there was no memory to list them */
    brought_object hooking;    /* a hooking library in its namespace; else zero */
    entry_stage stage;
    struct load_entry *next;
} load_entry;

/* Returns an entry with one user, which is not yet listed. NULL if memory ran out. */
load_entry *registry_new(const char *key, const char *path);
void registry_free(load_entry *entry);

/* Lists the entry at that stage. At any but ENTRY_PUBLISHED, the registry keeps it for good. */
void registry_insert(load_entry *entry, entry_stage stage);

/* Returns the entry with that key and stage, or NULL. A published one gets one more user. */
load_entry *registry_find(const char *key, entry_stage stage);

/* Finds a published entry with the key of `entry`. If another thread is loading one, or any of the
 * `exclusive` files, waits a bounded time for it. If the result is NULL, others now wait likewise
 * for `entry`. This keeps threads that start together from taking a namespace each. */
load_entry *registry_find_or_claim(load_entry *entry);

/* Returns whether a published entry has any of this one's `exclusive` files. */
bool registry_has_conflict(const load_entry *entry);

/* Returns the published entry that has the file among its `exclusive` ones, and adds it to the
 * `needs` of `user`. NULL if there is none. With no `user`, the result may only be tested. */
const load_entry *registry_find_holder(const ldso_file *file, load_entry *user);

/* Takes away a user. Returns true if it was the last and `keep` is false: the entry is then the
 * caller's again, to unload and free. With `keep` it stays to be found. */
bool registry_release(load_entry *entry, bool keep);

/* Lists a refusal of the entry's key for good. What a file opened or patched may outlast it, and
 * would go unseen at its next load. */
void registry_add_refusal(const load_entry *entry, const char *reason);

/* Returns the effects of a file, with those of the files that were opened for it. */
file_effects registry_join_effects(const load_entry *owner);

/* Returns the files that were opened for `owner` and are in use, each with one more user. */
load_entries registry_use_owned(arena *memory, const load_entry *owner);

/* Accessors, which copy. The hooks include those of the files that were opened for the entry. */
process_snapshot registry_get_snapshot(load_entry *entry, arena *memory);
void registry_set_snapshot(load_entry *entry, process_snapshot snapshot);
patch_list registry_get_hooks(load_entry *entry, arena *memory);
void registry_add_hook(load_entry *entry, const patch *hook);
void registry_set_hooking(load_entry *entry, const live_object *library);

/* Returns true the first time that it is given this entry and key. */
bool registry_warn_once(load_entry *entry, const char *key);

/* Returns whether the C library leads into the entry's files, or may come to. */
bool registry_has_hooks(load_entry *entry);

/* Returns the path of a hooking library in a namespace whose dynamic section is not `besides`. */
const char *registry_find_hooking(arena *memory, const void *besides);

/* Returns the object with this dynamic section if the entry brought it, else NULL. */
const brought_object *registry_find_brought(const load_entry *entry, const void *dynamic);

/* A self_origin_fn, which searches the published entries. Its asker is an entry, or NULL. */
self_origin registry_origin_of(const void *dynamic, const void *asker);

/* Appends the file names of the entries that have a namespace of their own. */
void registry_list_namespaces(arena *memory, string_vec *names);

#endif
