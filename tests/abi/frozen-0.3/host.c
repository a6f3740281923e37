/* A host that uses what release 0.3 added to mcaload.h. */
#include <mcaload/mcaload.h>

#include <string.h>

MCALOAD_FRAMEWORK(pin, 3, 2);
MCALOAD_UNSHARED(pin);
MCALOAD_PARAM_INT(pin, base, width, "5", "A parameter of the framework");

static const void *extend(void *data, const char *name)
{
    return strcmp(name, "greeting") == 0 ? data : NULL;
}

int main(void)
{
    static char greeting[] = "hello";
    const mcaload_context_options options = {.size = sizeof options,
                                             .log = mcaload_log_to_stderr,
                                             .extension = extend,
                                             .extension_data = greeting};
    mcaload_context *context = NULL;
    mcaload_framework *framework = NULL;
    mcaload_module *module = NULL;
    mcaload_error error;
    const int failed = mcaload_context_new(&options, &context, &error) ||
                       mcaload_framework_open(context, &mcaload_options_pin, &framework, &error) ||
                       mcaload_select_one(framework, NULL, &module, &error);
    if (failed)
        puts(error.message);
    else
        printf("%s %s\n", (const char *)mcaload_module_get(module),
               (const char *)mcaload_module_extension(module, "reply"));
    mcaload_module_release(module);
    mcaload_framework_close(framework);
    mcaload_context_free(context);
    return failed;
}
