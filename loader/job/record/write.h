/* Writes a record: the JSON document of its report, with further members. */
#ifndef JOB_RECORD_WRITE_H
#define JOB_RECORD_WRITE_H

#include "job/record/record.h"

/* `home` is the directory of another user than mcaload's to write as "~", or NULL. */
text record_compose(const record *whole, const char *home);

#endif
