#include "probe/inside.h"

#include "elf/symbols.h"
#include "probe/float_modes.h"
#include "probe/stand_in.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct census {
    arena *memory;
    VEC(struct dl_phdr_info) objects;
} census;

static int log_descriptor, records;

/* On the stream that ld.so logs to, even if a constructor has since replaced standard error. */
static void enter(probe_stage stage, size_t file)
{
    dprintf(log_descriptor, "\n" PROBE_CHILD_FLAG " %d %zu\n", stage, file);
}

static void record(arena *memory, probe_record kind, size_t file, const char *words)
{
    dprintf(records, "%c %zu %s\n", kind, file,
            strchr(words, '\n') ? text_printable(memory, words) : words);
}

static void end_at_use_of_program(void)
{
    static const char line[] = {RECORD_USED_PROGRAM, ' ', '0', ' ', '\n'};
    _exit(write(records, line, sizeof line) < 0);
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
    elf_defect defect;
    if (!elf_object_read(memory, &image, &object, &defect))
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

/* Always RTLD_LOCAL at first, which shows who makes itself global. The constructors cannot tell:
 * ld.so heeds RTLD_GLOBAL only once they have run. */
static void *open_file(const char *item, size_t file, int flags)
{
    arena memory = {0};
    const census before = take_census(&memory);
    const float_modes modes = float_modes_read();
    enter(STAGE_OPEN, file);
    void *handle = dlopen(item + 1, flags | RTLD_LOCAL);
    if (!handle)
        record(&memory, RECORD_REFUSED, file, dlerror());
    const string_vec changes = float_modes_changes(&memory, &modes);
    VEC_EACH(change, &changes)
        record(&memory, RECORD_FLOAT, file, *change);
    const census loaded = take_census(&memory);
    for (size_t i = before.objects.count; i < loaded.objects.count; i++)
        if (is_global(&memory, &loaded.objects.items[i]))
            record(&memory, RECORD_GLOBAL, file, loaded.objects.items[i].dlpi_name);
    if (handle && *item == ITEM_GLOBAL_FILE && dlopen(item + 1, flags | RTLD_NOLOAD | RTLD_GLOBAL))
        dlclose(handle);
    arena_free(&memory);
    return handle;
}

static void close_file(void *handle, size_t file)
{
    arena memory = {0};
    enter(STAGE_CLOSE, file);
    census loaded = take_census(&memory);
    uintptr_t handlers[NSIG];
    const char *holders[NSIG];
    for (int number = 1; number < NSIG; number++) {
        handlers[number] = handler_of(number);
        holders[number] = handlers[number] ? holder_of(&loaded, handlers[number]) : NULL;
    }
    dlclose(handle);
    loaded = take_census(&memory);
    for (int number = 1; number < NSIG; number++)
        if (holders[number] && handler_of(number) == handlers[number] &&
            !holder_of(&loaded, handlers[number]))
            record(&memory, RECORD_HANDLER, file,
                   text_format(&memory, "%d %s", number, holders[number]));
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

/* Empty if the descriptor holds no plan. */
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
    records = plan.count ? (int)strtol(arguments[0], NULL, 10) : -1;
    if (fcntl(records, F_SETFD, FD_CLOEXEC) != 0) {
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

    const char *refusal = probe_host_load(&memory, &plan, end_at_use_of_program);
    if (refusal)
        record(&memory, RECORD_NO_HOST, 0, refusal);
    else if (!float_modes_prepare())
        record(&memory, RECORD_TROUBLE, 0, dlerror());
    else
        try_files(&memory, &plan, (int)strtol(arguments[2], NULL, 10));
    enter(STAGE_DONE, 0);
    _exit(0);
}
