/* The lines that libmcaload-pin.so prints. */
#ifndef AUDIT_PIN_MESSAGE_H
#define AUDIT_PIN_MESSAGE_H

#include <stddef.h>

/* Notes which file standard error is at the start. */
void pin_message_start(void);

/* One line on that file, in one write, so that the ranks of a job do not mix theirs. It knows %s,
 * whose text is made printable and cut if very long, and %zu. For use during a load. The line is
 * dropped if descriptor 2 is something else by now, or if writing could block or kill the process.
 */
__attribute__((format(printf, 1, 2))) void pin_message_print(const char *format, ...);

/* Words for an errno. */
const char *pin_message_cause(int failure);

#endif
