#include "base/error.h"

#include <stdio.h>

PRINTF_LIKE(2, 0) static void compose(mcaload_error *out, const char *format, va_list arguments)
{
    char raw[sizeof out->message + 8]; /* longer, so that a cut is noticed and marked */
    (void)vsnprintf(raw, sizeof raw, format, arguments);
    text_escape_into(out->message, sizeof out->message, raw);
}

void error_write(mcaload_error *error, const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    compose(error, format, arguments);
    va_end(arguments);
}

void log_line(const log_sink *sink, mcaload_log_level level, const char *format, ...)
{
    if (!sink || !sink->write || level > sink->most)
        return;
    mcaload_error line;
    va_list arguments;
    va_start(arguments, format);
    compose(&line, format, arguments);
    va_end(arguments);
    sink->write(sink->data, level, line.message);
}

void mcaload_log_to_stderr(void *data, mcaload_log_level level, const char *line)
{
    (void)data;
    const char *label = level == MCALOAD_LOG_ERROR     ? "error: "
                        : level == MCALOAD_LOG_WARNING ? "warning: "
                                                       : "";
    (void)fprintf(stderr, "mcaload: %s%s\n", label, line);
    (void)fflush(stderr);
}

mcaload_status options_copy(void *ours, size_t our_size, const void *given, const char *type_name,
                            mcaload_error *error)
{
    enum {
        ABSURD_SIZE = 4096
    };
    memset(ours, 0, our_size);
    if (!given)
        return MCALOAD_OK;
    const size_t size = *(const size_t *)given;
    if (size < sizeof size || size > ABSURD_SIZE || size % sizeof size)
        return FAIL(error, MCALOAD_ERR_USAGE, "%s has a size of %zu; set .size = sizeof(%s)",
                    type_name, size, type_name);
    for (size_t i = our_size; i < size; i++)
        if (((const char *)given)[i])
            return FAIL(error, MCALOAD_ERR_USAGE,
                        "%s uses a member that mcaload %s lacks; install a later release",
                        type_name, mcaload_version());
    memcpy(ours, given, size < our_size ? size : our_size);
    return MCALOAD_OK;
}
