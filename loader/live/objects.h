/* The objects that this process has loaded, read from memory since their files may have been
 * replaced. A view keeps its objects loaded, so that another thread's dlclose cannot unmap them. */
#ifndef LIVE_OBJECTS_H
#define LIVE_OBJECTS_H

#include "live/scan.h"
#include "model/slots.h"

typedef struct live_object {
    ldso_file file;                      /* first, so that a model's object leads back here */
    const char *path;                    /* as the loader names it; "" for the program */
    const struct live_object *needed_by; /* an earlier object that links it, or NULL */
    bool from_start;                     /* the process started with it, so it is global for good */
    bool recent;                         /* loaded after the `since` of a filter */
    bool held;
    loaded_object *loaded; /* NULL outside the main namespace */
    void *handle;          /* of ours, if it took one to hold it */
} live_object;

/* Returns the loaded object behind a model's, or NULL if that is only predicted. */
static inline const live_object *live_of(const ldso_object *object)
{
    return object && object->file->elf.image.loaded ? (const live_object *)object->file : NULL;
}

/* Returns the model's object for a loaded one, which may be NULL; NULL if the space has none. */
static inline ldso_object *live_in_space(const ldso_space *space, const live_object *object)
{
    const ldso_file *file = object ? &object->file : NULL;
    return map_get(&space->by_file, &file, sizeof file);
}

typedef VEC(live_object *) live_objects;

typedef struct live_view {
    arena *memory;
    void *program;        /* the handle of dlopen(NULL); NULL in a view of a namespace */
    live_objects objects; /* in load order */
    live_objects may_be_global;
    scan_source source; /* of the main namespace */
    bool has_unread;    /* in another: an object was left out */
    string_vec proxied; /* in another: the sonames of its proxies, which are not listed */
} live_view;

/* A view leaves out what cannot be read; test the arena's `failed`. Close the view either way. */

/* Returns a view of the objects that the process started with. It is one activity until closed. */
live_view live_view_main(arena *memory);
/* Returns whether the latest scan of the main namespace has left objects out. */
static inline bool live_view_is_partial(const live_view *view)
{
    return view->source.table && view->objects.count < view->source.table->objects.count;
}

/* Adds the objects that pass the filter. Returns true if any was new. */
bool live_view_widen(live_view *view, const scan_filter *filter);
/* Returns a view of the whole namespace of `handle`, which the caller keeps open. */
live_view live_view_namespace(arena *memory, void *handle);
void live_view_close(live_view *view);

/* Return the object that holds the address or answers to the name, or NULL. */
const live_object *live_at(const live_view *view, uintptr_t address);
const live_object *live_named(const live_view *view, const char *soname);

/* Returns an address inside the object of a handle: that of its dynamic section. */
uintptr_t live_address_of(void *handle);

/* Returns whether `object` is `root`, or was loaded because `root` links it. */
bool live_came_with(const live_object *object, const live_object *root);

/* Returns whether the object was opened by name with RTLD_DEEPBIND. */
bool live_is_deepbound(const live_object *object);

/* Adds the view's objects to a layout of this process's memory. */
void live_place(const live_view *view, slots_memory *layout);

/* Returns whether the symbol is a definition with one address for the whole process. An absolute 0
 * is the name of a version. */
static inline bool live_has_address(const Elf64_Sym *symbol)
{
    return elf_symbol_is_offered(symbol) && symbol->st_shndx != SHN_UNDEF && symbol->st_value &&
           ELF64_ST_TYPE(symbol->st_info) != STT_TLS;
}

/* Calls dlvsym, or dlsym if `version` is NULL. A miss leaves nothing behind for dlerror. */
void *live_symbol(void *handle, const char *name, const elf_version *version);

/* Returns a copy of what dlerror says. */
const char *live_error(arena *memory);

/* Returns a new handle on an object of the main namespace, or NULL if it has been unloaded. */
void *live_hold(const char *path);
void *live_hold_beside(void *handle, const char *path); /* in the namespace of `handle` */
void live_close(void *handle);                          /* which may be NULL */

#endif
