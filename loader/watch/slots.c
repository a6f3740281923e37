#include "watch/slots.h"

#include "pin/tables.h"
#include "watch/kernel.h"
#include "watch/log.h"

#include <time.h>

enum {
    MOST_WAITING = 4096,
    MOST_NAPS = 1000
};

#if defined __x86_64__
static const uint64_t got = R_X86_64_GLOB_DAT, plt = R_X86_64_JUMP_SLOT, word = R_X86_64_64;
#elif defined __aarch64__
static const uint64_t got = R_AARCH64_GLOB_DAT, plt = R_AARCH64_JUMP_SLOT, word = R_AARCH64_ABS64;
#else
static const uint64_t got = R_PPC64_GLOB_DAT, plt = R_PPC64_JMP_SLOT, word = R_PPC64_ADDR64;
#endif

static watch_object *waiting[MOST_WAITING];
static _Atomic size_t waiting_count;
static atomic_long holder; /* a process id, so that a forked child can tell that it has no holder */

static bool try_lock(void)
{
    const long self = KERNEL(getpid, 0);
    return atomic_exchange(&holder, self) != self;
}

/* The wait is bounded, since a signal handler may have jumped out of the holder. */
static void lock(void)
{
    static const struct timespec nap = {.tv_nsec = 1000000};
    for (int naps = 0; !try_lock() && naps < MOST_NAPS; naps++)
        KERNEL(nanosleep, &nap);
}

static void unlock(void)
{
    holder = 0;
}

/* A program may change, protect or unmap its own data, so only what ld.so keeps is read. */
static bool is_steady(const Elf64_Rela *entry, const Elf64_Phdr *sealed)
{
    const uint64_t type = ELF64_R_TYPE(entry->r_info);
    if (!ELF64_R_SYM(entry->r_info) || entry->r_offset % sizeof(uint64_t))
        return false;
    return type == got || type == plt ||
           (type == word && sealed && entry->r_offset - sealed->p_vaddr < sealed->p_memsz);
}

static watch_slot *copy_table(watch_object *object, pin_relocations table, watch_slot *slot)
{
    const Elf64_Phdr *sealed = object_segment(object, PT_GNU_RELRO);
    for (const Elf64_Rela *entry = table.items; entry < table.items + table.count; entry++) {
        const uint64_t address = object->l_addr + entry->r_offset;
        if (is_steady(entry, sealed))
            *slot++ = (watch_slot){address, *(const volatile uint64_t *)address};
    }
    return slot;
}

static void record_object(watch_object *object)
{
    pin_tables tables;
    pin_tables_read(object, &tables);
    const size_t most = tables.relocations[0].count + tables.relocations[1].count;
    watch_event *event = log_begin((uintptr_t)object, sizeof *event + most * sizeof(watch_slot));
    if (!event)
        return;
    copy_table(object, tables.relocations[1],
               copy_table(object, tables.relocations[0], (watch_slot *)(event + 1)));
    log_finish(event, WATCH_SLOTS);
}

/* Records those that are ready, and keeps the others except for `leaving`. */
static void sweep(watch_object *leaving)
{
    size_t kept = 0;
    for (size_t i = 0; i < waiting_count; i++)
        if (object_is_relocated(waiting[i]))
            record_object(waiting[i]);
        else if (waiting[i] != leaving)
            waiting[kept++] = waiting[i];
    waiting_count = kept;
}

void slots_await(watch_object *object)
{
    pin_tables tables;
    pin_tables_read(object, &tables);
    log_reserve((tables.relocations[0].count + tables.relocations[1].count) * sizeof(watch_slot) +
                tables.relocations[1].count * sizeof(watch_call));
    lock();
    if (waiting_count < MOST_WAITING)
        waiting[waiting_count++] = object;
    unlock();
}

void slots_forget(watch_object *object)
{
    lock();
    sweep(object);
    unlock();
}

void slots_record(void)
{
    if (waiting_count && try_lock()) {
        sweep(NULL);
        unlock();
    }
}
