/* The bindings that the loader really made, read from the relocated slots and judged by the same
 * rules as the predicted ones. */
#ifndef RUNTIME_VERIFY_H
#define RUNTIME_VERIFY_H

#include "runtime/assess.h"

/* Judges one loaded object of `load`, whose root is resident. `inside` is the view of its
 * namespace, or NULL in the main one. Gives the number of bindings judged. */
size_t verify_object(assessment *all, const link_load *load, link_object *object,
                     const live_view *inside);

/* Judges the root, and what came with it, of a file that somebody else has loaded. A call that is
 * not bound yet is judged by where it would land. */
void verify_found_loaded(assessment *all, const link_load *load);

#endif
