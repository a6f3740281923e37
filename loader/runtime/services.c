#include "runtime/services.h"

static const services *owner_of(const mcaload_services *table)
{
    return (const services *)table; /* its first member */
}

static const param *look_up(const mcaload_services *table, const char *name)
{
    const services *owner = owner_of(table);
    const param *found = param_find(owner->params, name);
    if (!found)
        log_line(owner->log, MCALOAD_LOG_ERROR,
                 "%s/%s asked for the parameter \"%s\", which it does not declare",
                 owner->framework, owner->name, name ? name : "(null)");
    return found;
}

static int64_t give_number(const mcaload_services *table, const char *name)
{
    const param *found = look_up(table, name);
    return found ? found->number : 0;
}

static const char *give_text(const mcaload_services *table, const char *name)
{
    const param *found = look_up(table, name);
    return found ? found->text : "";
}

static void write_line(const mcaload_services *table, mcaload_log_level level, const char *line)
{
    const services *owner = owner_of(table);
    const bool own = text_equal(owner->name, "base");
    log_line(owner->log, level, "%s%s%s: %s", owner->framework, own ? "" : "/",
             own ? "" : owner->name, line ? line : "");
}

services services_make(const char *framework, const char *name, const param_vec *params,
                       const log_sink *log)
{
    return (services){{sizeof(mcaload_services), give_number, give_text, write_line},
                      framework,
                      name,
                      params,
                      log};
}
