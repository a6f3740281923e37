#include "probe/stand_in.h"

#include "isolate/stub.h"
#include "probe/protocol.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    GUARD_BYTES = 64 << 20 /* more than any variable's size */
};

/* All the program's variables start in the middle of this, where nothing can be read. */
static char *guard;
static void (*report_use)(void);

static void on_fault(int number, siginfo_t *fault, void *context)
{
    (void)context;
    if (fault->si_code > 0 && (uintptr_t)fault->si_addr - (uintptr_t)guard < GUARD_BYTES)
        report_use();
    (void)raise(number);
}

static void watch_guard(void)
{
    const struct sigaction action = {.sa_sigaction = on_fault,
                                     .sa_flags = (int)(SA_SIGINFO | SA_RESETHAND)};
    sigaction(SIGSEGV, &action, NULL);
}

/* This program has its own copy of `environ`, and RTLD_DEEPBIND would find libc's, left empty. */
static void share_environment(void)
{
    char ***original = dlsym(dlopen(LIBC_SO, RTLD_LAZY), "environ");
    if (original)
        *original = environ;
}

static stub build_stand_in(arena *memory, const string_vec *plan)
{
    stub_content content = {.soname = "host-program"};
    VEC_EACH(item, plan) {
        const bool function = **item == ITEM_FUNCTION;
        if (**item == ITEM_HOST_LIBRARY)
            VEC_PUSH(memory, &content.needed, *item + 1);
        else if (function || **item == ITEM_VARIABLE)
            VEC_PUSH(
                memory, &content.symbols,
                (stub_symbol){.name = *item + 1,
                              .address = function ? (uintptr_t)report_use
                                                  : (uintptr_t)guard + GUARD_BYTES / 2,
                              .version = VER_NDX_GLOBAL,
                              .info = ELF64_ST_INFO(STB_GLOBAL, function ? STT_FUNC : STT_OBJECT)});
    }
    return stub_build(memory, &content);
}

const char *probe_host_load(arena *memory, const string_vec *plan, void (*on_use)(void))
{
    report_use = on_use;
    guard = mmap(NULL, GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (guard == MAP_FAILED)
        return strerror(errno);
    const stub stand_in = build_stand_in(memory, plan);
    if (memory->failed)
        return "out of memory";
    const int descriptor = stub_open(&stand_in);
    if (descriptor < 0)
        return strerror(errno);
    share_environment();
    watch_guard();
    const void *handle =
        dlopen(text_format(memory, "/proc/self/fd/%d", descriptor), RTLD_LAZY | RTLD_GLOBAL);
    close(descriptor);
    watch_guard(); /* again, since libraries such as UCX's install a handler of their own */
    return handle ? NULL : text_copy(memory, dlerror());
}
