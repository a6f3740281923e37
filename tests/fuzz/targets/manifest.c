#include "../target.h"

#include "catalog/validate.h"
#include "elf/image.h"

FUZZ_TARGET(manifest)
{
    arena memory = {0};
    const elf_source source = elf_source_of(bytes, size);
    elf_image image;
    elf_defect defect;
    bool sound = false;
    if (elf_image_read(&memory, &source, NULL, &image, &defect)) {
        const manifest_result result = manifest_read_image(&memory, &image, NULL, NULL);
        sound = result.state == MANIFEST_FOUND && !manifest_validate(&memory, &result.found).cause;
    }
    fuzz_write_file("component.so", bytes, size);
    manifest_read_file(&memory, "component.so", "coll", "ring");
    arena_free(&memory);
    return sound;
}
