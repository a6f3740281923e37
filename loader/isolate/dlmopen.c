#include "isolate/dlmopen.h"

#include "base/fork_gate.h"
#include "isolate/nested.h"
#include "isolate/proxy.h"

#include <errno.h>
#include <gnu/lib-names.h>
#include <stdatomic.h>
#include <unistd.h>

/* The memory files of stubs that are about to be loaded. ld.so takes only paths, so each is named
 * by its descriptor under /proc. */
typedef struct stub_files {
    arena *memory;
    const char *folder;
    VEC(int) descriptors;
    const char *failure;
} stub_files;

/* Avoids /proc/self, which a debugger would read as its own. Asks each time, because of fork. */
static void find_folder(stub_files *files)
{
    char thread[64];
    const ssize_t length = readlink("/proc/thread-self", thread, sizeof thread);
    if (length > 0)
        files->folder = text_format(files->memory, "/proc/%.*s/fd", (int)length, thread);
    else
        files->failure = text_format(
            files->memory, "a namespace needs /proc/thread-self: %s; mount /proc", strerror(errno));
}

/* In a namespace that has had one of these paths before, ld.so would take the earlier file for it.
 * So the folder is spelt differently each time, with "/." or "/" for each bit of a count. */
static void respell_folder(stub_files *files)
{
    static atomic_size_t joins;
    text folder = {.memory = files->memory};
    text_add(&folder, "%s", files->folder ? files->folder : "");
    for (size_t bits = ++joins; bits; bits /= 2)
        text_add(&folder, "%s", bits % 2 ? "/." : "/");
    files->folder = text_string(&folder);
}

static const char *write_stub(stub_files *files, const stub *built)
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

static const char *write_list(stub_files *files, const stub_content *list)
{
    const stub built = files->memory->failed ? (stub){0} : stub_build(files->memory, list);
    return write_stub(files, &built);
}

static const char *write_proxy(stub_files *files, arena *keep, const live_view *view,
                               const namespace_share *shared, dlmopen_namespace *space)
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
    return write_stub(files, &proxy);
}

/* The root's dependencies, breadth first, are the namespace's global scope. It lists the proxies so
 * that they are loaded, and answer to their sonames, before the component's own list is read. */
static const char *write_root(stub_files *files, arena *keep, const live_view *view,
                              dlmopen_request request, dlmopen_namespace *space)
{
    stub_content root = {.soname = request.home ? "mcaload-member" : NAMESPACE_ROOT};
    stub_content indirect = {.soname = "mcaload-indirect"};
    const stub_vec *common = proxy_get_common(view);
    if (!common) {
        files->memory->failed = true;
        return "";
    }
    if (request.path)
        VEC_PUSH(files->memory, &root.needed, request.path);
    VEC_EACH(proxy, common)
        VEC_PUSH(files->memory, &root.needed,
                 request.home ? proxy->soname : write_stub(files, proxy));
    VEC_PUSH(files->memory, &root.needed, LD_SO);
    VEC_EACH(library, request.shares)
        VEC_PUSH(files->memory, library->indirect ? &indirect.needed : &root.needed,
                 write_proxy(files, keep, view, library, space));
    if (indirect.needed.count)
        VEC_PUSH(files->memory, &root.needed, write_list(files, &indirect));
    return write_list(files, &root);
}

const char *dlmopen_load(arena *keep, const live_view *view, dlmopen_request request,
                         dlmopen_namespace *space)
{
    stub_files files = {.memory = view->memory};
    find_folder(&files);
    Lmid_t id = LM_ID_NEWLM;
    if (request.home && dlinfo(request.home, RTLD_DI_LMID, &id) == 0)
        respell_folder(&files);
    space->joined = request.home != NULL;
    const char *root = write_root(&files, keep, view, request, space);
    if (view->memory->failed)
        files.failure = "out of memory";
    if (!files.failure && !(space->root = gated_dlmopen(id, root, RTLD_NOW | RTLD_LOCAL)))
        files.failure = live_error(view->memory);
    VEC_EACH(descriptor, &files.descriptors)
        close(*descriptor);
    if (files.failure)
        dlmopen_release(space);
    return files.failure;
}

uintptr_t dlmopen_find(const dlmopen_namespace *space, const char *path)
{
    void *handle = live_hold_beside(space->root, path);
    const uintptr_t address = handle ? live_address_of(handle) : 0;
    live_close(handle);
    return address;
}

typedef void region_fn(const void *start, size_t size);

static region_fn *find_lsan_function(const char *function)
{
    void *program = gated_dlopen(NULL, RTLD_LAZY);
    region_fn *found = (region_fn *)(uintptr_t)(program ? live_symbol(program, function, NULL) : 0);
    live_close(program);
    return found;
}

void dlmopen_register_roots(arena *keep, const ldso_scope *objects, dlmopen_namespace *space)
{
    region_fn *scan = find_lsan_function("__lsan_register_root_region");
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

void dlmopen_close(dlmopen_namespace *space)
{
    live_close(space->root);
    space->root = NULL;
}

void dlmopen_release(dlmopen_namespace *space)
{
    region_fn *forget =
        space->scanned.count ? find_lsan_function("__lsan_unregister_root_region") : NULL;
    for (size_t i = 0; forget && i < space->scanned.count; i++)
        forget(space->scanned.items[i].start, space->scanned.items[i].size);
    VEC_EACH(handle, &space->holds)
        live_close(*handle);
    *space = (dlmopen_namespace){0};
}
