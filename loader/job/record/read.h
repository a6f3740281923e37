/* Reads a record back. It is a user's file, so nothing in it is trusted. */
#ifndef JOB_RECORD_READ_H
#define JOB_RECORD_READ_H

#include "base/error.h"
#include "job/record/record.h"

typedef enum record_reading {
    RECORD_READ,
    RECORD_FOREIGN, /* JSON of another kind */
    RECORD_NO_JSON, /* it does not even start as a record does */
    RECORD_UNREADABLE
} record_reading;

/* Each sets `error` unless the record is read. Call document_open_library() first. A NUL must
 * follow the bytes, and `name` is for the message. */
record_reading record_parse(arena *memory, const char *name, const char *bytes, size_t size,
                            record *whole, mcaload_error *error);
record_reading record_read(arena *memory, const char *path, record *whole, mcaload_error *error);

#endif
