/* What the kernel gave the process at its start, read with no C library. */
#ifndef PIN_START_H
#define PIN_START_H

#include <stdbool.h>
#include <stdint.h>

typedef struct pin_start {
    char *const *arguments, *const *environment;
    const char *executed;              /* AT_EXECFN: the program, or its script */
    uintptr_t page_size, capabilities; /* AT_PAGESZ and AT_HWCAP2 */
    bool trusted;                      /* AT_SECURE is there, and 0 */
    bool interpreted;                  /* ld.so was started by the kernel, and not as a command */
} pin_start;

/* From what ld.so passes to a constructor. */
void pin_start_read(char *const *arguments, char *const *environment, pin_start *start);

/* `prefix` is "NAME=". NULL if it is not set. Valid until the program's own code runs. */
const char *pin_start_variable(const pin_start *start, const char *prefix);

#endif
