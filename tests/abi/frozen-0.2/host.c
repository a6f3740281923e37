/* A host that calls what release 0.2 added to mcaload.h and check.h. */
#include <mcaload/check.h>

#include <stdlib.h>
#include <string.h>

static mcaload_error error;

static void must(mcaload_status status)
{
    if (status) {
        puts(error.message);
        exit(1);
    }
}

static void use_framework(mcaload_context *context)
{
    const mcaload_framework_options options = {
        .size = sizeof options, .name = "pin", .interface_version = 3};
    mcaload_framework *framework;
    mcaload_module *module;
    must(mcaload_context_set(context, "pin_later_depth", "9", &error));
    must(mcaload_context_unset(context, "pin_later_depth", &error));
    must(mcaload_framework_open(context, &options, &framework, &error));
    const mcaload_param_info *info;
    for (size_t i = 0; must(mcaload_framework_param(framework, i, &info, &error)), info; i++)
        if (strstr(info->name, "depth") || strstr(info->name, "group"))
            printf("%s=%s\n", info->name, info->value);
    must(mcaload_select_one(framework, NULL, &module, &error));
    must(mcaload_module_verify(module, &error));
    printf("module %s\n", (const char *)mcaload_module_get(module));
    mcaload_module_release(module);
    mcaload_framework_close(framework);
}

static void use_library(mcaload_context *context)
{
    const mcaload_library_options options = {.size = sizeof options};
    mcaload_library *library;
    must(mcaload_library_open(context, "./libseven.so", &options, &library, &error));
    must(mcaload_library_verify(library, &error));
    printf("library %d %d\n", *(const int *)mcaload_library_symbol(library, "seven"),
           (int)mcaload_library_describe(library)->isolation);
    mcaload_library_close(library);
}

static void use_check(void)
{
    const char *const paths[] = {"plugins", NULL};
    const mcaload_check_options options = {
        .size = sizeof options, .paths = paths, .flags = MCALOAD_CHECK_RECURSIVE};
    mcaload_check *check;
    must(mcaload_check_run(&options, &check, &error));
    printf("check %s\n", mcaload_finding_rule(mcaload_check_finding(check, 0)));
    mcaload_check_free(check);
}

int main(void)
{
    const mcaload_context_options options = {.size = sizeof options, .component_path = "."};
    mcaload_context *context;
    must(mcaload_context_new(&options, &context, &error));
    use_framework(context);
    use_library(context);
    use_check();
    mcaload_context_free(context);
    return 0;
}
