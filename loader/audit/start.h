/* What the kernel gave the process at its start, read with no C library. */
#ifndef AUDIT_START_H
#define AUDIT_START_H

#include <stdbool.h>
#include <stdint.h>

#define AUDITORS "LD_AUDIT="

/* Of the file name and the soname of each of mcaload's auditors. */
#define OUR_PREFIX "libmcaload-"

typedef struct start_state {
    char *const *arguments, *const *environment; /* valid until the program's own code runs */
    uintptr_t page_size;
    uintptr_t capabilities; /* AT_HWCAP2 */
    bool loader_is_command; /* ld.so itself was executed, with the program as an argument */
} start_state;

extern const start_state *const at_start;

/* So is this: the value of a variable, or NULL. */
const char *start_variable(const char *name);

/* And this: an item of the auxiliary vector, such as AT_PAGESZ, or 0. */
uintptr_t start_value(uint64_t type);

#endif
