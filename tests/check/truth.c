#include "truth.h"

#include <stdlib.h>
#include <string.h>

#define TRUTH NAIVE ". \"$SOURCE_DIR/tests/check/truth.sh\"\n"

enum {
    MOST_BINDINGS = 1 << 16
};

const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static truth read_truth(void)
{
    static binding found[MOST_BINDINGS];
    truth real = {.bindings = found, .refusals = strtoul(read_file("real.refusals"), NULL, 10)};
    char *rest = (char *)must("cat real.rows");
    while (*rest) {
        assert_true(real.count < MOST_BINDINGS);
        binding *one = &found[real.count++];
        one->referrer = strsep(&rest, "\t");
        one->symbol = strsep(&rest, "\t");
        one->version = strsep(&rest, "\t");
        one->definer = strsep(&rest, "\n");
    }
    return real;
}

truth ask_loader(const char *mode, const char *files)
{
    must(TRUTH "ask_loader %s %s", mode, files);
    return read_truth();
}

truth assert_predicted(const char *mode, const char *files)
{
    must(TRUTH "predicted %s %s", mode, files);
    return read_truth();
}

const char *definer_of(truth real, const char *referrer, const char *symbol)
{
    for (size_t i = 0; i < real.count; i++)
        if (strcmp(file_name(real.bindings[i].referrer), referrer) == 0 &&
            strcmp(real.bindings[i].symbol, symbol) == 0)
            return real.bindings[i].definer +
                   (strncmp(real.bindings[i].definer, scratch(), strlen(scratch()))
                        ? 0
                        : strlen(scratch()) + 1);
    return "";
}
