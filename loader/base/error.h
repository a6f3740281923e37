/* Error messages for the caller, and lines for the host's log. Both are made printable here, so
 * callers may pass names from files and users as they are. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "base/text.h"

#include <mcaload/mcaload.h>

/* Writes the message if `error` is not NULL. Its old text may be one of the arguments. */
PRINTF_LIKE(2, 3) void error_write(mcaload_error *error, const char *format, ...);

/* Writes the message and gives the status: `return FAIL(error, MCALOAD_ERR_USAGE, "...");`. */
#define FAIL(error, status, ...) (error_write(error, __VA_ARGS__), (mcaload_status)(status))
#define FAIL_MEMORY(error) FAIL(error, MCALOAD_ERR_MEMORY, "out of memory")

typedef struct log_sink {
    mcaload_log_fn *write; /* NULL drops everything */
    void *data;
    mcaload_log_level most; /* the most detailed level that is passed on */
} log_sink;

PRINTF_LIKE(3, 4)
void log_line(const log_sink *sink, mcaload_log_level level, const char *format, ...);

/* Copies a caller's option struct, which starts with its size, into ours. Members that it lacks
 * become zero, as does everything if `given` is NULL; members that we lack must be zero. */
mcaload_status options_copy(void *ours, size_t our_size, const void *given, const char *type_name,
                            mcaload_error *error);

#endif
