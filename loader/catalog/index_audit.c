#include "catalog/index_audit.h"

#include "catalog/index.h"
#include "catalog/inventory.h"

#include <unistd.h>

index_audit index_audit_directory(arena *memory, const char *directory)
{
    index_audit audit = {0};
    inventory found = {0};
    if (access(path_join(memory, directory, INDEX_FILE_NAME), F_OK) == 0)
        inventory_add_directory(memory, &found, directory, &audit.ignored);
    VEC_EACH(file, &found.files)
        if (file->indexed && !index_confirm(memory, file->path, file->indexed))
            VEC_PUSH(memory, &audit.outdated, file->path);
    return audit;
}
