/* System calls with no libc. A failure is a negated errno. */
#ifndef WATCH_KERNEL_H
#define WATCH_KERNEL_H

#include "pin/syscall.h"

#define KERNEL(name, ...) KERNEL_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define KERNEL_PADDED(number, a, b, c, d, e, f, ...)                                               \
    pin_system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

#endif
