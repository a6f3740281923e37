/* Makes a test of each function test_<name>() in the shell script SCRIPT. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SKIPPED = 77 /* the status that skip() in assertions.sh ends with */
};

static void run_function(void)
{
    const ran result = sh("set -e\n. \"$SOURCE_DIR/tests/support/assertions.sh\"\n. '%s'\ntest_%s",
                          SCRIPT, test_name());
    if (result.status == SKIPPED) {
        fputs(result.err, stdout);
        skip();
    }
    assert_status(result, 0);
}

__attribute__((constructor)) static void add_functions(void)
{
    static char names[256][128];
    char line[1024];
    size_t count = 0;
    FILE *script = fopen(SCRIPT, "re");
    if (!script) {
        perror(SCRIPT);
        abort();
    }
    while (count < sizeof names / sizeof names[0] && fgets(line, sizeof line, script))
        if (sscanf(line, "test_%127[a-zA-Z0-9_]", names[count]) == 1 && strstr(line, "()"))
            add_test(names[count++], run_function, 0);
    fclose(script);
    if (!count) {
        fprintf(stderr, "%s defines no function test_<name>()\n", SCRIPT);
        abort();
    }
}
