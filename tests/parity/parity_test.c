/* Every case of the checker goes through the loader too; see parity.sh. */
#include "support.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

static void compare_case(void)
{
    /* A sanitized library needs a sanitized host, which several cases cannot have. */
    if (*SANITIZE)
        skip();
    const ran result = sh("set -e; . \"$SOURCE_DIR/tests/support/assertions.sh\"\n"
                          ". \"$SOURCE_DIR/tests/parity/parity.sh\"\n"
                          "compare \"$SOURCE_DIR/tests/check/cases/%s\"",
                          test_name());
    if (result.status == 77)
        skip();
    if (result.status || access(".failed", F_OK) == 0)
        fail_msg("%s%s", sh("cat .failed").out, result.err);
}

__attribute__((constructor)) static void add_cases(void)
{
    static glob_t files;
    glob(SOURCE_DIR "/tests/check/cases/*.sh", 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        add_test(strrchr(files.gl_pathv[i], '/') + 1, compare_case, 0);
}
