#include "pin/start.h"

#include "pin/bytes.h"

#include <elf.h>

/* The auxiliary vector follows the environment, after one more null pointer for each variable that
 * ld.so has removed from it. */
void pin_start_read(char *const *arguments, char *const *environment, pin_start *start)
{
    *start = (pin_start){.arguments = arguments, .environment = environment};
    while (*environment)
        environment++;
    while (!*environment)
        environment++;
    for (const Elf64_auxv_t *item = (const Elf64_auxv_t *)environment; item->a_type; item++) {
        const uintptr_t value = item->a_un.a_val;
        if (item->a_type == AT_EXECFN)
            start->executed = (const char *)value;
        else if (item->a_type == AT_PAGESZ)
            start->page_size = value;
        else if (item->a_type == AT_HWCAP2)
            start->capabilities = value;
        else if (item->a_type == AT_SECURE)
            start->trusted = !value;
        else if (item->a_type == AT_BASE)
            start->interpreted = value;
    }
}

const char *pin_start_variable(const pin_start *start, const char *prefix)
{
    const char *value = NULL;
    for (char *const *item = start->environment; *item && !value; item++)
        value = pin_string_after(*item, prefix);
    return value;
}
