/* The memory of another process, through /proc/PID/mem or a core file. */
#ifndef JOB_TRACE_REMOTE_H
#define JOB_TRACE_REMOTE_H

#include "base/map.h"
#include "elf/core.h"

typedef struct remote {
    arena *memory;
    int descriptor;
    elf_regions ranges; /* by address; none if an address is its own offset, as in /proc */
    elf_mappings mappings;
    elf_span vector; /* the auxiliary vector */
    map pages;
    size_t page_count;
} remote;

/* False unless all of it can be read. Each page is read once, so a word never changes. */
bool remote_read(remote *other, uint64_t address, void *out, size_t size);

/* NULL if it cannot be read, or is longer than a path may be. */
const char *remote_string(remote *other, uint64_t address);

uint64_t remote_vector_value(const remote *other, uint64_t type);            /* or 0 */
const elf_mapping *remote_mapping_at(const remote *other, uint64_t address); /* or NULL */

void remote_close(remote *other);

#endif
