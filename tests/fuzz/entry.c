/* libFuzzer's entry point, for the one target that is linked with it. */
#include "target.h"

static fuzz_target *linked;

void fuzz_target_add(const char *name, fuzz_target *target)
{
    (void)name;
    linked = target;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    linked(bytes, size);
    return 0;
}
