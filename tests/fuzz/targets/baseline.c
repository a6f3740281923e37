#include "../target.h"

#include "report/baseline.h"

FUZZ_TARGET(baseline)
{
    arena memory = {0};
    baseline parsed;
    mcaload_error error = {""};
    const bool sound =
        baseline_parse(&memory, "known", (const char *)bytes, size, &parsed, &error) == MCALOAD_OK;
    fuzz_require_printable(error.message);
    arena_free(&memory);
    return sound;
}
