#include "../target.h"

#include "job/trace/inspect.h"

FUZZ_TARGET(core)
{
    arena memory = {0};
    remote other;
    trace seen;
    mcaload_error error;
    fuzz_write_file("core", bytes, size);
    const mcaload_status status = inspect_core(&memory, "core", &other, &seen, &error);
    if (status)
        fuzz_require_printable(error.message);
    remote_close(&other);
    arena_free(&memory);
    return status == MCALOAD_OK;
}
