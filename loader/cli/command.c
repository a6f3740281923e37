#include "cli/command.h"

#include <stdio.h>

const log_sink cli_log = {mcaload_log_to_stderr, NULL, MCALOAD_LOG_INFO};

exit_status cli_error(const char *format, ...)
{
    char raw[4096], line[sizeof raw - 8];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    text_escape_into(line, sizeof line, raw);
    mcaload_log_to_stderr(NULL, MCALOAD_LOG_ERROR, line);
    return EXIT_TROUBLE;
}

exit_status cli_fail(const arena *memory, const mcaload_error *error)
{
    return memory->failed ? EXIT_TROUBLE : cli_error("%s", error->message);
}
