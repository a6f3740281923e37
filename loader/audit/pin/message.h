/* The lines that libmcaload-pin.so prints. */
#ifndef AUDIT_PIN_MESSAGE_H
#define AUDIT_PIN_MESSAGE_H

/* Notes which file standard error is at the start. */
void pin_message_start(void);

/* Prints a line to that file in one write, so that the ranks of a job do not mix theirs. `format`
 * takes %zu, and %s, whose text is made printable and cut if very long. Call it only during a load.
 * The line is dropped if descriptor 2 has changed, or if writing could block or kill. */
__attribute__((format(printf, 1, 2))) void pin_message_print(const char *format, ...);

/* Returns the words for an errno. */
const char *pin_message_cause(int failure);

#endif
