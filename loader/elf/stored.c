#include "elf/stored.h"

mcaload_status elf_stored_open(arena *memory, const char *path, const char *noun,
                               const char *option, elf_source *source, mcaload_error *error)
{
    elf_defect defect;
    if (elf_source_open(memory, path, source, &defect))
        return MCALOAD_OK;
    const char *cure = defect.kind == ELF_MISSING  ? text_format(memory, "%s makes one", option)
                       : defect.kind == ELF_DENIED ? "get permission to read it and its directory"
                       : defect.kind == ELF_NO_RESOURCES
                           ? defect.cure
                           : text_format(memory, "give a file that %s wrote", option);
    if (memory->failed)
        return FAIL_MEMORY(error);
    return FAIL(error, MCALOAD_ERR_SYSTEM, "the %s %s %s; %s", noun, path, defect.cause, cure);
}
