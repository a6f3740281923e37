#include "check/operands.h"

#include "base/words.h"

mcaload_status prepare_machine(arena *memory, const container_request *container,
                               target_request *request, mcaload_error *error)
{
    const machine *on = &request->machine;
    const mcaload_status status = container_make(memory, container, &request->machine, error);
    if (status)
        return status;
    if (is_among("", &request->paths))
        return FAIL(error, MCALOAD_ERR_USAGE,
                    "one of the paths to check is empty; give a directory or a file");
    const string_vec given = request->paths;
    request->paths = (string_vec){0};
    VEC_EACH(path, &given)
        VEC_PUSH(memory, &request->paths, machine_operand(memory, on, *path));
    const char *list = machine_given_variable(on, "LD_PRELOAD");
    const string_vec preloads = words_split(memory, list ? list : "", ": ");
    VEC_EACH(name, &preloads)
        VEC_PUSH(memory, &request->preloads,
                 strchr(*name, '/') ? machine_path(memory, on, *name) : *name);
    return memory->failed ? FAIL_MEMORY(error) : MCALOAD_OK;
}
