/* Gives the start-up libraries the static TLS that they have with no auditor.
 *
 * To run an auditor, ld.so lays static TLS out before it maps those libraries. Their variables
 * would then be dynamic, or use up the surplus that is meant for dlopen. So as each is mapped, the
 * layout is continued by ld.so's rules, and ld.so's figures are changed to match. The environment
 * is not touched, and the program is not started again. */
#ifndef AUDIT_TLS_H
#define AUDIT_TLS_H

#include "audit/loader.h"

/* Finds ld.so's figures, and checks that the rules here give them for the program alone. If it
 * gives false, nothing has been changed. */
bool tls_learn(const loader_state *loader, audit_map *program);

/* For each start-up library in turn, before it is relocated. False if it could not be given its
 * room; the process is then as under any other auditor. */
bool tls_add(audit_map *library);

#endif
