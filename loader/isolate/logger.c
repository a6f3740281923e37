#include "isolate/logger.h"

#include <stdio.h>

PRINTF_LIKE(4, 0)
static void write_line(const logger *log, mcaload_log_level level, bool is_step, const char *format,
                       va_list arguments)
{
    char raw[2 * sizeof(mcaload_error)], printable[sizeof raw - 8];
    if (level > log->sink->most || (!log->observe && !log->sink->write))
        return;
    (void)vsnprintf(raw, sizeof raw, format, arguments);
    if (!log->observe) {
        log_line(log->sink, level, "%s: %s", log->label, raw);
        return;
    }
    text_escape_into(printable, sizeof printable, raw);
    log->observe(log, level, is_step, printable);
}

void logger_line(const logger *log, mcaload_log_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(log, level, false, format, arguments);
    va_end(arguments);
}

void logger_step(const logger *log, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(log, MCALOAD_LOG_INFO, true, format, arguments);
    va_end(arguments);
}
