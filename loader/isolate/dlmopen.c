#include "isolate/dlmopen.h"

#include "base/fork_gate.h"
#include "isolate/nested.h"
#include "isolate/proxy.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/* Stubs on their way to the loader, which takes only paths. */
typedef struct handover {
    arena *memory;
    const char *folder;
    VEC(int) descriptors;
    const char *failure;
} handover;

/* Not /proc/self, which a debugger would read as its own; and asked each time, because of fork. */
static void find_folder(handover *files)
{
    char thread[64];
    const ssize_t length = readlink("/proc/thread-self", thread, sizeof thread);
    if (length > 0)
        files->folder = text_format(files->memory, "/proc/%.*s/fd", (int)length, thread);
    else
        files->failure = text_format(files->memory,
                                     "a namespace needs /proc/thread-self: %s; "
                                     "mount /proc",
                                     strerror(errno));
}

/* In a namespace that has had one of these names before, the loader would take the earlier file for
 * it. So the folder is spelt another way each time, with a "/." or a "/" for each bit of a count.
 */
static void disguise_folder(handover *files)
{
    static atomic_size_t joins;
    text folder = {.memory = files->memory};
    text_add(&folder, "%s", files->folder ? files->folder : "");
    for (size_t bits = ++joins; bits; bits /= 2)
        text_add(&folder, "%s", bits % 2 ? "/." : "/");
    files->folder = text_string(&folder);
}

static const char *hand_over(handover *files, const stub *built)
{
    if (files->failure || files->memory->failed)
        return "";
    const int descriptor = stub_open(built);
    if (descriptor < 0)
        files->failure = text_format(files->memory, "cannot make a memory file for %s: %s; %s",
                                     built->soname, strerror(errno),
                                     errno == EFBIG ? "raise ulimit -f"
                                                    : "raise ulimit -n, or close some files");
    else if (!VEC_PUSH(files->memory, &files->descriptors, descriptor))
        close(descriptor);
    return text_format(files->memory, "%s/%d", files->folder, descriptor);
}

static void add_needed(handover *files, stub_content *list, const char *name)
{
    VEC_PUSH(files->memory, &list->needed, name);
}

static const char *hand_over_list(handover *files, const stub_content *list)
{
    const stub built = files->memory->failed ? (stub){0} : stub_build(files->memory, list);
    return hand_over(files, &built);
}

static const char *hand_over_proxy(handover *files, arena *keep, const live_view *view,
                                   const namespace_share *shared, component_namespace *space)
{
    const live_object *library = live_named(view, shared->path);
    void *handle = library ? live_hold(library->path) : NULL;
    if (!handle) {
        files->failure = text_format(files->memory, "cannot hold %s to share it", shared->path);
        return "";
    }
    if (!VEC_PUSH(keep, &space->holds, handle)) {
        live_close(handle);
        files->memory->failed = true;
        return "";
    }
    const stub proxy = proxy_build(view, library, handle, shared->name);
    return hand_over(files, &proxy);
}

/* The root's dependencies, breadth first, are the namespace's global scope. It lists the proxies so
 * that they are loaded, and answer to their sonames, before the component's own list is read. */
static const char *hand_over_root(handover *files, arena *keep, const live_view *view,
                                  namespace_order order, component_namespace *space)
{
    stub_content root = {.soname = order.home ? "mcaload-member" : NAMESPACE_ROOT};
    stub_content indirect = {.soname = "mcaload-indirect"};
    const stub_vec *standing = proxy_standing(view);
    if (!standing) {
        files->memory->failed = true;
        return "";
    }
    if (order.path)
        add_needed(files, &root, order.path);
    VEC_EACH(proxy, standing)
        add_needed(files, &root, order.home ? proxy->soname : hand_over(files, proxy));
    add_needed(files, &root, LD_SO);
    VEC_EACH(library, order.shares)
        add_needed(files, library->indirect ? &indirect : &root,
                   hand_over_proxy(files, keep, view, library, space));
    if (indirect.needed.count)
        add_needed(files, &root, hand_over_list(files, &indirect));
    return hand_over_list(files, &root);
}

const char *namespace_open(arena *keep, const live_view *view, namespace_order order,
                           component_namespace *space)
{
    handover files = {.memory = view->memory};
    find_folder(&files);
    Lmid_t id = LM_ID_NEWLM;
    if (order.home && dlinfo(order.home, RTLD_DI_LMID, &id) == 0)
        disguise_folder(&files);
    space->joined = order.home != NULL;
    const char *root = hand_over_root(&files, keep, view, order, space);
    if (view->memory->failed)
        files.failure = "out of memory";
    if (!files.failure && !(space->root = gated_dlmopen(id, root, RTLD_NOW | RTLD_LOCAL)))
        files.failure = live_error(view->memory);
    VEC_EACH(descriptor, &files.descriptors)
        close(*descriptor);
    if (files.failure)
        namespace_let_go(space);
    return files.failure;
}

uintptr_t namespace_find(const component_namespace *space, const char *path)
{
    void *handle = live_hold_beside(space->root, path);
    const uintptr_t address = handle ? live_address_of(handle) : 0;
    if (handle)
        live_close(handle);
    return address;
}

typedef void region_fn(const void *start, size_t size);

static region_fn *leak_checker(const char *function)
{
    void *program = gated_dlopen(NULL, RTLD_LAZY);
    region_fn *found = (region_fn *)(uintptr_t)(program ? live_symbol(program, function, NULL) : 0);
    if (program)
        live_close(program);
    return found;
}

void namespace_expose(arena *keep, const ldso_scope *objects, component_namespace *space)
{
    region_fn *scan = leak_checker("__lsan_register_root_region");
    for (size_t i = 0; scan && i < objects->count; i++) {
        const elf_image *image = &objects->items[i]->file->elf.image;
        for (const Elf64_Phdr *at = image->segments; at < image->segments + image->segment_count;
             at++) {
            const memory_range range = {(const void *)(image->base + at->p_vaddr), at->p_memsz};
            if (at->p_type == PT_LOAD && (at->p_flags & PF_W) &&
                VEC_PUSH(keep, &space->scanned, range))
                scan(range.start, range.size);
        }
    }
}

void namespace_close(component_namespace *space)
{
    if (space->root)
        live_close(space->root);
    space->root = NULL;
}

void namespace_let_go(component_namespace *space)
{
    region_fn *forget = space->scanned.count ? leak_checker("__lsan_unregister_root_region") : NULL;
    for (size_t i = 0; forget && i < space->scanned.count; i++)
        forget(space->scanned.items[i].start, space->scanned.items[i].size);
    VEC_EACH(handle, &space->holds)
        live_close(*handle);
    *space = (component_namespace){0};
}
