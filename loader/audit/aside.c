#include "audit/aside.h"

#include "audit/kernel.h"
#include "audit/start.h"
#include "audit/strings.h"

#include <elf.h>
#include <linux/limits.h>
#include <sys/stat.h>

#define SELF "/proc/self/exe"

enum {
    MOST_ARGUMENT_BYTES = 1 << 30
};

/* Copies an LD_AUDIT list to `kept` without mcaload's libraries. Returns whether it had any. */
static bool copy_foreign_auditors(const char *list, char *kept)
{
    bool found = false;
    char *end = kept;
    *end = '\0';
    for (const char *at = list; *at; at += *at == ':') {
        char *const previous_end = end;
        if (end != kept)
            *end++ = ':';
        const char *item = end;
        while (*at && *at != ':')
            *end++ = *at++;
        *end = '\0';
        if (string_after(string_file_name(item), OUR_PREFIX)) {
            *(end = previous_end) = '\0';
            found = true;
        }
    }
    return found;
}

/* Returns NULL if nothing was removed, since the program would then start again for ever. */
static char **unaudited_environment(void)
{
    char *const *given = at_start->environment;
    size_t count = 0;
    bool changed = false;
    while (given[count])
        count++;
    char **plain = kernel_allocate((count + 1) * sizeof *plain), **next = plain;
    for (; plain && *given; given++) {
        const char *list = string_after(*given, AUDIT_SETTING);
        if (!(*next = list ? kernel_allocate(string_length(*given) + 1) : *given))
            return NULL;
        changed |= list && copy_foreign_auditors(list, string_write(*next, AUDIT_SETTING));
        if (string_equal(*next, AUDIT_SETTING))
            *next = NULL;
        else
            next++;
    }
    return changed ? plain : NULL;
}

/* ld.so as a command removes its own arguments from argv, so /proc is asked for them. */
static char *const *original_arguments(void)
{
    if (!at_start->loader_is_command)
        return at_start->arguments;
    kernel_contents line;
    if (kernel_read_file("/proc/self/cmdline", MOST_ARGUMENT_BYTES, &line) != 0)
        return NULL;
    char **words = kernel_allocate((line.size + 1) * sizeof *words), **next = words;
    for (char *at = line.bytes; words && at < line.bytes + line.size; at += string_length(at) + 1)
        *next++ = at;
    return words;
}

/* On every supported arch, the kernel's struct stat is the C library's. */
static bool is_running_file(const char *path)
{
    struct stat named = {0}, running = {0};
    return path && KERNEL(newfstatat, AT_FDCWD, path, &named) == 0 &&
           KERNEL(newfstatat, AT_FDCWD, SELF, &running) == 0 && named.st_dev == running.st_dev &&
           named.st_ino == running.st_ino;
}

/* The path gives the process its name, so the one first executed is best. A script's will not do:
 * the arguments are by now its interpreter's. A program in memory has only the link in /proc. */
static const char *path_to_execute(void)
{
    static char target[PATH_MAX];
    const char *executed = (const char *)start_value(AT_EXECFN);
    KERNEL(readlinkat, AT_FDCWD, SELF, target, sizeof target - 1);
    return is_running_file(executed) ? executed : is_running_file(target) ? target : SELF;
}

void aside_reexecute(void)
{
    char *const *environment = unaudited_environment(), *const *arguments = original_arguments();
    if (environment && arguments)
        KERNEL(execve, path_to_execute(), arguments, environment);
}
