/* usage: naive global|local|namespace PLUGIN...
 *
 * A host that trusts the loader. It opens every plugin in order, then calls each
 * mca_coll_NAME_probe, which returns 0 if it reached the code that its author meant. From the
 * environment: HOSTLIB   a library to open first, RTLD_GLOBAL unless HOSTLIB_LOCAL is set CLOSE
 * afterwards close the plugins, name those that stay, and raise SIGTERM if it is handled TRACE call
 * nothing, and mark each step on standard error, among LD_DEBUG's lines */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int complaints;

static void complain(const char *subject, const char *words)
{
    complaints++;
    dprintf(getenv("TRACE") ? 2 : 1, "@fail %s%s\n", subject, words);
}

static void *open_plugin(const char *mode, const char *path)
{
    if (getenv("TRACE"))
        dprintf(2, "@open %s\n", path);
    void *handle =
        strcmp(mode, "namespace") == 0
            ? dlmopen(LM_ID_NEWLM, path, RTLD_NOW)
            : dlopen(path, RTLD_NOW | (strcmp(mode, "global") == 0 ? RTLD_GLOBAL : RTLD_LOCAL));
    if (!handle)
        complain(dlerror(), "");
    return handle;
}

static void probe(void *handle, const char *file)
{
    char symbol[256];
    snprintf(symbol, sizeof symbol, "%.*s_probe", (int)strcspn(file, "."), file);
    if (((int (*)(void))dlsym(handle, symbol))() != 0)
        complain(file, " got a wrong answer");
}

int main(int argc, char **argv)
{
    static void *handles[1024];
    const char *library = getenv("HOSTLIB");
    if (library &&
        !dlopen(library, RTLD_NOW | (getenv("HOSTLIB_LOCAL") ? RTLD_LOCAL : RTLD_GLOBAL)))
        abort();
    for (int i = 2; i < argc; i++)
        handles[i] = open_plugin(argv[1], argv[i]);
    if (getenv("TRACE")) {
        dprintf(2, "@open nothing more\n");
        _exit(0);
    }
    for (int i = 2; i < argc; i++)
        if (handles[i])
            probe(handles[i], basename(argv[i]));
    if (!getenv("CLOSE"))
        return complaints != 0;

    for (int i = 2; i < argc; i++)
        if (handles[i] && dlclose(handles[i]) == 0 && dlopen(argv[i], RTLD_NOW | RTLD_NOLOAD))
            complain(basename(argv[i]), " stays mapped");
    struct sigaction action;
    if (sigaction(SIGTERM, NULL, &action) == 0 && action.sa_handler != SIG_DFL)
        raise(SIGTERM);
    return complaints != 0;
}
