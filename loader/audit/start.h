/* What the kernel gave the process at its start, read with no C library. */
#ifndef AUDIT_START_H
#define AUDIT_START_H

#include <stdbool.h>
#include <stdint.h>

#define AUDIT_SETTING "LD_AUDIT="

/* Starts the file name and the soname of each of mcaload's auditors. */
#define OUR_PREFIX "libmcaload-"

typedef struct start_state {
    char *const *arguments, *const *environment; /* valid until the program's own code runs */
    uintptr_t page_size;
    uintptr_t capabilities; /* AT_HWCAP2 */
    bool loader_is_command; /* ld.so itself was executed, with the program as an argument */
} start_state;

extern const start_state *const at_start;

/* Returns the value of a variable, or NULL. Valid until the program's own code runs. */
const char *start_variable(const char *name);

/* Returns an item of the auxiliary vector, or 0. Valid until the program's own code runs. */
uintptr_t start_value(uint64_t type);

#endif
