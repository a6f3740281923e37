/* A host that knows nothing of mcaload, and takes steps from its arguments. NAME stands for
 * plugins/mca_coll_NAME.so. What the steps print is on one line.
 *
 *   global, local, lazy, now, deep, space   how to open from here on; `space` is a new namespace
 *   +NAME, -NAME    open it, printing "refused" if that fails; close it
 *   NAME            print what its answer() returns
 *   occupy          map memory, so that what is opened next lands elsewhere
 *   maps=PART       print the protection of each page mapped from a file with PART in its path
 *   wait            print "waiting", and stay for a minute with any process allowed to look
 *   descriptors     print the lowest free descriptor
 *   spaces=NAME     print how many more namespaces it can be opened in */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static int scope = RTLD_GLOBAL, binding = RTLD_NOW;
static bool in_space;

static struct opened {
    const char *name;
    void *handle;
} opened[256];
static size_t opened_count;

static void say(const char *word)
{
    static bool started;
    printf("%s%s", started ? " " : "", word);
    fflush(stdout);
    started = true;
}

static void say_number(int number)
{
    char digits[16];
    snprintf(digits, sizeof digits, "%d", number);
    say(digits);
}

static void *open_plugin(const char *name)
{
    char path[4096];
    snprintf(path, sizeof path, "./plugins/mca_coll_%s.so", name);
    return in_space ? dlmopen(LM_ID_NEWLM, path, binding) : dlopen(path, scope | binding);
}

static void *handle_of(const char *name)
{
    for (size_t i = opened_count; i-- > 0;)
        if (strcmp(opened[i].name, name) == 0 && opened[i].handle)
            return opened[i].handle;
    fprintf(stderr, "host: %s is not open: %s\n", name, dlerror());
    exit(2);
}

static void say_protections(const char *part)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[4096]; maps && fgets(line, sizeof line, maps);) {
        char *rest = NULL;
        const unsigned long start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);
        if (!strstr(line, part))
            continue;
        rest[4] = '\0';
        for (unsigned long page = start; page < end; page += (unsigned long)getpagesize())
            say(rest + 1);
    }
    if (maps)
        fclose(maps);
}

static void say_spaces(const char *name)
{
    int count = 0;
    for (in_space = true; open_plugin(name);)
        count++;
    say_number(count);
}

static bool set_mode(const char *step)
{
    static const struct {
        const char *name;
        int *setting, value;
    } modes[] = {{"global", &scope, RTLD_GLOBAL},
                 {"local", &scope, RTLD_LOCAL},
                 {"deep", &scope, RTLD_DEEPBIND},
                 {"lazy", &binding, RTLD_LAZY},
                 {"now", &binding, RTLD_NOW}};
    for (size_t i = 0; i < sizeof modes / sizeof modes[0]; i++)
        if (strcmp(step, modes[i].name) == 0) {
            *modes[i].setting = modes[i].value;
            return true;
        }
    return false;
}

static void take_step(const char *step)
{
    if (*step == '+') {
        opened[opened_count] = (struct opened){step + 1, open_plugin(step + 1)};
        if (!opened[opened_count++].handle)
            say("refused");
    } else if (*step == '-') {
        dlclose(handle_of(step + 1));
    } else if (strcmp(step, "space") == 0) {
        in_space = true;
    } else if (strcmp(step, "occupy") == 0) {
        for (int i = 0; i < 256; i++)
            if (mmap(NULL, 1 << 14, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
                exit(2);
    } else if (strcmp(step, "wait") == 0) {
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        say("waiting");
        sleep(60);
    } else if (strcmp(step, "descriptors") == 0) {
        say_number(dup(1));
    } else if (strncmp(step, "maps=", 5) == 0) {
        say_protections(step + 5);
    } else if (strncmp(step, "spaces=", 7) == 0) {
        say_spaces(step + 7);
    } else if (!set_mode(step)) {
        say_number(((int (*)(void))dlsym(handle_of(step), "answer"))());
    }
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        take_step(argv[i]);
    return 0;
}
