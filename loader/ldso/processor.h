/* The processor and the kernel that files would run on. Under a root they are still this
 * machine's, as in a container. */
#ifndef LDSO_PROCESSOR_H
#define LDSO_PROCESSOR_H

#include "base/arena.h"
#include "elf/arch.h"

typedef struct processor {
    string_vec levels;    /* the glibc-hwcaps folders that it supports, best first */
    const char *platform; /* $PLATFORM */
} processor;

/* Of another arch than this machine's, only the usual platform is known. Callers should ask late
 * and once, since in a virtual machine each CPUID instruction takes tens of microseconds. */
processor processor_describe(arena *memory, const elf_arch *arch);

/* Returns 0 for another arch than this machine's. */
unsigned long processor_page_size(const elf_arch *arch);

bool processor_kernel_is_older_than(const uint32_t release[3]);

#endif
