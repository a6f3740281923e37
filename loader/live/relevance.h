/* Works out which loaded objects the rules must see to judge one load into this process. */
#ifndef LIVE_RELEVANCE_H
#define LIVE_RELEVANCE_H

#include "live/objects.h"
#include "model/namespace.h"

/* For one object of a load's scope, adds to the filter the objects that answer to its names or
 * define its symbols; if it is loaded, those that it is bound to. `layout` is of the view. */
void relevance_add_object(const live_view *view, const slots_memory *layout, ldso_world *world,
                          ldso_object *object, scan_filter *filter);

/* Adds to the filter the objects that define a name that the load lacks. They only explain an
 * error. */
void relevance_add_lenders(const ldso_load *load, scan_filter *filter);

/* Adds to the filter the objects that interpose a library that is to have a proxy. */
void relevance_add_shares(const live_view *view, const namespace_shares *shares,
                          scan_filter *filter);

#endif
