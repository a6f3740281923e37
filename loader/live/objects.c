#include "live/objects.h"

#include "base/fork_gate.h"
#include "live/activity.h"

#include <gnu/lib-names.h>
#include <unistd.h>

const char *live_error(arena *memory)
{
    const char *message = dlerror();
    return text_copy(memory, message ? message : "the loader failed and gave no reason");
}

/* Present only under ThreadSanitizer. */
__attribute__((weak)) void AnnotateIgnoreWritesBegin(const char *file, int line);
__attribute__((weak)) void AnnotateIgnoreWritesEnd(const char *file, int line);

/* The last handle on an object may be closed by any thread, and the sanitizer would take ld.so's
 * freeing of the link_map for a race with the thread that opened it. */
void live_close(void *handle)
{
    if (!handle)
        return;
    if (AnnotateIgnoreWritesBegin)
        AnnotateIgnoreWritesBegin("", 0);
    fork_gate_enter();
    dlclose(handle);
    fork_gate_leave();
    if (AnnotateIgnoreWritesEnd)
        AnnotateIgnoreWritesEnd("", 0);
}

void *live_symbol(void *handle, const char *name, const elf_version *version)
{
    void *address = version ? dlvsym(handle, name, version->name) : dlsym(handle, name);
    if (!address)
        (void)dlerror();
    return address;
}

static live_object *read_object(arena *memory, const struct dl_phdr_info *info)
{
    live_object *object = ARENA_NEW(memory, live_object);
    const elf_image image = elf_image_loaded(info);
    elf_defect defect;
    if (!object || !elf_object_read(memory, &image, &object->file.elf, &defect))
        return NULL;
    object->file.path = object->path = loaded_copy_name(memory, info->dlpi_name);
    object->file.source.descriptor = -1;
    return object;
}

READS_LINK_MAPS static string_vec copy_names(arena *memory, const link_map_name *name)
{
    string_vec names = {0};
    for (; name; name = name->next)
        VEC_PUSH(memory, &names, loaded_copy_name(memory, name->name));
    return names;
}

/* `needers` maps each name that is linked to the first object that links it, or to `satisfied` once
 * an object has that name. A library that was searched for has the name as its file name. */
static live_object satisfied;

static const live_object *needer_of(const map *needers, const char *path)
{
    const live_object *needer = map_get_string(needers, path_name(path));
    return needer == &satisfied ? NULL : needer;
}

static void note_needs(arena *memory, map *needers, live_object *object)
{
    object->needed_by = needer_of(needers, object->path);
    map_put_string(memory, needers, path_name(object->path), &satisfied);
    if (object->file.elf.soname)
        map_put_string(memory, needers, object->file.elf.soname, &satisfied);
    VEC_EACH(alias, &object->file.aliases)
        map_put_string(memory, needers, path_name(*alias), &satisfied);
    VEC_EACH(dependency, &object->file.elf.dependencies)
        if (!map_get_string(needers, path_name(dependency->name)))
            map_put_string(memory, needers, path_name(dependency->name), object);
}

typedef struct view_builder {
    live_view *view;
    live_objects older, objects;
    size_t next; /* of `older`, and later of the view's */
    map needers;
    bool any_unheld;
} view_builder;

static live_object *show_object(const live_view *view, loaded_object *loaded)
{
    loaded_table *table = view->source.table;
    live_object *object = loaded_read(table, loaded) ? ARENA_NEW(view->memory, live_object) : NULL;
    const bool from_start = loaded->number < table->start_count;
    if (object)
        *object = (live_object){
            .file = {.path = loaded->path, .source.descriptor = -1, .elf = *loaded->elf},
            .path = loaded->path,
            .from_start = from_start,
            .held = from_start};
    return object;
}

static void list_object(void *data, loaded_object *loaded, scan_choice choice)
{
    view_builder *list = data;
    live_view *view = list->view;
    live_object *object = list->next < list->older.count ? list->older.items[list->next] : NULL;
    if (object && object->file.elf.image.segments == loaded->image.segments)
        list->next++;
    else
        object = choice.chosen ? show_object(view, loaded) : NULL;
    if (!object || !VEC_PUSH(view->memory, &list->objects, object))
        return;
    object->loaded = loaded;
    object->file.aliases = loaded->aliases;
    object->file.inode = &loaded->inode;
    object->recent |= choice.recent;
    list->any_unheld |= !object->held;
    note_needs(view->memory, &list->needers, object);
}

/* Marks an object as held if it is still where the scan saw it, now that handles are open. */
static int confirm_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    view_builder *list = data;
    for (size_t i = list->next; i < list->view->objects.count; i++) {
        live_object *object = list->view->objects.items[i];
        if (object->file.elf.image.segments != info->dlpi_phdr ||
            !loaded_is_name(object->path, info->dlpi_name))
            continue;
        object->held |= object->handle || (object->needed_by && object->needed_by->held);
        list->next = i + 1;
        break;
    }
    return 0;
}

/* Only objects that nothing links get a handle; they hold the rest. Opening a dependency would run
 * its constructor out of turn, if the caller is itself inside one. */
static void hold_listed(live_view *view)
{
    VEC_EACH(object, &view->objects)
        if (!(*object)->held && !(*object)->needed_by)
            (*object)->handle = live_hold((*object)->path);
    gated_iterate_phdr(confirm_object, &(view_builder){.view = view});
    VEC_EACH(object, &view->objects)
        if (!(*object)->held)
            live_close((*object)->handle);
    VEC_KEEP(object, &view->objects, (*object)->held);
}

bool live_view_widen(live_view *view, const scan_filter *filter)
{
    view_builder list = {.view = view, .older = view->objects};
    if (!view->source.program || !scan_objects(&view->source, filter, list_object, &list) ||
        view->memory->failed)
        return false;
    view->objects = list.objects;
    if (list.any_unheld)
        hold_listed(view);
    view->may_be_global = (live_objects){0};
    VEC_EACH(object, &view->objects)
        if ((*object)->loaded->scope != SCOPE_LOCAL)
            VEC_PUSH(view->memory, &view->may_be_global, *object);
    return view->objects.count > list.older.count;
}

live_view live_view_main(arena *memory)
{
    live_view view = {.memory = memory,
                      .program = gated_dlopen(NULL, RTLD_LAZY),
                      .source = {.memory = memory, .table = loaded_take()}};
    if (view.program)
        activity_begin();
    memory->failed |= !view.program || !view.source.table ||
                      dlinfo(view.program, RTLD_DI_LINKMAP, &view.source.program) != 0;
    live_view_widen(&view, &(scan_filter){0});
    return view;
}

typedef struct chain_link {
    const char *path;
    uintptr_t base;
    const void *dynamic;
    string_vec aliases;
} chain_link;

typedef struct link_chain {
    live_view *view;
    const struct link_map *start;
    VEC(chain_link) links;
} link_chain;

/* Returns the soname of a stub, or NULL for another object. A stub is loaded through a thread's
 * descriptor, and its dynamic segment is writable, so ld.so has made DT_STRTAB absolute. */
READS_LINK_MAPS static const char *stub_soname(const char *path, const Elf64_Dyn *entry)
{
    if (!text_starts(path, "/proc/") || !strstr(path, "/task/"))
        return NULL;
    uintptr_t address = 0;
    for (; entry->d_tag != DT_NULL; entry++)
        address += entry->d_tag == DT_STRTAB || entry->d_tag == DT_SONAME ? entry->d_un.d_ptr : 0;
    return (const char *)address;
}

/* Runs as a callback only for the lock that dl_iterate_phdr holds, which covers every namespace. */
READS_LINK_MAPS static int copy_chain(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)info, (void)size;
    link_chain *list = data;
    arena *memory = list->view->memory;
    const struct link_map *at = list->start;
    while (at->l_prev)
        at = at->l_prev;
    for (; at; at = at->l_next) {
        const char *path = loaded_copy_name(memory, at->l_name),
                   *soname = stub_soname(path, at->l_ld);
        if (soname)
            VEC_PUSH(memory, &list->view->proxied, loaded_copy_name(memory, soname));
        else if (!text_ends(path, "/" LD_SO))
            VEC_PUSH(memory, &list->links,
                     (chain_link){path, at->l_addr, at->l_ld,
                                  copy_names(memory, link_map_later_names(at))});
    }
    return 1;
}

/* Nothing before glibc 2.36 gives the program headers of an object in another namespace. They are
 * usually on the first page of its first mapping. A tool such as patchelf may have moved them to a
 * place that only they describe, or that is not mapped at all, and then the file must tell. */
static const Elf64_Phdr *find_segments(arena *memory, const Elf64_Ehdr *header,
                                       const chain_link *found)
{
    const size_t size = header->e_phnum * sizeof(Elf64_Phdr);
    if (elf_range_fits(header->e_phoff, size, (uint64_t)getpagesize()))
        return (const Elf64_Phdr *)((uintptr_t)header + header->e_phoff);
    elf_source source;
    elf_defect defect;
    if (!elf_source_open(memory, found->path, &source, &defect))
        return NULL;
    const unsigned char *stored = elf_source_read(memory, &source, 0, sizeof *header);
    const unsigned char *table = stored && memcmp(stored, header, sizeof *header) == 0
                                     ? elf_source_read(memory, &source, header->e_phoff, size)
                                     : NULL;
    Elf64_Phdr *segments = table ? ARENA_ARRAY(memory, Elf64_Phdr, header->e_phnum) : NULL;
    if (segments)
        memcpy(segments, table, size);
    elf_source_close(&source);
    for (size_t i = 0; segments && i < header->e_phnum; i++)
        if (segments[i].p_type == PT_DYNAMIC &&
            found->base + segments[i].p_vaddr == (uintptr_t)found->dynamic)
            return segments;
    return NULL;
}

static live_object *read_link(arena *memory, const chain_link *found)
{
    Dl_info where;
    if (!found->dynamic || !dladdr(found->dynamic, &where) ||
        memcmp(where.dli_fbase, ELFMAG, SELFMAG) != 0)
        return NULL;
    const Elf64_Ehdr *header = where.dli_fbase;
    const struct dl_phdr_info info = {.dlpi_addr = found->base,
                                      .dlpi_name = found->path,
                                      .dlpi_phdr = find_segments(memory, header, found),
                                      .dlpi_phnum = header->e_phnum};
    return info.dlpi_phdr ? read_object(memory, &info) : NULL;
}

READS_LINK_MAPS uintptr_t live_address_of(void *handle)
{
    const struct link_map *node;
    return dlinfo(handle, RTLD_DI_LINKMAP, &node) == 0 ? (uintptr_t)node->l_ld : 0;
}

static void *hold_in(Lmid_t space, const char *path)
{
    void *handle = gated_dlmopen(space, path, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        (void)dlerror();
    return handle;
}

void *live_hold(const char *path)
{
    return hold_in(LM_ID_BASE, path);
}

void *live_hold_beside(void *handle, const char *path)
{
    Lmid_t space;
    return dlinfo(handle, RTLD_DI_LMID, &space) == 0 ? hold_in(space, path) : NULL;
}

live_view live_view_namespace(arena *memory, void *handle)
{
    live_view view = {.memory = memory};
    link_chain list = {.view = &view};
    if (dlinfo(handle, RTLD_DI_LINKMAP, &list.start) == 0)
        gated_iterate_phdr(copy_chain, &list);
    map needers = {0};
    for (size_t i = 0; i < list.links.count && !memory->failed; i++) {
        const chain_link *next = &list.links.items[i];
        const bool linked = needer_of(&needers, next->path);
        void *hold = linked ? NULL : live_hold_beside(handle, next->path);
        const bool held = linked || (hold && live_address_of(hold) == (uintptr_t)next->dynamic);
        live_object *object = held ? read_link(memory, next) : NULL;
        if (object && VEC_PUSH(memory, &view.objects, object)) {
            object->held = true;
            object->handle = hold;
            object->file.aliases = next->aliases;
            note_needs(memory, &needers, object);
            continue;
        }
        view.has_unread = true;
        live_close(hold);
    }
    return view;
}

void live_view_close(live_view *view)
{
    for (size_t i = view->objects.count; i-- > 0;)
        live_close(view->objects.items[i]->handle);
    if (view->program) {
        live_close(view->program);
        activity_end();
    }
    loaded_give_back(view->source.table);
    *view = (live_view){0};
}

/* Another thread may be binding the slot lazily, or a tool patching it. AddressSanitizer's tables
 * of a file's variables have slots too, and it forbids reading those. */
__attribute__((no_sanitize("thread", "address"))) static bool
read_word(const slots_memory *layout, uint64_t address, uint64_t *word)
{
    (void)layout;
    *word = *(const volatile uint64_t *)(uintptr_t)address;
    return true;
}

void live_place(const live_view *view, slots_memory *layout)
{
    layout->read = read_word;
    VEC_EACH(object, &view->objects)
        slots_place(view->memory, layout, &(*object)->file, (*object)->file.elf.image.base);
    slots_arrange(layout);
}

const live_object *live_at(const live_view *view, uintptr_t address)
{
    VEC_EACH(object, &view->objects)
        if (elf_image_holds(&(*object)->file.elf.image, address))
            return *object;
    return NULL;
}

const live_object *live_named(const live_view *view, const char *soname)
{
    VEC_EACH(object, &view->objects)
        if (text_equal((*object)->file.elf.soname, soname) || text_equal((*object)->path, soname) ||
            is_among(soname, &(*object)->file.aliases))
            return *object;
    return NULL;
}

/* Runs as a callback only for the lock that dl_iterate_phdr holds. */
static int ask_if_deepbound(struct dl_phdr_info *info, size_t size, void *node)
{
    (void)info, (void)size;
    return link_map_is_deepbound(node) ? 1 : -1;
}

bool live_is_deepbound(const live_object *object)
{
    struct link_map *node;
    return object->handle && dlinfo(object->handle, RTLD_DI_LINKMAP, &node) == 0 &&
           gated_iterate_phdr(ask_if_deepbound, node) > 0;
}

bool live_came_with(const live_object *object, const live_object *root)
{
    while (object && object != root)
        object = object->needed_by;
    return object != NULL;
}
