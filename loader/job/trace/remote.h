/* Reads the memory of another process, through /proc/PID/mem or a core file. */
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

/* Returns false unless all the bytes can be read. Each page is read once, so none ever changes. */
bool remote_read(remote *inspected, uint64_t address, void *out, size_t size);

/* Returns the string at the address, or NULL if it is unreadable or longer than a path may be. */
const char *remote_string(remote *inspected, uint64_t address);

uint64_t remote_vector_value(const remote *inspected, uint64_t type);            /* or 0 */
const elf_mapping *remote_mapping_at(const remote *inspected, uint64_t address); /* or NULL */

void remote_close(const remote *inspected);

#endif
