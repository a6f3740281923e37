#include "mpi/files.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <string.h>

typedef union function_address {
    void *address;
    any_function *function;
} function_address;

any_function *files_function(void *scope, const char *name)
{
    return (function_address){.address = dlsym(scope, name)}.function;
}

const char *files_path_of(any_function *function)
{
    Dl_info file;
    return dladdr((function_address){.function = function}.address, &file) ? file.dli_fname : "";
}

const char *files_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Looks for `name` in the file's dynamic string table. */
static bool mentions(const struct dl_phdr_info *file, const char *name)
{
    uintptr_t strings = 0;
    size_t bytes = 0;
    for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum;
         part++) {
        if (part->p_type != PT_DYNAMIC)
            continue;
        for (const ElfW(Dyn) *entry = (const ElfW(Dyn) *)(file->dlpi_addr + part->p_vaddr);
             entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag == DT_STRTAB)
                strings = entry->d_un.d_ptr;
            else if (entry->d_tag == DT_STRSZ)
                bytes = entry->d_un.d_val;
        }
    }
    /* ld.so relocates the entry unless it is read-only, as the vDSO's is. */
    if (strings && strings < file->dlpi_addr)
        strings += file->dlpi_addr;
    return strings && memmem((const char *)strings, bytes, name, strlen(name) + 1);
}

/* Conditions on a file; one that is NULL always holds. */
typedef struct search {
    const char *path, *prefix, *mentioned;
    size_t to_skip;
    const char *found;
} search;

static int visit(struct dl_phdr_info *file, size_t size, void *data)
{
    (void)size;
    search *wanted = data;
    const char *path = file->dlpi_name;
    if ((wanted->path && strcmp(path, wanted->path) != 0) ||
        (wanted->prefix &&
         strncmp(files_base_name(path), wanted->prefix, strlen(wanted->prefix)) != 0) ||
        (wanted->mentioned && !mentions(file, wanted->mentioned)) || wanted->to_skip--)
        return 0;
    wanted->found = path;
    return 1;
}

static const char *find(search wanted)
{
    dl_iterate_phdr(visit, &wanted);
    return wanted.found;
}

bool files_have_one_called(const char *prefix)
{
    return find((search){.prefix = prefix}) != NULL;
}

bool files_mentions(const char *path, const char *name)
{
    return find((search){.path = path, .mentioned = name}) != NULL;
}

const char *files_nth_mentioning(const char *name, size_t index)
{
    return find((search){.mentioned = name, .to_skip = index});
}
