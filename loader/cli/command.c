#include "cli/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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

bool cli_wants_colour(int descriptor)
{
    const char *refusal = getenv("NO_COLOR");
    return isatty(descriptor) && !(refusal && *refusal) && !text_equal(getenv("TERM"), "dumb");
}
