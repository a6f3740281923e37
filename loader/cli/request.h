/* What --check and --bindings take from the command line. */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include "check/operands.h"
#include "check/prepare.h"
#include "cli/command.h"

/* Fills in the request. Returns false after printing what is wrong. */
static inline bool cli_request(arena *memory, const cli_options *options, target_request *request)
{
    *request = (target_request){
        .paths = options->operands,
        .hosts = options->hosts,
        .preloads = options->preloads,
        .externals = options->externals,
        .settings = options->settings.items,
        .setting_count = options->settings.count,
        .preset = options->preset,
        .mode = process_mode_named(options->mode),
        .lazy = options->lazy,
        .deepbind = options->deepbind,
        .recursive = options->recursive,
    };
    if (options->mode && !request->mode)
        return REFUSE("there is no mode \"%s\"; use global, local or namespace", options->mode);
    if (options->probe && options->variables.count)
        return REFUSE("--probe runs in mcaload's own environment; set the variables there, and "
                      "leave out --env");
    const container_request container = {options->sysroot, options->binds, options->variables};
    mcaload_error error;
    return !prepare_machine(memory, &container, request, &error) || REFUSE("%s", error.message);
}

#endif
