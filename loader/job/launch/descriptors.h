/* The descriptors that mcaload inherits. Under --run they are the job's: a copy that mcaload kept
 * would hide the end of a pipe from its reader, and hold a lock that the job has given up. */
#ifndef JOB_LAUNCH_DESCRIPTORS_H
#define JOB_LAUNCH_DESCRIPTORS_H

#include "base/arena.h"

/* Gives each of 0, 1 and 2 that is closed a placeholder, so that no file of mcaload's lands there.
 * Reading or writing a placeholder fails with EBADF, and exec closes it. */
void descriptors_reserve_standard(void);

bool descriptors_is_placeholder(int descriptor);

/* Returns a descriptor that this process has open on the file at `path`, or -1. */
int descriptors_find(const char *path);

/* Closes what was inherited, except standard error. The paths in `written` stay valid, even one
 * such as /dev/fd/3. */
void descriptors_release(const string_vec *written);

/* Closes all descriptors but 0, 1 and 2, whoever opened them. */
void descriptors_close_above_standard(void);

/* Returns whether process `pid` has closed mcaload's standard error, and somebody could be waiting
 * for mcaload to do the same. */
bool descriptors_stderr_is_abandoned(long pid);

/* Closes standard error. descriptors_regain_stderr() opens it again if that is still possible, and
 * does nothing if it is open. */
void descriptors_release_stderr(void);
void descriptors_regain_stderr(void);

bool descriptors_is_open_on(int descriptor, const char *path);

#endif
