#include "audit/start.h"

#include "audit/strings.h"

#include <elf.h>

static start_state state;
static const Elf64_auxv_t *auxv;

const start_state *const at_start = &state;

/* ld.so passes the arguments of main() to constructors. The auxiliary vector follows the
 * environment, after one more null pointer for each variable that ld.so or an earlier auditor has
 * removed from it. */
__attribute__((constructor)) static void read_start(int count, char **given, char **variables)
{
    (void)count;
    state.arguments = given;
    state.environment = variables;
    while (*variables)
        variables++;
    while (!*variables)
        variables++;
    auxv = (const Elf64_auxv_t *)variables;
    state.page_size = start_value(AT_PAGESZ);
    state.capabilities = start_value(AT_HWCAP2);
    state.loader_is_command = !start_value(AT_BASE);
}

const char *start_variable(const char *name)
{
    for (char *const *item = state.environment; *item; item++) {
        const char *rest = string_after(*item, name);
        if (rest && *rest == '=')
            return rest + 1;
    }
    return NULL;
}

uintptr_t start_value(uint64_t type)
{
    const Elf64_auxv_t *item = auxv;
    while (item->a_type != AT_NULL && item->a_type != type)
        item++;
    return item->a_type == type ? item->a_un.a_val : 0;
}
