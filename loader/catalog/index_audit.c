#include "catalog/index_audit.h"

#include "catalog/index.h"
#include "catalog/inventory.h"

index_audit index_audit_directory(const ldso_world *world, const char *directory)
{
    arena *memory = world->memory;
    index_audit audit = {0};
    inventory found = {0};
    if (machine_has(&world->machine, path_join(memory, directory, INDEX_FILE_NAME)))
        inventory_add_directory(memory, &found, ldso_real_path(world, directory), &audit.ignored);
    VEC_EACH(file, &found.files)
        if (file->indexed &&
            !index_confirm(memory, ldso_real_path(world, file->path), file->indexed))
            VEC_PUSH(memory, &audit.outdated, file->path);
    return audit;
}
