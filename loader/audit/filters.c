#include "audit/filters.h"

#include "audit/kernel.h"

/* Adds up the lines "Seccomp:", which is 0 or 2, and "Seccomp_filters:". */
long filters_count(void)
{
    static const char key[] = "\nSeccomp";
    const long file = kernel_open("/proc/thread-self/status");
    if (file < 0)
        return file;
    char bytes[512] = "";
    size_t matched = 0;
    long got = 0, sum = 0, number = 0;
    while ((got = KERNEL(read, file, bytes, sizeof bytes)) > 0)
        for (const char *at = bytes; at < bytes + got; at++) {
            if (*at == '\n') {
                sum += number;
                number = 0;
                matched = 1;
            } else if (key[matched]) {
                matched = *at == key[matched] ? matched + 1 : 0;
            } else if (*at >= '0' && *at <= '9') {
                number = number * 10 + (*at - '0');
            }
        }
    KERNEL(close, file);
    return got < 0 ? got : sum;
}
