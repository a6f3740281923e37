/* bench_select_peers classic|floor DIRECTORY: the two ways that mcaload is compared with.
 *
 *   classic   dlopen every file, query each, and close the losers
 *   floor     read the first page of every file, and dlopen one without any check */
#include "timing.h"

#include <mcaload/component.h>

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST = 1024
};

static void *open_and_query(const char *directory, const char *file, int mode,
                            mcaload_answer *answer)
{
    char path[PATH_MAX], symbol[NAME_MAX + 16];
    snprintf(path, sizeof path, "%s/%s", directory, file);
    snprintf(symbol, sizeof symbol, "mcaload_entry_%.*s", (int)strlen(file) - 7, file + 4);
    void *handle = dlopen(path, mode);
    const mcaload_component *entry = handle ? dlsym(handle, symbol) : NULL;
    mcaload_reason reason;
    if (!entry || entry->query(NULL, NULL, answer, &reason) != MCALOAD_ACCEPT)
        exit(1);
    return handle;
}

/* Lazily and globally, as Open MPI opens its components. */
static void *classic(const char *directory, DIR *listing)
{
    void *handles[MOST];
    size_t count = 0, winner = 0;
    mcaload_answer best = {0};
    for (const struct dirent *file; count < MOST && (file = readdir(listing));) {
        if (file->d_name[0] == '.')
            continue;
        mcaload_answer answer = {.size = sizeof answer};
        handles[count] = open_and_query(directory, file->d_name, RTLD_LAZY | RTLD_GLOBAL, &answer);
        if (answer.priority > best.priority) {
            best = answer;
            winner = count;
        }
        count++;
    }
    for (size_t i = 0; i < count; i++)
        if (i != winner)
            dlclose(handles[i]);
    return best.module;
}

static void *floor_of(const char *directory, DIR *listing)
{
    for (const struct dirent *file; (file = readdir(listing));) {
        if (file->d_name[0] == '.')
            continue;
        char page[4096];
        const int descriptor = openat(dirfd(listing), file->d_name, O_RDONLY | O_CLOEXEC);
        if (read(descriptor, page, sizeof page) <= 0)
            exit(1);
        close(descriptor);
    }
    mcaload_answer answer = {.size = sizeof answer};
    open_and_query(directory, "mca_bench_c100.so", RTLD_NOW | RTLD_LOCAL, &answer);
    return answer.module;
}

int main(int argc, char **argv)
{
    const moment start = this_moment();
    DIR *listing = argc == 3 ? opendir(argv[2]) : NULL;
    if (!listing)
        return 2;
    const void *module = (strcmp(argv[1], "floor") == 0 ? floor_of : classic)(argv[2], listing);
    closedir(listing);
    return module ? report(start, module) : 1;
}
