/* What --check and --bindings take from the command line. */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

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
    mcaload_error error;
    return !prepare_machine(memory, options->sysroot, request, &error) ||
           REFUSE("%s", error.message);
}

#endif
