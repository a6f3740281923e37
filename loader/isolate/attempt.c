#include "isolate/attempt.h"

bool attempt_is_out_of_memory(const attempt *load)
{
    return load->memory->failed || (load->record && load->record->memory.failed);
}

isolate_result attempt_give_up(const attempt *load, isolate_result result, const char *reason)
{
    error_write(load->error, "%s", attempt_is_out_of_memory(load) ? "out of memory" : reason);
    return attempt_is_out_of_memory(load) ? ISOLATE_NO_MEMORY : result;
}

isolate_result attempt_go_on(const attempt *load)
{
    return attempt_is_out_of_memory(load) ? attempt_give_up(load, ISOLATE_NO_MEMORY, "")
                                          : ISOLATE_OPENED;
}

void attempt_add_warning(attempt *load, const char *prefix, const load_finding *one)
{
    load_entry *record = load->record;
    if (map_add_string(load->memory, &load->warned, one->key))
        VEC_PUSH(
            &record->memory, &record->warnings,
            text_format(&record->memory, "%s%s", prefix, load_finding_text(load->memory, one)));
}
