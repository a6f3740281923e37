#include "../target.h"

#include "catalog/validate.h"
#include "config/list.h"

static bool read_settings(const char *foreign_host)
{
    arena memory = {0};
    settings all;
    mcaload_error error = {""};
    const settings_origin origin = {
        .project = "fuzz", .sysconfdir = ".", .foreign_host = foreign_host, .site_only = true};
    const bool sound = settings_load(&memory, &origin, NULL, 0, &all, &error) == MCALOAD_OK;
    for (size_t i = 0; sound && i < all.in_force.count; i++) {
        component_list list;
        if (list_read(&memory, &all, all.in_force.items[i]->name, &list, &all.warnings, &error) ==
            MCALOAD_OK)
            list_admits(&list, "ml");
        const mcaload_param params[] = {
            {"a", all.in_force.items[i]->value, "x,y", "", MCALOAD_TYPE_INT + i % 6, false}};
        manifest_validate(&memory, &(manifest){.framework = "coll",
                                               .name = "ml",
                                               .params = {(mcaload_param *)params, 1, 1}});
    }
    fuzz_require_printable(error.message);
    arena_free(&memory);
    return sound;
}

FUZZ_TARGET(settings)
{
    fuzz_write_file("fuzz-mca-params.conf", bytes, size);
    read_settings("Open MPI");
    return read_settings(NULL);
}
