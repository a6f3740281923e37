#include "audit/start.h"

#include "audit/strings.h"

#include <elf.h>

static char *const *arguments, *const *environment;
static const Elf64_auxv_t *vector;
static uintptr_t page_size, capabilities;

/* ld.so passes the arguments of main() to constructors. The auxiliary vector follows the
 * environment, after one more null pointer for each variable that ld.so or an earlier auditor has
 * removed from it. */
__attribute__((constructor)) static void read_start(int count, char **given, char **variables)
{
    (void)count;
    arguments = given;
    environment = variables;
    while (*variables)
        variables++;
    while (!*variables)
        variables++;
    vector = (const Elf64_auxv_t *)variables;
    page_size = start_value(AT_PAGESZ);
    capabilities = start_value(AT_HWCAP2);
}

char *const *start_arguments(void)
{
    return arguments;
}

char *const *start_environment(void)
{
    return environment;
}

const char *start_variable(const char *name)
{
    for (char *const *item = environment; *item; item++) {
        const char *rest = string_after(*item, name);
        if (rest && *rest == '=')
            return rest + 1;
    }
    return NULL;
}

uintptr_t start_value(uint64_t type)
{
    const Elf64_auxv_t *item = vector;
    while (item->a_type != AT_NULL && item->a_type != type)
        item++;
    return item->a_type == type ? item->a_un.a_val : 0;
}

uintptr_t start_page_size(void)
{
    return page_size;
}

uintptr_t start_capabilities(void)
{
    return capabilities;
}
