#include "select/services.h"

static const services *owner_of(const mcaload_services *table)
{
    return (const services *)table; /* its first member */
}

static const param *find_param(const mcaload_services *table, const char *name)
{
    const services *owner = owner_of(table);
    const param *found = param_find(owner->params, name);
    if (!found)
        log_line(owner->log->sink, MCALOAD_LOG_ERROR,
                 "%s asked for the parameter \"%s\", which it does not declare", owner->log->label,
                 name ? name : "(null)");
    return found;
}

static int64_t get_number(const mcaload_services *table, const char *name)
{
    const param *found = find_param(table, name);
    return found ? found->number : 0;
}

static double get_real(const mcaload_services *table, const char *name)
{
    const param *found = find_param(table, name);
    return found ? param_real(found) : 0;
}

static const char *get_text(const mcaload_services *table, const char *name)
{
    const param *found = find_param(table, name);
    return found ? found->text : "";
}

static void write_line(const mcaload_services *table, mcaload_log_level level, const char *line)
{
    logger_line(owner_of(table)->log, level, "%s", line ? line : "");
}

static mcaload_library *open_library(const mcaload_services *table, const char *name,
                                     mcaload_reason *reason)
{
    const services *owner = owner_of(table);
    library_request request = owner->opener;
    request.name = name;
    mcaload_library *library;
    mcaload_error error;
    if (library_open(owner->view, &request, &library, &error) == MCALOAD_OK)
        return library;
    logger_line(owner->log, MCALOAD_LOG_INFO, "%s", error.message);
    if (reason)
        text_escape_into(reason->text, sizeof reason->text, error.message);
    return NULL;
}

static const void *get_extension(const mcaload_services *table, const char *name)
{
    return context_extension(owner_of(table)->view, name);
}

static const mcaload_module *get_required(const mcaload_services *table, const char *framework)
{
    const services *owner = owner_of(table);
    const mcaload_module *found = lending_find_in(&owner->required, framework);
    if (!found)
        log_line(owner->log->sink, MCALOAD_LOG_ERROR,
                 "%s asked for a module of \"%s\", which no MCALOAD_REQUIRES of its own names",
                 owner->log->label, framework ? framework : "(null)");
    return found;
}

services services_make(const param_vec *params, const logger *log, const context_view *view)
{
    return (services){.table = {sizeof(mcaload_services), get_number, get_text, write_line,
                                open_library, mcaload_library_symbol, mcaload_library_describe,
                                mcaload_library_close, get_real, get_extension, get_required,
                                mcaload_module_get, mcaload_module_describe,
                                mcaload_module_extension},
                      .params = params,
                      .log = log,
                      .view = view,
                      .opener.log = log};
}
