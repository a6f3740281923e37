/* libFuzzer's entry point; FUZZ_TARGET names one of targets.h. */
#include "targets.h"

#ifndef FUZZ_TARGET
#define FUZZ_TARGET fuzz_elf
#endif

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    FUZZ_TARGET(bytes, size);
    return 0;
}
