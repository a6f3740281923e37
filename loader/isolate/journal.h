/* Where the lines about one component go: to the host's log, or as facts to an observer. */
#ifndef ISOLATE_JOURNAL_H
#define ISOLATE_JOURNAL_H

#include "base/error.h"

typedef struct journal_entry {
    mcaload_log_level level;
    bool starts_step; /* it says what is about to be done, which may crash or hang */
    const char *line;
} journal_entry;

typedef struct journal {
    const log_sink *sink; /* its level of detail holds for an observer too */
    const char *label;    /* starts each line in the log */
    void (*observe)(void *observer, journal_entry entry); /* if set, in place of the log */
    void *observer;
} journal;

PRINTF_LIKE(3, 4)
void journal_say(const journal *to, mcaload_log_level level, const char *format, ...);

/* At MCALOAD_LOG_INFO, before a step is taken. */
PRINTF_LIKE(2, 3) void journal_announce(const journal *to, const char *format, ...);

#endif
