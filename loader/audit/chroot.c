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
static char *variable; /* in the first environment, whose strings later ones share */

/* The start-up libraries are listed in the order of the global scope, and libc is one of them. */
static chroot_function *find_original(void)
{
    for (audit_map *object = caller;; object = object->l_next) {
        const dynamic_tables tables = tables_read(object);
        const Elf64_Sym *symbol = tables_resolve(&tables, NAME, NULL);
        if (symbol)
            return (chroot_function *)(object->l_addr + symbol->st_value);
    }
}

/* A filter may forbid any other call, so chroot itself is asked for a name below the library. It
 * answers ENOTDIR if that file is there. An empty LD_AUDIT counts as set before glibc 2.32, so the
 * variable's name goes too. */
static int change_root(const char *path)
{
    const int result = find_original()(path);
    if (result == 0 && KERNEL(chroot, below_library) == -ENOENT && string_after(variable, AUDITORS))
        string_write(variable, "MCALOAD_=");
    return result;
}

/* Only libc's has a version. An entry with a value is the function's address for every file. */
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

void chroot_watch(audit_map *program, audit_map *own)
{
    Elf64_Sym *entry = find_import(program);
    for (char *const *item = at_start->environment; entry && *item; item++)
        variable = string_after(*item, AUDITORS) ? *item : variable;
    if (!variable || *own->l_name != '/' || string_length(own->l_name) + sizeof "/-" > PATH_MAX ||
        !symbols_set_writable(program, entry, entry, true))
        return;
    caller = program;
    string_write(string_write(below_library, own->l_name), "/-");
    symbols_redirect(entry, STT_FUNC, (uintptr_t)change_root);
    symbols_set_writable(program, entry, entry, false);
}
