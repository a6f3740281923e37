/* Opens the files of plugins.sh, and prints what each verb of site.pins changes. */
#include <dlfcn.h>
#include <stdio.h>

static void *open_plugin(const char *name, int mode)
{
    char path[64];
    (void)snprintf(path, sizeof path, "plugins/%s.so", name);
    return dlopen(path, RTLD_NOW | mode);
}

int main(void)
{
    void *everyone = dlopen(NULL, RTLD_NOW);
    open_plugin("first", RTLD_GLOBAL);
    int (*second)(void) = (int (*)(void))dlsym(open_plugin("second", RTLD_GLOBAL), "second");
    const int skipped = !open_plugin("skipped", RTLD_LOCAL);
    open_plugin("raised", RTLD_LOCAL);
    open_plugin("lowered", RTLD_GLOBAL);
    dlclose(open_plugin("kept", RTLD_LOCAL));
    printf("step %d, skipped %d, raised %d, lowered %d, kept %d\n", second(), skipped,
           !!dlsym(everyone, "raised"), !dlsym(everyone, "lowered"),
           !!open_plugin("kept", RTLD_NOLOAD));
    return 0;
}
