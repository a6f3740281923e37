/* The check after loading: reads the real bindings, and records what the load brought. */
#ifndef ISOLATE_VERIFY_H
#define ISOLATE_VERIFY_H

#include "isolate/attempt.h"

/* Starts from the process as it is now, and takes nothing over from the prediction. */
isolate_result verify_load(attempt *load);

#endif
