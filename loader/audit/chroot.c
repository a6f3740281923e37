#include "audit/chroot.h"

#include "audit/arch.h"
#include "audit/client.h"
#include "audit/start.h"
#include "audit/symbols.h"
#include "audit/tables.h"

#include <errno.h>
#include <linux/limits.h>

typedef int chroot_function(const char *path);
typedef int execv_function(const char *path, char *const *arguments);
typedef int execve_function(const char *path, char *const *arguments, char *const *environment);

static audit_map *caller;
static char below_library[PATH_MAX];
static char *variable; /* LD_AUDIT, in the first environment, whose strings later ones share */

/* Finds the real function. The maps, libc's among them, are in the order of the global scope. */
static uintptr_t find_original(const char *name)
{
    for (audit_map *object = caller;; object = object->l_next) {
        const dynamic_tables tables = tables_read(object);
        const Elf64_Sym *symbol = tables_resolve(&tables, name, NULL);
        if (symbol)
            return object->l_addr + symbol->st_value;
    }
}

/* An empty LD_AUDIT counts as set before glibc 2.32, so the variable's name is overwritten too. */
static void erase(char *setting)
{
    if (string_after(setting, AUDIT_SETTING))
        string_write(setting, "MCALOAD_=");
}

/* Replaces chroot. A seccomp filter may forbid any other call, so chroot itself tests for the
 * library: a path below that file gives ENOTDIR if it is there. */
static int change_root(const char *path)
{
    const int result = ((chroot_function *)find_original("chroot"))(path);
    if (result == 0 && KERNEL(chroot, below_library) == -ENOENT)
        erase(variable);
    return result;
}

/* Tests for the library in the same way, with execve, and erases the variable if it is missing. */
static void prepare_to_execute(char *const *arguments, char *const *environment)
{
    const long result = KERNEL(execve, below_library, arguments, environment);
    for (; (result == -ENOENT || result == -EACCES) && environment && *environment; environment++)
        if (string_equal(*environment, variable)) {
            erase(*environment);
            if (audit_client.shed)
                audit_client.shed();
        }
}

static int execute_with(const char *path, char *const *arguments, char *const *environment)
{
    prepare_to_execute(arguments, environment);
    return ((execve_function *)find_original("execve"))(path, arguments, environment);
}

static int execute(const char *path, char *const *arguments)
{
    prepare_to_execute(arguments, (char *const[]){variable, NULL});
    return ((execv_function *)find_original("execv"))(path, arguments);
}

static int search_and_execute(const char *name, char *const *arguments)
{
    prepare_to_execute(arguments, (char *const[]){variable, NULL});
    return ((execv_function *)find_original("execvp"))(name, arguments);
}

/* Returns the program's reference to libc's function, the only one with a version; or NULL. An
 * entry with a value is the function's address for every file, so it is left alone. */
static Elf64_Sym *find_import(const dynamic_tables *tables, const char *name)
{
    for (size_t i = 0; i < tables_reference_count(tables); i++) {
        Elf64_Sym *entry = tables_reference(tables, i);
        if (entry->st_shndx == SHN_UNDEF && !entry->st_value &&
            string_equal(tables->strings + entry->st_name, name) && tables_version(tables, entry))
            return entry;
    }
    return NULL;
}

static void intercept(const dynamic_tables *tables, const char *name, uintptr_t replacement)
{
    Elf64_Sym *entry = find_import(tables, name);
    if (!entry || !symbols_set_writable(caller, entry, entry, true))
        return;
    symbols_redirect(entry, STT_FUNC, replacement);
    symbols_set_writable(caller, entry, entry, false);
}

void chroot_intercept(audit_map *program, audit_map *own)
{
    for (char *const *item = at_start->environment; *item; item++)
        variable = string_after(*item, AUDIT_SETTING) ? *item : variable;
    if (!variable || *own->l_name != '/' || string_length(own->l_name) + sizeof "/-" > PATH_MAX)
        return;
    caller = program;
    string_write(string_write(below_library, own->l_name), "/-");
    const dynamic_tables tables = tables_read(program);
    intercept(&tables, "chroot", (uintptr_t)change_root);
    const bool is_apart = audit_client.is_apart && audit_client.is_apart();
    if (!is_apart && !find_import(&tables, "mount") && !find_import(&tables, "setns"))
        return;
    intercept(&tables, "execve", (uintptr_t)execute_with);
    intercept(&tables, "execv", (uintptr_t)execute);
    intercept(&tables, "execvp", (uintptr_t)search_and_execute);
}
