#include "probe/inside.h"

#include "isolate/stub.h"
#include "live/global.h"
#include "probe/child.h"
#include "probe/float_modes.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    GUARD_BYTES = 64 << 20 /* more than any variable's size */
};

static int log_descriptor, channel;
static char *guard; /* unreadable memory; all the program's variables start in its middle */

/* Writes to the stream that ld.so logs to, even if a constructor has replaced standard error. */
static void announce(probe_stage stage, size_t index)
{
    dprintf(log_descriptor, "\n" PROBE_CHILD_FLAG " %d %zu\n", stage, index);
}

static void send_text(probe_message kind, size_t index, const char *words)
{
    child_send(channel, (child_message){(char)kind, index, 0, words});
}

static void on_use_of_program(void)
{
    send_text(MESSAGE_USED_PROGRAM, 0, "");
    _exit(0);
}

static void on_segfault(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (info->si_code > 0 && (uintptr_t)info->si_addr - (uintptr_t)guard < GUARD_BYTES)
        on_use_of_program();
    (void)raise(number);
}

/* The host's program is never run, but RTLD_NOW and every reference to data need its names. So a
 * stub stands in for it. The stub links the host's libraries in the host's order, and its names
 * lead to a trap: a plugin can be bound to them, and is not blamed if it goes on to use one. */
static stub build_stand_in(arena *memory, const string_vec *plan)
{
    stub_content content = {.soname = "host-program"};
    VEC_EACH(item, plan) {
        const bool function = **item == ITEM_FUNCTION;
        const uintptr_t trap =
            function ? (uintptr_t)on_use_of_program : (uintptr_t)guard + GUARD_BYTES / 2;
        const unsigned char info = ELF64_ST_INFO(STB_GLOBAL, function ? STT_FUNC : STT_OBJECT);
        if (**item == ITEM_HOST_LIBRARY)
            VEC_PUSH(memory, &content.needed, *item + 1);
        else if (function || **item == ITEM_VARIABLE)
            VEC_PUSH(memory, &content.symbols,
                     (stub_symbol){*item + 1, trap, 0, VER_NDX_GLOBAL, info});
    }
    return stub_build(memory, &content);
}

/* Loads the stand-in, and so the host's libraries. Returns NULL, or why it cannot. */
static const char *load_host(arena *memory, const string_vec *plan)
{
    guard = mmap(NULL, GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (guard == MAP_FAILED)
        return strerror(errno);
    const stub stand_in = build_stand_in(memory, plan);
    if (memory->failed)
        return "out of memory";
    const int descriptor = stub_open(&stand_in);
    if (descriptor < 0)
        return strerror(errno);
    /* This program has its own copy of `environ`; RTLD_DEEPBIND would find libc's, left empty. */
    char ***libc_environ = dlsym(dlopen(LIBC_SO, RTLD_LAZY), "environ");
    if (libc_environ)
        *libc_environ = environ;
    const struct sigaction trap = {.sa_sigaction = on_segfault,
                                   .sa_flags = (int)(SA_SIGINFO | SA_RESETHAND)};
    sigaction(SIGSEGV, &trap, NULL);
    const void *handle =
        dlopen(text_format(memory, "/proc/self/fd/%d", descriptor), RTLD_LAZY | RTLD_GLOBAL);
    close(descriptor);
    sigaction(SIGSEGV, &trap, NULL); /* again: libraries such as UCX's install their own handler */
    return handle ? NULL : text_copy(memory, dlerror());
}

typedef struct object_list {
    arena *memory;
    VEC(struct dl_phdr_info) objects;
} object_list;

static int list_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    object_list *list = data;
    struct dl_phdr_info copy = *info;
    copy.dlpi_name = text_copy(list->memory, info->dlpi_name);
    VEC_PUSH(list->memory, &list->objects, copy);
    return 0;
}

/* Asks through the program's handle, since RTLD_DEFAULT would keep the object loaded for good. */
static bool is_global(arena *memory, const struct dl_phdr_info *info)
{
    const elf_image image = elf_image_loaded(info);
    elf_object object;
    elf_defect defect;
    return elf_object_read(memory, &image, &object, &defect) &&
           global_finds_symbols_of(dlopen(NULL, RTLD_LAZY), &object);
}

/* Always opens with RTLD_LOCAL at first, which shows what makes itself global. The constructors
 * cannot tell: ld.so heeds RTLD_GLOBAL only once they have run. */
static void *open_file(const char *item, size_t index, int flags)
{
    arena memory = {0};
    object_list before = {.memory = &memory}, after = before;
    dl_iterate_phdr(list_object, &before);
    const float_modes modes = float_modes_read();
    announce(STAGE_OPEN, index);
    void *handle = dlopen(item + 1, flags | RTLD_LOCAL);
    if (!handle)
        send_text(MESSAGE_REFUSED, index, dlerror());
    const string_vec changes = float_modes_changes(&memory, &modes);
    VEC_EACH(change, &changes)
        send_text(MESSAGE_FLOAT, index, *change);
    dl_iterate_phdr(list_object, &after);
    for (size_t i = before.objects.count; i < after.objects.count; i++)
        if (is_global(&memory, &after.objects.items[i]))
            send_text(MESSAGE_GLOBAL, index, after.objects.items[i].dlpi_name);
    if (handle && *item == ITEM_GLOBAL_FILE && dlopen(item + 1, flags | RTLD_NOLOAD | RTLD_GLOBAL))
        dlclose(handle);
    arena_free(&memory);
    return handle;
}

static const void *handler_of(size_t number)
{
    struct sigaction action;
    return sigaction((int)number, NULL, &action) ? NULL : (void *)(uintptr_t)action.sa_handler;
}

/* Closes the file, and reports each signal whose handler is unmapped by that. */
static void close_file(void *handle, size_t index)
{
    arena memory = {0};
    announce(STAGE_CLOSE, index);
    const void *handlers[NSIG];
    const char *files[NSIG];
    Dl_info where;
    for (size_t number = 1; number < NSIG; number++) {
        handlers[number] = handler_of(number);
        files[number] =
            dladdr(handlers[number], &where) ? text_copy(&memory, where.dli_fname) : NULL;
    }
    dlclose(handle);
    for (size_t number = 1; number < NSIG; number++)
        if (files[number] && handler_of(number) == handlers[number] &&
            !dladdr(handlers[number], &where))
            child_send(channel, (child_message){MESSAGE_HANDLER, index, number, files[number]});
    arena_free(&memory);
}

static void try_files(arena *memory, const string_vec *plan, int flags)
{
    VEC(void *) handles = {0};
    VEC_EACH(item, plan) {
        if (**item != ITEM_LOCAL_FILE && **item != ITEM_GLOBAL_FILE)
            continue;
        void *handle = open_file(*item, handles.count, flags);
        VEC_PUSH(memory, &handles, handle);
    }
    while (handles.count--)
        if (handles.items[handles.count])
            close_file(handles.items[handles.count], handles.count);
}

/* Returns no items if the descriptor holds no plan. */
static string_vec read_plan(arena *memory, int descriptor)
{
    string_vec plan = {0};
    const off_t size = lseek(descriptor, 0, SEEK_END);
    const char *bytes = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED || bytes[size - 1])
        return plan;
    close(descriptor);
    for (const char *item = bytes; item < bytes + size; item += strlen(item) + 1)
        VEC_PUSH(memory, &plan, item);
    return plan;
}

int probe_child(int count, char *const *arguments)
{
    arena memory = {0};
    const string_vec plan =
        read_plan(&memory, count == 3 ? (int)strtol(arguments[1], NULL, 10) : -1);
    channel = plan.count ? (int)strtol(arguments[0], NULL, 10) : -1;
    if (fcntl(channel, F_SETFD, FD_CLOEXEC) != 0) {
        arena_free(&memory);
        fputs("mcaload: error: " PROBE_CHILD_FLAG
              " is for mcaload's own use; try --check --probe\n",
              stderr);
        return 2;
    }
    log_descriptor = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    unsetenv("LD_DEBUG");
    /* A sanitizer in this program would turn a crash into an exit. */
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        (void)signal(fatal[i], SIG_DFL);

    const char *failure = load_host(&memory, &plan);
    if (failure)
        send_text(MESSAGE_NO_HOST, 0, failure);
    else if (!float_modes_prepare())
        send_text(MESSAGE_CANNOT_PROBE, 0, dlerror());
    else
        try_files(&memory, &plan, (int)strtol(arguments[2], NULL, 10));
    announce(STAGE_DONE, 0);
    _exit(0);
}
