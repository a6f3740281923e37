/* The files that mcaload has in this process. Contexts that ask for one file in one way
 * share its record, and so its namespace. Any thread may call. */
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

typedef enum record_stage {
    STAGE_LOADING,
    STAGE_PUBLISHED,
    STAGE_STUCK,     /* it is of no more use, but something of it has stayed */
    STAGE_CONDEMNED, /* it holds only a key, and the `reason` for refusing that */
    STAGE_MISBOUND   /* it holds only the path of a file that a component opened by itself */
} record_stage;

/* What the imports of a file and its libraries let them do. */
typedef struct file_powers {
    bool opens_files, writes_text;
} file_powers;

/* The state of the process at one moment, as far as a file has the power to change it. */
typedef struct process_look {
    scan_mark loaded;
    bool single_threaded;
    patch_list text;
} process_look;

typedef struct file_identity {
    uint64_t device, inode;
} file_identity;

static inline file_identity record_identify(const ldso_file *file)
{
    return (file_identity){file->source.device, file->source.inode};
}

typedef VEC(file_identity) file_identities;
typedef VEC(struct load_entry *) load_entries;

/* Nothing above `users` changes once it is published. */
typedef struct load_entry {
    arena memory;    /* holds the record itself too */
    const char *key; /* the file's identity, and all of the request that affects the result */
    const char *path;
    const char *owner_key; /* of the file that it was opened for; may be NULL */
    const char *parameter; /* as in isolate_policy */
    void *handle;          /* in the main namespace; NULL if it has its own */
    bool was_loaded;       /* by somebody else, before that handle */
    component_namespace space;
    namespace_shares shares;
    const namespace_shares *founders; /* as in namespace_content */
    file_identities sole; /* in a namespace that `auto` made: the files that must not load twice */
    load_entries needs;   /* it is a user of these, which must outlast it */
    bool is_dependency;   /* it was opened only for a namespace to share */
    file_powers powers;
    elf_image image;
    mcaload_isolation isolation;
    const char *reason;
    string_vec warnings;         /* for the log of each user */
    VEC(brought_object) brought; /* the component first */

    size_t users;
    arena look_memory, later_memory;
    process_look look;      /* up to which all that it did has been judged */
    map warned;             /* of what it did later */
    patch_list hooks;       /* that it has placed */
    bool is_hooked_into;    /* even if there was no memory to list them */
    brought_object hooking; /* a hooking library in its namespace; else zero */
    record_stage stage;
    struct load_entry *next;
} load_entry;

/* A record of the caller's own, with one user. NULL if memory ran out. */
load_entry *record_new(const char *key, const char *path);
void record_free(load_entry *record);

/* A published record with that key, with one more user; or NULL. */
load_entry *record_find(const char *key);

/* The same, but if another thread is about to publish one, or one with any of its `sole` files,
 * waits a bounded time for it. If the result is NULL, others now wait likewise for `record`. This
 * keeps threads that start together from taking a namespace each. */
load_entry *record_find_or_claim(load_entry *record);

/* Whether a record with any of its `sole` files has been published. */
bool record_has_rival(const load_entry *record);

/* As record_find(), but `record` becomes the user. */
const load_entry *record_add_need(load_entry *record, const char *key);

/* A copy of the key of the published record that has the file among its `sole` ones, or NULL. */
const char *records_find_holder(arena *memory, const ldso_file *file);

void record_publish(load_entry *record);

/* Takes away a user. True if it was the last and `keep` is false: the record is then the caller's
 * own again, to unload and free. With `keep` it stays to be found. */
bool record_release(load_entry *record, bool keep);

/* Takes over for good a record whose namespace is lost, so that the file loses no second one. */
void record_mark_stuck(load_entry *record);
bool record_was_stuck(const char *key);

/* What a file opened or patched may outlast it, and would go unseen at its next load. So a refusal
 * for that stands for good. The verdict is NULL if there is none. */
void record_condemn(const load_entry *record, const char *reason);
const char *record_verdict(const char *key);

/* Files that components opened by themselves, and that were at fault. They may still be loaded. */
void records_add_misbound(const char *path);
string_vec records_list_misbound(arena *memory);

/* The powers of a file, with those of the files that were opened for it. */
file_powers records_join_powers(const load_entry *owner);

/* Those files, as far as they are in use, each with one more user. */
load_entries records_use_owned(arena *memory, const load_entry *owner);

/* These copy. The hooks include those of the files that were opened for the record. */
process_look record_last_look(load_entry *record, arena *memory);
void record_set_look(load_entry *record, const process_look *look);
patch_list record_hooks(load_entry *record, arena *memory);
void record_add_hook(load_entry *record, const patch *hook);
void record_set_hooking(load_entry *record, const live_object *library);

/* True unless it has been asked about this line before. */
bool record_is_news(load_entry *record, const char *line);

/* Whether the C library leads into it, or may come to. */
bool record_has_hooks(load_entry *record);

/* The path of a hooking library in a namespace, other than the one with this dynamic section. */
const char *records_find_hooking(arena *memory, const void *besides);

bool record_brought(const load_entry *record, const void *dynamic);

/* Whether a published record brought the object with this dynamic section. */
bool records_brought(const void *dynamic);

/* A self_origin_fn, whose asker is a record. */
self_origin records_find_origin(const void *dynamic, const void *asker);

/* The file names of the records that have a namespace of their own, and their number. */
size_t records_in_namespaces(text *names);

#endif
