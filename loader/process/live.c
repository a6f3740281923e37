#include "process/live.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* ThreadSanitizer cannot see the loader's lock, which orders these reads. */
#define READS_LINK_MAPS __attribute__((no_sanitize("thread")))

static atomic_size_t views_taken, views_closed;

size_t live_views_taken(void)
{
    return views_taken;
}

bool live_views_are_quiet(size_t taken)
{
    return views_closed == taken && views_taken == taken;
}

const char *live_error(arena *memory)
{
    const char *message = dlerror();
    return text_copy(memory, message ? message : "the loader failed and gave no reason");
}

/* Present only under ThreadSanitizer. */
__attribute__((weak)) void AnnotateIgnoreWritesBegin(const char *file, int line);
__attribute__((weak)) void AnnotateIgnoreWritesEnd(const char *file, int line);

/* The last handle on an object may be closed by any thread, and the sanitizer would take the
 * loader's freeing of its records for a race with the thread that opened it. */
void live_close(void *handle)
{
    if (AnnotateIgnoreWritesBegin)
        AnnotateIgnoreWritesBegin("", 0);
    dlclose(handle);
    if (AnnotateIgnoreWritesEnd)
        AnnotateIgnoreWritesEnd("", 0);
}

void *live_hold(const char *path)
{
    void *handle = dlmopen(LM_ID_BASE, path, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        (void)dlerror();
    return handle;
}

void *live_symbol(void *handle, const char *name, const elf_version *version)
{
    void *address = version ? dlvsym(handle, name, version->name) : dlsym(handle, name);
    if (!address)
        (void)dlerror();
    return address;
}

READS_LINK_MAPS static const char *copy_name(arena *memory, const volatile char *name)
{
    size_t length = 0;
    while (name[length])
        length++;
    char *copy = arena_alloc(memory, length + 1, 1);
    for (size_t i = 0; copy && i < length; i++)
        copy[i] = name[i];
    return copy ? copy : "";
}

READS_LINK_MAPS static bool is_same_name(const char *ours, const volatile char *name)
{
    for (; *ours && *ours == *name; name++)
        ours++;
    return *ours == *name;
}

static live_object *read_object(arena *memory, const struct dl_phdr_info *info)
{
    live_object *object = ARENA_NEW(memory, live_object);
    const elf_image image = elf_image_loaded(info);
    elf_problem problem;
    if (!object || !elf_object_read(memory, &image, &object->file.elf, &problem))
        return NULL;
    object->file.path = object->path = copy_name(memory, info->dlpi_name);
    object->file.source.descriptor = -1;
    return object;
}

/* `needers` maps each name that is linked but not yet seen to the first object that links it. A
 * library that was searched for has that name as its file name. */
static live_object answered;

static const live_object *needer_of(const map *needers, const char *path)
{
    const live_object *needer = map_get_string(needers, path_name(path));
    return needer == &answered ? NULL : needer;
}

static void note_needs(arena *memory, map *needers, live_object *object)
{
    object->needed_by = needer_of(needers, object->path);
    map_put_string(memory, needers, path_name(object->path), &answered);
    if (object->file.elf.soname)
        map_put_string(memory, needers, object->file.elf.soname, &answered);
    VEC_EACH(dependency, &object->file.elf.dependencies)
        if (!map_get_string(needers, path_name(dependency->name)))
            map_put_string(memory, needers, path_name(dependency->name), object);
}

typedef struct listing {
    live_view *view;
    map needers;
    size_t next;
} listing;

static int list_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    listing *list = data;
    arena *memory = list->view->memory;
    const elf_image image = elf_image_loaded(info);
    if (elf_image_holds(&image, getauxval(AT_SYSINFO_EHDR)))
        return 0;
    live_object *object = read_object(memory, info);
    if (object && VEC_PUSH(memory, &list->view->objects, object))
        note_needs(memory, &list->needers, object);
    return memory->failed;
}

/* The program comes first, then what was preloaded, then all that those link. */
static void mark_start(const live_view *view)
{
    live_object *const *objects = view->objects.items;
    size_t marked = 0;
    for (size_t i = 0; i < view->objects.count; i++)
        if (i == 0 || (objects[i]->needed_by && objects[i]->needed_by->from_start))
            while (marked <= i)
                objects[marked++]->from_start = true;
}

static int confirm_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    listing *list = data;
    for (size_t i = list->next; i < list->view->objects.count; i++) {
        live_object *object = list->view->objects.items[i];
        if (object->file.elf.image.segments != info->dlpi_phdr ||
            !is_same_name(object->path, info->dlpi_name))
            continue;
        object->held =
            object->from_start || object->handle || (object->needed_by && object->needed_by->held);
        list->next = i + 1;
        break;
    }
    return 0;
}

/* Only objects that nothing links get a handle; they hold the rest. Opening a dependency would run
 * its constructor out of turn, if the caller is itself inside one. */
live_view live_view_main(arena *memory)
{
    live_view view = {.memory = memory, .program = dlopen(NULL, RTLD_LAZY)};
    listing list = {.view = &view};
    views_taken += view.program != NULL;
    memory->failed |= !view.program;
    dl_iterate_phdr(list_object, &list);
    mark_start(&view);
    VEC_EACH(object, &view.objects)
        if (!(*object)->from_start && !(*object)->needed_by)
            (*object)->handle = live_hold((*object)->path);

    dl_iterate_phdr(confirm_object, &list);
    size_t kept = 0;
    VEC_EACH(object, &view.objects) {
        if ((*object)->held)
            view.objects.items[kept++] = *object;
        else if ((*object)->handle)
            live_close((*object)->handle);
    }
    view.objects.count = kept;
    return view;
}

typedef struct member {
    const char *path;
    uintptr_t base;
    const void *dynamic;
} member;

typedef struct chain {
    arena *memory;
    const struct link_map *first;
    VEC(member) members;
} chain;

/* Runs as a callback only for the lock that dl_iterate_phdr holds, which covers every namespace. */
READS_LINK_MAPS static int copy_chain(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)info, (void)size;
    chain *list = data;
    for (const struct link_map *at = list->first; at; at = at->l_next)
        VEC_PUSH(list->memory, &list->members,
                 (member){copy_name(list->memory, at->l_name), at->l_addr, at->l_ld});
    return 1;
}

/* Nothing before glibc 2.36 gives the program headers of an object in another namespace. They are
 * usually on the first page of its first mapping. A tool such as patchelf may have moved them to a
 * place that only they describe, or that is not mapped at all, and then the file must tell. */
static const Elf64_Phdr *find_segments(arena *memory, const Elf64_Ehdr *header, const member *found)
{
    const size_t size = header->e_phnum * sizeof(Elf64_Phdr);
    if (elf_range_fits(header->e_phoff, size, (uint64_t)getpagesize()))
        return (const Elf64_Phdr *)((uintptr_t)header + header->e_phoff);
    elf_source source;
    elf_problem problem;
    if (!elf_source_open(memory, found->path, &source, &problem))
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

static live_object *read_member(arena *memory, const member *found)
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

live_view live_view_namespace(arena *memory, void *root)
{
    live_view view = {.memory = memory};
    chain list = {.memory = memory};
    if (dlinfo(root, RTLD_DI_LINKMAP, &list.first) == 0)
        dl_iterate_phdr(copy_chain, &list);
    if (memory->failed || !list.members.count)
        return view;

    const char *stub_folder = path_directory(memory, list.members.items[0].path);
    /* The component follows the root. What it links comes before anything that it opens. */
    map needers = {0};
    for (size_t i = 1; i < list.members.count; i++) {
        const member *next = &list.members.items[i];
        if (i > 1 && (text_starts(next->path, stub_folder) || text_ends(next->path, "/" LD_SO)))
            continue;
        const bool linked = i == 1 || needer_of(&needers, next->path);
        live_object *object = linked ? read_member(memory, next) : NULL;
        if (!object || !VEC_PUSH(memory, &view.objects, object)) {
            view.unlisted++;
            continue;
        }
        object->held = true;
        note_needs(memory, &needers, object);
    }
    return view;
}

void live_view_close(live_view *view)
{
    for (size_t i = view->objects.count; i-- > 0;)
        if (view->objects.items[i]->handle)
            live_close(view->objects.items[i]->handle);
    if (view->program)
        live_close(view->program);
    views_closed += view->program != NULL;
    *view = (live_view){0};
}

/* Another thread may be binding the slot lazily, or a tool patching it. */
READS_LINK_MAPS static bool read_word(const slots_memory *layout, uint64_t address, uint64_t *word)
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

READS_LINK_MAPS const live_object *live_of_handle(const live_view *view, void *handle)
{
    const struct link_map *record;
    return dlinfo(handle, RTLD_DI_LINKMAP, &record) == 0 ? live_at(view, (uintptr_t)record->l_ld)
                                                         : NULL;
}

const live_object *live_named(const live_view *view, const char *soname)
{
    VEC_EACH(object, &view->objects)
        if (text_equal((*object)->file.elf.soname, soname) || text_equal((*object)->path, soname))
            return *object;
    return NULL;
}

bool live_came_with(const live_object *object, const live_object *root)
{
    while (object && object != root)
        object = object->needed_by;
    return object != NULL;
}

/* dlsym and dlvsym do not match versions as a relocation does. So each object that would satisfy
 * the query is asked for under its own version, to learn whether it is global and first. */
const live_object *live_global(const live_view *view, const elf_query *query)
{
    live_object *const *found = NULL;
    VEC_EACH(item, &view->objects) {
        const live_object *object = *item;
        const Elf64_Sym *symbol = elf_lookup(&object->file.elf, query);
        if (!symbol)
            continue;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a view lists no NULL object */
        if (object->from_start)
            return object;
        const elf_version *version = elf_symbol_version(&object->file.elf, symbol);
        const void *address = live_symbol(view->program, query->name, version);
        const bool own = elf_image_holds(&object->file.elf.image, (uintptr_t)address);
        /* Thread-local data lies in no object, so its address says only that one is global. */
        if (!address || (!own && (found || live_at(view, (uintptr_t)address))))
            continue;
        if (!found || elf_image_holds(&object->file.elf.image,
                                      (uintptr_t)live_symbol(view->program, query->name, NULL)))
            found = item;
    }
    return found ? *found : NULL;
}

/* A global object has each of its names found somewhere, and one of them in itself. */
bool live_is_global(const live_view *view, const live_object *object)
{
    const elf_object *elf = &object->file.elf;
    for (size_t i = elf->hash.first; i < elf->hash.end && !object->from_start; i++) {
        const Elf64_Sym *symbol = &elf->symbols[i];
        if (!live_has_address(symbol) || elf_symbol_is_unique(symbol))
            continue;
        const elf_query query = slots_query(elf, symbol);
        const live_object *definer = live_global(view, &query);
        if (!definer || definer == object)
            return definer != NULL;
    }
    return object->from_start;
}
