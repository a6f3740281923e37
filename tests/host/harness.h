/* A host for the tests, with a log that they can read. The stock coll components are tuned (50),
 * han (30), sm (30), basic (10) and ml (0). */
#ifndef TESTS_HOST_HARNESS_H
#define TESTS_HOST_HARNESS_H

#include "puppet.h"
#include "support.h"

#include <mcaload/mcaload.h>

#define STOCK BUILD_DIR "/tests/host/stock"
#define NEWER BUILD_DIR "/tests/host/newer" /* han of release 2.0, sm of interface 2 */
/* coll has han (50), which requires btl; ml (30), which requires topo; and basic (10). btl has ucx,
 * which requires topo. topo has fine (50) and flat (10). */
#define STACK BUILD_DIR "/tests/host/stack"
#define LOOP BUILD_DIR "/tests/host/loop" /* topo/back (5), which requires coll */
#define IN_STACK "mca_base_component_path=" STACK " "

MCALOAD_DECLARE_BUILTIN(coll, sm); /* priority 70 */

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        mcaload_error error;                                                                       \
        if ((call) != MCALOAD_OK)                                                                  \
            fail_msg("%s", error.message);                                                         \
    } while (0)

#define assert_fails(call, status, part)                                                           \
    do {                                                                                           \
        mcaload_error error = {""};                                                                \
        assert_int_equal(call, status);                                                            \
        assert_has(error.message, part);                                                           \
    } while (0)

extern const mcaload_framework_options coll_options;

/* Records lines as "warning: ...\n" or "...\n". Any thread may log. */
mcaload_log_fn record_line;

/* What has been logged since the last call. */
const char *logged(void);

/* `settings` is "name=value name=value". The site's files are in ./etc. Empties the log first. */
mcaload_context *context_with(const char *settings);
mcaload_framework *framework_in(mcaload_context *context, const char *name); /* of interface 1 */
mcaload_framework *coll_in(mcaload_context *context);
mcaload_framework *coll_with(const char *settings);

/* Runs a whole selection: "tuned:50 han:30 ", by the names that the modules themselves return. */
const char *selection_order(mcaload_framework *framework);

mcaload_module *first_module(mcaload_framework *framework); /* with no request */
const puppet_module *puppet_of(const mcaload_module *module);
bool is_mapped(const char *file_name);

#endif
