/* mcaload --probe-child DESCRIPTOR global|local PLUGIN HOST_LIBRARY... */
#include "cli/probe_child.h"

#include "cli/command.h"
#include "elf/symbols.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct census {
    arena *memory;
    VEC(struct dl_phdr_info) objects;
} census;

static int log_descriptor, records;

/* On the stream that ld.so logs to, even if a constructor has since replaced standard error. */
static void enter(probe_stage stage)
{
    dprintf(log_descriptor, "\n" PROBE_CHILD_FLAG " stage %d\n", stage);
}

static int count_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    census *all = data;
    struct dl_phdr_info copy = *info;
    copy.dlpi_name = text_copy(all->memory, info->dlpi_name);
    VEC_PUSH(all->memory, &all->objects, copy);
    return 0;
}

static census take_census(arena *memory)
{
    census all = {.memory = memory};
    dl_iterate_phdr(count_object, &all);
    return all;
}

static const char *holder_of(const census *all, uintptr_t address)
{
    VEC_EACH(info, &all->objects) {
        const elf_image image = elf_image_loaded(info);
        if (elf_image_holds(&image, address))
            return info->dlpi_name;
    }
    return NULL;
}

/* It is global if the program can find one of its names in it. RTLD_DEFAULT would pin it. */
static bool is_global(arena *memory, const struct dl_phdr_info *info)
{
    const elf_image image = elf_image_loaded(info);
    elf_object object;
    elf_problem problem;
    if (!elf_object_read(memory, &image, &object, &problem))
        return false;
    for (size_t i = object.hash.first; i < object.hash.end; i++) {
        const Elf64_Sym *symbol = &object.symbols[i];
        const unsigned type = ELF64_ST_TYPE(symbol->st_info);
        if (!elf_symbol_is_offered(symbol) || symbol->st_shndx == SHN_ABS ||
            elf_symbol_is_unique(symbol) || (type != STT_FUNC && type != STT_OBJECT) ||
            elf_symbol_is_compat(&object, symbol))
            continue;
        const uintptr_t address =
            (uintptr_t)dlsym(dlopen(NULL, RTLD_LAZY), elf_symbol_name(&object, symbol));
        if (!address || elf_image_holds(&image, address))
            return address != 0;
    }
    return false;
}

static uintptr_t handler_of(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 ? (uintptr_t)action.sa_handler : 0;
}

static void try_plugin(arena *memory, const char *path, int scope)
{
    const census before = take_census(memory);
    enter(STAGE_OPEN);
    /* Lazily, since the host program's own symbols are not here. */
    void *handle = dlopen(path, RTLD_LAZY | scope);
    if (!handle) {
        dprintf(records, "refused %s\n", text_printable(memory, dlerror()));
        return;
    }
    census loaded = take_census(memory);
    for (size_t i = before.objects.count; scope == RTLD_LOCAL && i < loaded.objects.count; i++)
        if (is_global(memory, &loaded.objects.items[i]))
            dprintf(records, "global %s\n", loaded.objects.items[i].dlpi_name);
    uintptr_t handlers[NSIG];
    const char *holders[NSIG];
    for (int number = 1; number < NSIG; number++) {
        handlers[number] = handler_of(number);
        holders[number] = holder_of(&loaded, handlers[number]);
    }

    enter(STAGE_CLOSE);
    dlclose(handle);
    loaded = take_census(memory);
    for (int number = 1; number < NSIG; number++)
        if (holders[number] && handler_of(number) == handlers[number] &&
            !holder_of(&loaded, handlers[number]))
            dprintf(records, "handler %d %s\n", number, holders[number]);
}

int probe_child(int count, char *const *arguments)
{
    records = count-- > 0 ? (int)strtol(*arguments++, NULL, 10) : -1;
    if (count < 2 || fcntl(records, F_SETFD, FD_CLOEXEC) != 0)
        return (int)cli_trouble(PROBE_CHILD_FLAG " is for mcaload's own use; try --check --probe");
    log_descriptor = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    unsetenv("LD_DEBUG");
    /* A sanitizer in this program would turn a crash into an exit. */
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        (void)signal(fatal[i], SIG_DFL);

    arena memory = {0};
    const char *refusal = NULL;
    for (int i = 2; i < count && !refusal; i++)
        refusal = dlopen(arguments[i], RTLD_LAZY | RTLD_GLOBAL) ? NULL : dlerror();
    if (refusal)
        dprintf(records, "refused %s\n", text_printable(&memory, refusal));
    else
        try_plugin(&memory, arguments[1],
                   text_equal(arguments[0], "global") ? RTLD_GLOBAL : RTLD_LOCAL);
    enter(STAGE_DONE);
    _exit(0);
}
