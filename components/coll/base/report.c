#include "base/report.h"

#include "base/functions.h"
#include "base/message.h"

#include <inttypes.h>

enum {
    VERBOSE_COUNTS = 10
};

static bool speaks_at(const mcaload_coll_comm *comm, int verbosity)
{
    return !comm->transport.rank && comm->services->number(comm->services, "verbose") >= verbosity;
}

static void log_line(const mcaload_coll_comm *comm, const mcaload_error *line)
{
    comm->services->log(comm->services, MCALOAD_LOG_INFO, line->message);
}

static void report_function(const mcaload_coll_comm *comm, mcaload_coll_function function)
{
    mcaload_error line, start;
    const char *separator = ": ";
    compose(&line, "%s on %d rank%s", function_table[function].name, comm->transport.ranks,
            comm->transport.ranks == 1 ? "" : "s");
    for (size_t i = 0; i < comm->rules.count; i++) {
        const rule *each = &comm->rules.items[i];
        if (each->function != function)
            continue;
        start = line;
        compose(&line, "%s%s%.*s %s the rule %.*s", start.message, separator,
                each->component.length, each->component.start, each->layer ? "by" : "declined",
                each->text.length, each->text.start);
        separator = ", then ";
    }
    for (const layer *at = comm->top; at; at = at->beneath) {
        if (!(at->serves & MCALOAD_COLL_BIT(function)))
            continue;
        start = line;
        compose(&line, "%s%s%s", start.message, separator, at->name);
        separator = ", then ";
    }
    start = line;
    if (!mcaload_coll_comm_component(comm, function))
        compose(&line, "%s%sno component", start.message, separator);
    log_line(comm, &line);
}

void report_stack(const mcaload_coll_comm *comm)
{
    for (int function = 0; function < FUNCTION_COUNT && speaks_at(comm, 1); function++)
        report_function(comm, (mcaload_coll_function)function);
}

void report_counts(mcaload_coll_comm *comm)
{
    if (!comm->top || !speaks_at(comm, VERBOSE_COUNTS))
        return;
    for (layer *at = comm->top; at; at = at->beneath) {
        for (int function = 0; function < FUNCTION_COUNT; function++) {
            if (!at->calls[function])
                continue;
            mcaload_error line;
            compose(&line, "%s served %s: %" PRIu64 " call%s", at->name,
                    function_table[function].name, at->calls[function],
                    at->calls[function] == 1 ? "" : "s");
            log_line(comm, &line);
            at->calls[function] = 0;
        }
    }
}
