#include "cli/version.h"

#include "cli/listing.h"
#include "config/places.h"

#include <gnu/libc-version.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/utsname.h>

static void print_fact(arena *memory, const char *label, const char *fact)
{
    listing_print(memory, "  %-15s %s", label, fact);
}

static void print_build(arena *memory)
{
    struct utsname system;
    char program[PATH_MAX];
    print_fact(memory, "build",
               text_format(memory, "type %s, sanitizers %s, prefix %s",
                           *BUILD_TYPE ? BUILD_TYPE : "none",
                           *BUILD_SANITIZE ? BUILD_SANITIZE : "none", BUILD_PREFIX));
    print_fact(memory, "compiler", BUILD_COMPILER);
    print_fact(memory, "glibc",
               text_format(memory, "%s, built with %d.%d", gnu_get_libc_version(), __GLIBC__,
                           __GLIBC_MINOR__));
    if (uname(&system) == 0)
        print_fact(memory, "system",
                   text_format(memory, "%s %s %s", system.sysname, system.release, system.machine));
    if (realpath("/proc/self/exe", program))
        print_fact(memory, "program", program);
}

/* A bug report is needed most when the settings are broken, so their error is only printed. */
static void print_settings(arena *memory)
{
    settings all;
    globals global;
    mcaload_error error;
    mcaload_status status =
        settings_load(memory, &(settings_origin){.project = "mcaload"}, NULL, 0, &all, &error);
    if (status == MCALOAD_OK)
        status = globals_read(memory, &all, NULL, &global, &error);
    print_fact(memory, "components", place_of_components(memory));
    print_fact(memory, "sysconfdir", all.origin.sysconfdir);
    if (all.origin.site_only)
        print_fact(memory, "privileged", "the environment and the user's files are ignored");
    VEC_EACH(file, &all.files)
        print_fact(memory, file->found ? "file read" : "file absent", file->path);
    VEC_EACH(each, &all.in_force)
        print_fact(
            memory, "setting",
            text_format(memory, "%s=%s, from %s", (*each)->name, (*each)->value, (*each)->source));
    VEC_EACH(warning, &all.warnings)
        print_fact(memory, "warning", *warning);
    if (status != MCALOAD_OK)
        print_fact(memory, "error", error.message);
}

exit_status cli_version(arena *memory, const cli_options *options)
{
    printf("mcaload %s\n", mcaload_version());
    if (options->verbose) {
        print_build(memory);
        print_settings(memory);
    }
    return EXIT_CLEAN;
}
