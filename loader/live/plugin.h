/* Adds one dlopen to a model of this process: predicted from its files, or observed in memory. */
#ifndef LIVE_PLUGIN_H
#define LIVE_PLUGIN_H

#include "live/self.h"

/* Adds a dlopen that is yet to be made, after self_widen_for_file(). If somebody has loaded the
 * file already, it is observed. NULL if memory ran out, here and below. */
process_plugin *self_predict(self_model *self, process *model, const char *path);

/* Makes a new model, with one dlmopen that is yet to be made. */
process_plugin *self_predict_namespace(self_model *self, process *model,
                                       const namespace_request *request, namespace_shares *shares);
/* Makes a new model, with one finished dlopen and its bindings. `first` were opened for it. */
process_plugin *self_observe(self_model *self, process *model, const live_object *root,
                             const string_vec *first);
/* Does what self_observe() does, for an object of `inside`. */
process_plugin *self_observe_inside(self_model *self, process *model, const live_object *root,
                                    const namespace_shares *shares);

#endif
