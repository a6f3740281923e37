/* In a root that lacks an auditor's file, ld.so prints an error for each program, and still lays
 * static TLS out too early. So a program that calls chroot, as chroot(1) does, loses LD_AUDIT once
 * it is in such a root. That is the one call that passes through an auditor. */
#ifndef AUDIT_CHROOT_H
#define AUDIT_CHROOT_H

#include "audit/maps.h"

/* Sends the program's calls of chroot through this library, `own`. Call it before the program is
 * relocated, and only if LD_AUDIT has no library but mcaload's. */
void chroot_intercept(audit_map *program, audit_map *own);

#endif
