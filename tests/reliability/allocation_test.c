/* Fails each of mcaload's allocations in turn. Under a sanitizer arenas are not pooled, so there
 * every single object is a chance to fail. Each attempt is a fresh process, since the first use of
 * a namespace builds things that later ones only read. All of them take over a minute, so past the
 * first hundred only every seventh fails, unless EVERY_ALLOCATION is set. */
#include "support.h"

#include <mcaload/check.h>
#include <sched.h>

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);
char *__real_strdup(const char *string);
void __real_free(void *block);

static long countdown, live;

static bool must_fail(void)
{
    return countdown > 0 && --countdown == 0;
}

static void *counted(void *block)
{
    live += block != NULL;
    return block;
}

void *__wrap_malloc(size_t size)
{
    return must_fail() ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return must_fail() ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *old, size_t size)
{
    return must_fail() ? NULL
           : old       ? __real_realloc(old, size)
                       : counted(__real_realloc(old, size));
}

char *__wrap_strdup(const char *string)
{
    return must_fail() ? NULL : counted(__real_strdup(string));
}

void __wrap_free(void *block)
{
    live -= block != NULL;
    __real_free(block);
}

/* A scenario writes what it achieved, which must be the same whenever it succeeds. */
typedef struct attempt {
    mcaload_status status;
    mcaload_error error;
    char achieved[8192];
} attempt;

typedef void scenario(attempt *result);

typedef struct outcome {
    attempt first, second;
    bool struck;
    long blocks, descriptors, mappings;
} outcome;

static long count_descriptors(void)
{
    long count = 0;
    DIR *all = opendir("/proc/self/fd");
    while (all && readdir(all))
        count++;
    if (all)
        closedir(all);
    return count;
}

static long count_file_mappings(void)
{
    long count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[1024]; maps && fgets(line, sizeof line, maps);)
        count += strchr(line, '/') != NULL;
    if (maps)
        fclose(maps);
    return count;
}

/* The second run has all the memory it wants, so it shows that the failure left nothing broken. */
static void try_with(scenario *run, long failing, outcome *shared)
{
    *shared = (outcome){0};
    const pid_t child = fork();
    if (child == 0) {
        live = 0;
        countdown = failing;
        run(&shared->first);
        shared->struck = failing && !countdown;
        countdown = 0;
        run(&shared->second);
        shared->blocks = live;
        shared->descriptors = count_descriptors();
        shared->mappings = count_file_mappings();
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (status)
        fail_msg("with allocation %ld failing, the process ends with %#x", failing, status);
}

static void assert_survives(scenario *run, const char *expected)
{
    outcome *now =
        mmap(NULL, sizeof *now, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(now != MAP_FAILED);
    try_with(run, 0, now);
    const outcome usual = *now;
    assert_string_equal(usual.first.error.message, "");
    assert_has(usual.first.achieved, expected);

    const long stride = getenv("EVERY_ALLOCATION") ? 1 : 7;
    long failing = 0;
    do {
        failing += failing < 100 ? 1 : stride;
        try_with(run, failing, now);
        const attempt *first = &now->first;
        const bool clean = first->status ? first->status == MCALOAD_ERR_MEMORY &&
                                               strstr(first->error.message, "memory")
                                         : strcmp(first->achieved, usual.first.achieved) == 0;
        if (!clean || strcmp(now->second.achieved, usual.second.achieved) != 0 ||
            now->blocks != usual.blocks || now->descriptors != usual.descriptors ||
            now->mappings != usual.mappings)
            fail_msg("allocation %ld: status %d \"%s\", %s, then %s; %+ld blocks, %+ld "
                     "descriptors, %+ld mappings",
                     failing, first->status, first->error.message, first->achieved,
                     now->second.achieved, now->blocks - usual.blocks,
                     now->descriptors - usual.descriptors, now->mappings - usual.mappings);
    } while (now->struck);
    printf("under %ld allocations\n", failing);
    assert_true(failing > 5);
    munmap(now, sizeof *now);
}

static const mcaload_context_options where = {.size = sizeof where, .component_path = "plugins"};
static const mcaload_framework_options coll = {
    .size = sizeof coll, .name = "coll", .interface_version = 1};
static const char *isolation;

static void select_one(attempt *result)
{
    mcaload_context *context = NULL;
    mcaload_framework *framework = NULL;
    mcaload_module *module = NULL;
    mcaload_error *error = &result->error;
    if (!(result->status = mcaload_context_new(&where, &context, error)) &&
        !(result->status = mcaload_context_set(context, "mcaload_isolation", isolation, error)) &&
        !(result->status = mcaload_framework_open(context, &coll, &framework, error)) &&
        !(result->status = mcaload_select_one(framework, NULL, &module, error)))
        snprintf(result->achieved, sizeof result->achieved, "answer %d, isolation %d",
                 ((int (*)(void))mcaload_module_get(module))(),
                 mcaload_module_describe(module)->isolation);
    mcaload_module_release(module);
    mcaload_framework_close(framework);
    mcaload_context_free(context);
}

static void make_component(void)
{
    must("echo 'int helper(void) { return 1; } int vendor(void) { return helper(); }' | lib "
         "libvendor.so.1\n"
         "plugin ml lib/libvendor.so.1 \"$RPATH\" <<'EOF'\n"
         "#include <mcaload/component.h>\n"
         "int vendor(void);\n"
         "int helper(void) { return 20; }\n"
         "static int answer(void) { return vendor() + helper(); }\n"
         "static mcaload_result query(void *s, const void *r, mcaload_answer *a, mcaload_reason "
         "*why)\n"
         "{ a->module = answer; return MCALOAD_ACCEPT; }\n"
         "MCALOAD_MANIFEST(coll, ml, \"1\", 1, 5, \"\");\n"
         "MCALOAD_ENTRY(coll, ml, NULL, query, NULL, NULL);\n"
         "EOF");
}

TEST(create_select_and_close)
{
    make_component();
    isolation = "auto";
    assert_survives(select_one, "answer 21, isolation 2");
}

TEST(create_select_and_close_in_a_namespace)
{
    make_component();
    must("echo 'int vendor(void) { return 1; }' | lib libvendor.so.1");
    isolation = "namespace";
    assert_survives(select_one, "answer 21, isolation 3");
}

static void open_library(attempt *result)
{
    mcaload_library *library;
    if ((result->status =
             mcaload_library_open(NULL, "lib/libfront.so", NULL, &library, &result->error)))
        return;
    const int answer = ((int (*)(void))mcaload_library_symbol(library, "answer"))();
    if (!(result->status = mcaload_library_verify(library, &result->error)))
        snprintf(result->achieved, sizeof result->achieved, "answer %d", answer);
    mcaload_library_close(library);
}

TEST(open_verify_and_close_a_library_that_opens_another)
{
    must("echo 'int vendor(void) { return 3; }' | lib libback.so\n"
         "lib libfront.so -ldl <<'EOF'\n"
         "#include <dlfcn.h>\n"
         "static void *back;\n"
         "__attribute__((constructor)) static void up(void)\n"
         "{ back = dlopen(\"lib/libback.so\", RTLD_NOW); }\n"
         "__attribute__((destructor)) static void down(void) { dlclose(back); }\n"
         "int answer(void) { return ((int (*)(void))dlsym(back, \"vendor\"))(); }\n"
         "EOF");
    assert_survives(open_library, "answer 3");
}

static void list_params(attempt *result)
{
    mcaload_context *context = NULL;
    mcaload_framework *framework = NULL;
    const mcaload_param_info *info;
    mcaload_error *error = &result->error;
    if (!(result->status = mcaload_context_new(&where, &context, error)) &&
        !(result->status = mcaload_context_set(context, "coll_ml_priority", "9", error)) &&
        !(result->status = mcaload_context_unset(context, "coll_ml_priority", error)) &&
        !(result->status = mcaload_framework_open(context, &coll, &framework, error)) &&
        !(result->status = mcaload_framework_param(framework, 2, &info, error)))
        snprintf(result->achieved, sizeof result->achieved, "%s=%s", info->name, info->value);
    mcaload_framework_close(framework);
    mcaload_context_free(context);
}

TEST(unset_and_list_parameters)
{
    make_component();
    assert_survives(list_params, "coll_ml_priority=5");
}

static const char *checked_path = "plugins";

static void check_all(attempt *result)
{
    const mcaload_check_options options = {.size = sizeof options,
                                           .paths = (const char *const[]){checked_path, NULL},
                                           .settings = (const char *const[]){"coll=^out", NULL},
                                           .baseline = "known"};
    mcaload_check *check;
    if ((result->status = mcaload_check_run(&options, &check, &result->error)))
        return;
    const mcaload_finding *finding;
    for (size_t i = 0, used = 0; (finding = mcaload_check_finding(check, i)); i++)
        used += (size_t)snprintf(result->achieved + used, sizeof result->achieved - used, "%s",
                                 mcaload_finding_text(finding));
    mcaload_check_free(check);
}

TEST(check)
{
    make_component();
    must("echo 'int helper(void) { return 3; }' | plugin other; echo | plugin out; echo text "
         ">plugins/mca_coll_text.so\n"
         "echo | lib libgone.so; echo | plugin lost lib/libgone.so\n"
         "printf 'mcaload-baseline 1\\nerror corrupt-file mca_coll_text.so -\\n' >known");
    assert_survives(check_all, "[sibling-capture]");
}

/* On one core there is no other thread, so the allocations come in one order. */
TEST(check_of_a_prefix)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    must("mkdir bin conda-meta; echo '[\"bin/app\"]' >conda-meta/app.json; echo | lib libgone.so\n"
         "for n in 1 2; do echo \"int f(void) { return $n; } int g$n(void) { return f(); }\" |\n"
         "    lib lib$n.so.1; done\n"
         "set -- -xc - -xnone -Wl,--no-as-needed $RPATH; main='int main(void) { return 0; }'\n"
         "echo \"$main\" | $CC \"$@\" lib/libgone.so -o bin/app\n"
         "echo \"$main int api;\" | $CC \"$@\" lib/lib1.so.1 lib/lib2.so.1 -rdynamic -o bin/acme\n"
         "echo 'extern int api; int *p = &api;' | shared_object lib/acme/a.so lib/libgone.so\n"
         "rm lib/libgone.so; printf 'mcaload-baseline 1\\n' >known");
    checked_path = ".";
    assert_survives(check_all, "owner    app");
    checked_path = "plugins";
}
