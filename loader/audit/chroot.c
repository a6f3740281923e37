#include "audit/chroot.h"

#include "audit/arch.h"
#include "audit/start.h"
#include "audit/symbols.h"
#include "audit/tables.h"

#include <errno.h>
#include <linux/limits.h>

#define NAME "chroot"

typedef int chroot_function(const char *path);

static audit_map *caller;
static char below_library[PATH_MAX];
static char *variable; /* LD_AUDIT, in the first environment, whose strings later ones share */

/* Finds the real chroot. The maps, libc's among them, are in the order of the global scope. */
static chroot_function *find_original(void)
{
    for (audit_map *object = caller;; object = object->l_next) {
        const dynamic_tables tables = tables_read(object);
        const Elf64_Sym *symbol = tables_resolve(&tables, NAME, NULL);
        if (symbol)
            return (chroot_function *)(object->l_addr + symbol->st_value);
    }
}

/* Replaces chroot. A seccomp filter may forbid any other call, so chroot itself tests for the
 * library: a path below that file gives ENOTDIR if it is there. An empty LD_AUDIT counts as set
 * before glibc 2.32, so the variable's name is overwritten too. */
static int change_root(const char *path)
{
    const int result = find_original()(path);
    if (result == 0 && KERNEL(chroot, below_library) == -ENOENT &&
        string_after(variable, AUDIT_SETTING))
        string_write(variable, "MCALOAD_=");
    return result;
}

/* Returns the program's reference to libc's chroot, the only one with a version; or NULL. An entry
 * with a value is the function's address for every file, so it is left alone. */
static Elf64_Sym *find_import(audit_map *program)
{
    const dynamic_tables tables = tables_read(program);
    for (size_t i = 0; i < tables_reference_count(&tables); i++) {
        Elf64_Sym *entry = tables_reference(&tables, i);
        if (entry->st_shndx == SHN_UNDEF && !entry->st_value &&
            string_equal(tables.strings + entry->st_name, NAME) && tables_version(&tables, entry))
            return entry;
    }
    return NULL;
}

void chroot_intercept(audit_map *program, audit_map *own)
{
    Elf64_Sym *entry = find_import(program);
    for (char *const *item = at_start->environment; entry && *item; item++)
        variable = string_after(*item, AUDIT_SETTING) ? *item : variable;
    if (!variable || *own->l_name != '/' || string_length(own->l_name) + sizeof "/-" > PATH_MAX ||
        !symbols_set_writable(program, entry, entry, true))
        return;
    caller = program;
    string_write(string_write(below_library, own->l_name), "/-");
    symbols_redirect(entry, STT_FUNC, (uintptr_t)change_root);
    symbols_set_writable(program, entry, entry, false);
}
