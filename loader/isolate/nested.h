/* The dlopen that code inside a namespace calls. glibc's own crashes there on RTLD_GLOBAL, and
 * answers a NULL name with the host program. */
#ifndef ISOLATE_NESTED_H
#define ISOLATE_NESTED_H

#include <stdint.h>

/* The soname of each namespace's first object, whose dependencies are its global scope. */
#define NAMESPACE_ROOT "mcaload-namespace"

/* Returns the address of a function that clears RTLD_GLOBAL, turns NULL into NAMESPACE_ROOT, and
 * jumps to `real_dlopen`. That must be the C library's own, and the same on every call. */
uintptr_t nested_dlopen_for(uintptr_t real_dlopen);

#endif
