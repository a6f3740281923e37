/* The seccomp filters of the calling thread. A filter may kill for any call that the program itself
 * does not make, so they are counted with those that ld.so makes: open, read and close. */
#ifndef AUDIT_FILTERS_H
#define AUDIT_FILTERS_H

/* Returns a number that grows with each filter, or a negated errno if /proc does not tell. Before
 * Linux 5.9 only the first filter shows. */
long filters_count(void);

#endif
