/* Writes a record: the JSON document of its report, with further members. */
#ifndef JOB_RECORD_WRITE_H
#define JOB_RECORD_WRITE_H

#include "job/record/record.h"

/* `homes` are written as "~", as the home directory of mcaload's user is. */
text record_compose(const record *whole, const string_vec *homes);

#endif
