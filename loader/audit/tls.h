/* Gives the start-up libraries the static TLS that they have with no auditor.
 *
 * To run an auditor, ld.so lays static TLS out before it maps those libraries. Their variables
 * would then be dynamic, or use up the surplus that is meant for dlopen. So as each is mapped, the
 * layout is continued by ld.so's rules, and ld.so's figures are changed to match. The environment
 * is not touched, and the program is not started again. */
#ifndef AUDIT_TLS_H
#define AUDIT_TLS_H

#include "audit/loader.h"

/* Finds ld.so's figures (the size, alignment and used part of static TLS), and checks that the
 * rules here give them for the program alone. After false, nothing has been changed. */
bool tls_inspect(const loader_state *loader, audit_map *program);

/* Places the TLS of the next start-up library, before that is relocated. Returns false if there is
 * no room to be had; the process is then as under any other auditor. */
bool tls_add(audit_map *library);

#endif
