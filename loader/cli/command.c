#include "cli/command.h"

#include <stdio.h>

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
