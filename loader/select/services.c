#include "select/services.h"

static const services *owner_of(const mcaload_services *table)
{
    return (const services *)table; /* its first member */
}

static const param *look_up(const mcaload_services *table, const char *name)
{
    const services *owner = owner_of(table);
    const param *found = param_find(owner->params, name);
    if (!found)
        log_line(owner->log->sink, MCALOAD_LOG_ERROR,
                 "%s asked for the parameter \"%s\", which it does not declare", owner->log->label,
                 name ? name : "(null)");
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
    journal_say(owner_of(table)->log, level, "%s", line ? line : "");
}

services services_make(const param_vec *params, const journal *log)
{
    return (services){{sizeof(mcaload_services), give_number, give_text, write_line}, params, log};
}
