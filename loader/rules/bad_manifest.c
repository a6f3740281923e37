/* A component whose manifest would make a host pass it over. The rule is not applied when loading,
 * since the catalog has made the same tests by then. */
#include "catalog/inventory.h"
#include "catalog/validate.h"
#include "rules/engine/phrase.h"
#include "rules/unloadable.h"

#include <string.h>

extern const rule rule_bad_manifest;

/* Returns the manifest's defect, whose cause is NULL if there is none. */
static elf_defect find_defect(arena *memory, const process_plugin *plugin)
{
    const elf_object *elf = &plugin->load->root->file->elf;
    const char *file_name = path_name(plugin->path);
    const component_file named = inventory_parse_name(memory, file_name);
    const manifest_result result =
        manifest_read_image(memory, &elf->image, named.framework, named.name);
    if (result.state != MANIFEST_FOUND)
        return (elf_defect){.cause = result.state == MANIFEST_BAD ? result.cause : NULL,
                            .cure = result.cure};
    const elf_defect defect = manifest_validate(memory, &result.found);
    const char *proper =
        text_format(memory, "mca_%s_%s.so", result.found.framework, result.found.name);
    if (!defect.cause && text_starts(file_name, "lib") &&
        text_equal(file_name + strlen("lib"), proper))
        return (elf_defect){.cause = "is a component that no host will find",
                            .cure = text_format(memory, "name the file %s", proper)};
    /* Under another name it is a library with components built in, whose entries need no export. */
    if (defect.cause || !named.name)
        return defect;
    const char *entry = text_format(memory, "mcaload_entry_%s_%s", named.framework, named.name);
    if (elf_lookup_name(elf, entry))
        return defect;
    return (elf_defect){.cause =
                            text_format(memory, "has a manifest but does not export %s", entry),
                        .cure = "add MCALOAD_ENTRY(), and list it in any version script"};
}

static void detect(rules_pass *pass)
{
    VEC_EACH(slot, &pass->process->plugins) {
        process_plugin *plugin = *slot;
        const elf_defect defect =
            plugin->load->root ? find_defect(pass->memory, plugin) : (elf_defect){0};
        ldso_fault *fault = defect.cause ? ARENA_NEW(pass->memory, ldso_fault) : NULL;
        if (!fault)
            continue;
        *fault = (ldso_fault){.kind = LDSO_BAD_FILE, .path = plugin->path, .defect = defect};
        rules_add_case(pass, &rule_bad_manifest, SAY("%s%s", defect.cause, defect.cure),
                       (rule_case){.plugin = plugin, .fault = fault});
    }
}

const rule rule_bad_manifest = {.name = "bad-manifest",
                                .summary = "A component's manifest would make hosts pass it over.",
                                .severity = MCALOAD_SEVERITY_ERROR,
                                .on_process = detect,
                                .explain = unloadable_explain_defect};
