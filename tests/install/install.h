/* must() and sh(), with the helpers of prelude.sh in this folder. */
#ifndef TESTS_INSTALL_H
#define TESTS_INSTALL_H

#include "support.h"

#define HELPERS ". \"$SOURCE_DIR/tests/install/prelude.sh\"\n"
#define step(script) must("%s%s", HELPERS, script)
#define attempt(script) sh("%s%s", HELPERS, script)

#endif
