/* Sends the lines about one component to the host's log, or to an observer such as --load. */
#ifndef ISOLATE_LOGGER_H
#define ISOLATE_LOGGER_H

#include "base/error.h"

typedef struct logger {
    const log_sink *sink; /* its level of detail holds for an observer too */
    const char *label;    /* starts each line in the log */
    /* If set, gets each line, printable and with no label, in place of the sink. */
    void (*observe)(const struct logger *log, mcaload_log_level level, bool is_step,
                    const char *line);
    size_t index; /* by which the observer knows the component */
} logger;

PRINTF_LIKE(3, 4)
void logger_line(const logger *log, mcaload_log_level level, const char *format, ...);

/* Logs, at MCALOAD_LOG_INFO, a step that is about to begin and may crash or hang. */
PRINTF_LIKE(2, 3) void logger_step(const logger *log, const char *format, ...);

#endif
