/* What the kernel gave the process at its start, read with no C library. */
#ifndef AUDIT_START_H
#define AUDIT_START_H

#include <stdint.h>

#define AUDITORS "LD_AUDIT="

/* Of the file name and the soname of each of mcaload's auditors. */
#define OUR_PREFIX "libmcaload-"

/* These two are valid until the program's own code runs. */
char *const *start_arguments(void);
char *const *start_environment(void);

/* So is this: the value of a variable, or NULL. */
const char *start_variable(const char *name);

/* And this: an item of the auxiliary vector, such as AT_PAGESZ, or 0. */
uintptr_t start_value(uint64_t type);

/* These two stay valid. */
uintptr_t start_page_size(void);
uintptr_t start_capabilities(void); /* AT_HWCAP2 */

#endif
