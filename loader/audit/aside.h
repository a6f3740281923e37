/* The last resort, for a process that cannot be audited without harm. */
#ifndef AUDIT_ASIDE_H
#define AUDIT_ASIDE_H

/* Executes the program again with mcaload's auditors left out of LD_AUDIT, so neither it nor its
 * children have them. For start-up only, before any of its code has run. Returns if that fails. */
void aside_reexecute(void);

#endif
