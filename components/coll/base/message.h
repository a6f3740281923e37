/* Messages for errors and logs, which may quote a component or another rank. */
#ifndef COLL_MESSAGE_H
#define COLL_MESSAGE_H

#include <mcaload/coll.h>

/* Writes one printable line of UTF-8 to `error`, unless that is NULL. */
__attribute__((format(printf, 2, 3))) void compose(mcaload_error *error, const char *format, ...);

/* For `return FAILURE(error, MCALOAD_ERR_USAGE, "...");`. */
#define FAILURE(error, status, ...) (compose(error, __VA_ARGS__), status)

#endif
