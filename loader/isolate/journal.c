#include "isolate/journal.h"

#include <stdio.h>

PRINTF_LIKE(3, 0)
static void write_entry(const journal *to, journal_entry entry, const char *format,
                        va_list arguments)
{
    char raw[2 * sizeof(mcaload_error)], printable[sizeof raw - 8];
    if (entry.level > to->sink->most || (!to->observe && !to->sink->write))
        return;
    (void)vsnprintf(raw, sizeof raw, format, arguments);
    if (!to->observe) {
        log_line(to->sink, entry.level, "%s: %s", to->label, raw);
        return;
    }
    text_escape_into(printable, sizeof printable, raw);
    entry.line = printable;
    to->observe(to->observer, entry);
}

void journal_say(const journal *to, mcaload_log_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_entry(to, (journal_entry){.level = level}, format, arguments);
    va_end(arguments);
}

void journal_announce(const journal *to, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_entry(to, (journal_entry){.level = MCALOAD_LOG_INFO, .starts_step = true}, format,
                arguments);
    va_end(arguments);
}
