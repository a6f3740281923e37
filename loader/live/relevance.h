/* Works out which loaded objects the rules must see to judge one load into this process. */
#ifndef LIVE_RELEVANCE_H
#define LIVE_RELEVANCE_H

#include "live/objects.h"
#include "model/namespace.h"

/* Adds to the filter the objects that answer to the load's names or define its symbols, and those
 * that its loaded libraries are bound to. `layout` is of the objects already in the view. */
void relevance_add_load(const live_view *view, const slots_memory *layout, const ldso_load *load,
                        scan_filter *filter);

/* Adds to the filter the objects that interpose a library that is to have a proxy. */
void relevance_add_shares(const live_view *view, const namespace_shares *shares,
                          scan_filter *filter);

#endif
