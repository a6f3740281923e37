/* Where the auditor's file is missing, ld.so prints an error for every program, and lays static TLS
 * out too early. So a program that changes what files there are loses LD_AUDIT once the file is
 * gone: after its call of chroot, as in chroot(1), or before it executes another, as in bubblewrap.
 * These are the only calls that the auditors intercept. */
#ifndef AUDIT_CHROOT_H
#define AUDIT_CHROOT_H

#include "audit/maps.h"

/* Sends the program's calls of chroot through this library, `own`. So too those of execve, execv
 * and execvp, if the program can mount or is in a container. Call it before the program is
 * relocated, and only if LD_AUDIT has no library but mcaload's. */
void chroot_intercept(audit_map *program, audit_map *own);

#endif
