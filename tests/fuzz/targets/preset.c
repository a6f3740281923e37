#include "../target.h"

#include "hosts/preset_file.h"

FUZZ_TARGET(preset)
{
    fuzz_write_file("fuzz.conf", bytes, size);
    arena memory = {0};
    host_preset preset;
    mcaload_error error = {""};
    const bool sound = preset_file_read(&memory, "fuzz.conf", &preset, &error) == MCALOAD_OK;
    if (sound && preset_matches(&preset, "mca_coll_ml.so"))
        preset_names_of(&memory, &preset, "mca_coll_ml.so");
    fuzz_require_printable(error.message);
    arena_free(&memory);
    return sound;
}
