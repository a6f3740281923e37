#include "../target.h"

#include "job/trace/inspect.h"

FUZZ_TARGET(core)
{
    arena memory = {0};
    remote inspected;
    trace traced;
    mcaload_error error;
    fuzz_write_file("core", bytes, size);
    const mcaload_status status = inspect_core(&memory, "core", &inspected, &traced, &error);
    if (status)
        fuzz_require_printable(error.message);
    remote_close(&inspected);
    arena_free(&memory);
    return status == MCALOAD_OK;
}
