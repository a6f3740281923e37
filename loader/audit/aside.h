/* The last resort where a process cannot be given its static TLS. */
#ifndef AUDIT_ASIDE_H
#define AUDIT_ASIDE_H

/* Executes the program again with mcaload's auditors left out of LD_AUDIT, so neither it nor its
 * children have them. For start-up only, before any of its code has run. Returns if that fails. */
void aside_start_again(void);

#endif
