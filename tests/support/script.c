/* Makes a test of each function test_<name>() in the shell script SCRIPT. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

static void run_function(void)
{
    const ran result = sh("set -e\n. \"$SOURCE_DIR/tests/support/assertions.sh\"\n. '%s'\ntest_%s",
                          SCRIPT, test_name());
    assert_script_at(SCRIPT, test_line(), result);
}

__attribute__((constructor)) static void add_functions(void)
{
    static char names[MOST_TESTS + 1][256];
    FILE *script = fopen(SCRIPT, "re");
    if (!script) {
        perror(SCRIPT);
        abort();
    }
    char *line = NULL, bracket;
    size_t count = 0, room = 0;
    for (int number = 1; getline(&line, &room, script) >= 0; number++)
        if (sscanf(line, "test_%255[a-zA-Z0-9_] %c", names[count], &bracket) == 2 && bracket == '(')
            add_test(names[count++], run_function, number);
    free(line);
    fclose(script);
    if (!count) {
        fprintf(stderr, "%s defines no function test_<name>()\n", SCRIPT);
        abort();
    }
}
