/* Which loaded objects the rules would have to see, to judge one load into this process. */
#ifndef LIVE_RELEVANCE_H
#define LIVE_RELEVANCE_H

#include "live/objects.h"
#include "model/namespace.h"

/* Those that answer to its names or define its symbols, and those that its loaded libraries are
 * bound to. `layout` is of the objects that are known already. */
void relevance_wish_for_load(const live_view *view, const slots_memory *layout,
                             const ldso_load *load, scan_filter *wish);

/* Those that interpose a library that is to have a proxy. */
void relevance_wish_for_shares(const live_view *view, const namespace_shares *shares,
                               scan_filter *wish);

#endif
