#include "select/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

struct mcaload_library {
    arena memory;
    context_view view;
    log_sink sink;
    logger log;
    isolate_policy policy;
    isolated_file file;
    mcaload_library_info info;
};

static mcaload_status status_of(isolate_result result)
{
    return result == ISOLATE_OPENED      ? MCALOAD_OK
           : result == ISOLATE_NO_MEMORY ? MCALOAD_ERR_MEMORY
                                         : MCALOAD_ERR_COMPONENT;
}

void mcaload_library_close(mcaload_library *library)
{
    if (!library)
        return;
    isolate_close(&library->file);
    context_drop_view(library->view);
    arena_free(&library->memory);
}

static void set_policy(mcaload_library *library, const library_request *request)
{
    arena *memory = &library->memory;
    const globals *global = &library->view.settings->global;
    library->sink = request->log ? *request->log->sink : library->view.log;
    library->log = request->log ? *request->log : (logger){.label = path_name(request->name)};
    library->log.sink = &library->sink;
    library->log.label = text_copy(memory, library->log.label);
    library->policy =
        (isolate_policy){.isolation = (isolation_request)global->isolation.number,
                         .no_manifest = true,
                         .verify = (verify_policy)global->verify.number,
                         .owner = request->owner,
                         .parameter = global->isolation.name,
                         .shared_libraries = policy_copy_names(memory, request->shared_libraries),
                         .log = &library->log};
}

static mcaload_status load(mcaload_library *library, const library_request *request,
                           mcaload_error *error)
{
    arena scratch = {0};
    const char *found = isolate_locate(&scratch, request->name, request->caller);
    const char *path = found ? text_copy(&library->memory, found) : NULL;
    library->memory.failed |= scratch.failed;
    arena_free(&scratch);
    if (library->memory.failed)
        return FAIL_MEMORY(error);
    if (!path)
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "cannot find %s; give its path, or put its directory in LD_LIBRARY_PATH",
                    request->name);
    if (access(path, F_OK) != 0)
        return FAIL(error, MCALOAD_ERR_SYSTEM, "cannot open %s: %s", path, strerror(errno));
    mcaload_error reason;
    const isolate_result result = isolate_open(path, &library->policy, &library->file, &reason);
    library->policy.owner = NULL;
    library->info = (mcaload_library_info){path, library->file.reason, library->file.isolation};
    return result == ISOLATE_OPENED
               ? MCALOAD_OK
               : FAIL(error, status_of(result), "%s cannot be used: %s", path, reason.message);
}

mcaload_status library_open(const context_view *view, const library_request *request,
                            mcaload_library **library, mcaload_error *error)
{
    *library = NULL;
    if (!request->name || !*request->name)
        return FAIL(error, MCALOAD_ERR_USAGE,
                    "opening a library needs its name; for the program itself, use dlopen(NULL)");
    arena memory = {0};
    mcaload_library *created = ARENA_NEW(&memory, mcaload_library);
    if (!created)
        return FAIL_MEMORY(error);
    created->memory = memory;
    created->view = context_share_view(view);
    set_policy(created, request);
    const mcaload_status status = load(created, request, error);
    if (status == MCALOAD_OK)
        *library = created;
    else
        mcaload_library_close(created);
    return status;
}

mcaload_status mcaload_library_open(mcaload_context *context, const char *name,
                                    const mcaload_library_options *options,
                                    mcaload_library **library, mcaload_error *error)
{
    if (!library)
        return FAIL(error, MCALOAD_ERR_USAGE, "mcaload_library_open needs a place for the library");
    *library = NULL;
    mcaload_library_options copy;
    mcaload_context *own = NULL;
    mcaload_status status =
        options_copy(&copy, sizeof copy, options, "mcaload_library_options", error);
    if (status == MCALOAD_OK && !context)
        status = mcaload_context_new(NULL, &own, error);
    if (status != MCALOAD_OK)
        return status;
    /* As with dlopen, the search path is that of the file that calls. */
    Dl_info caller = {0};
    if (name && isolate_is_searched_for(name))
        (void)dladdr(__builtin_return_address(0), &caller);
    const library_request request = {
        .name = name, .caller = caller.dli_fname, .shared_libraries = copy.shared_libraries};
    const context_view view = context_take_view(context ? context : own);
    status = library_open(&view, &request, library, error);
    context_drop_view(view);
    mcaload_context_free(own);
    return status;
}

void *mcaload_library_symbol(const mcaload_library *library, const char *name)
{
    return library && name ? isolate_find(&library->file, name) : NULL;
}

const mcaload_library_info *mcaload_library_describe(const mcaload_library *library)
{
    return library ? &library->info : NULL;
}

mcaload_status library_verify_file(const isolated_file *file, const char *name,
                                   mcaload_error *error)
{
    mcaload_error reason;
    const isolate_result result = monitor_catch_up(file->entry, file->policy, &reason);
    return result == ISOLATE_OPENED
               ? MCALOAD_OK
               : FAIL(error, status_of(result), "%s: %s", name, reason.message);
}

mcaload_status mcaload_library_verify(const mcaload_library *library, mcaload_error *error)
{
    if (!library)
        return FAIL(error, MCALOAD_ERR_USAGE, "mcaload_library_verify needs a library");
    return library_verify_file(&library->file, library->info.path, error);
}
