/* A component directory's index that hosts ignore, or that misleads them. */
#include "base/shell.h"
#include "catalog/index_audit.h"
#include "catalog/index_format.h"
#include "rules/engine/phrase.h"

extern const rule rule_stale_index;

/* Adds a case for a plugin that has changed, or with no plugin for an index that hosts ignore. */
static void add_stale(rules_pass *pass, process_plugin *plugin, const char *path, const char *cause)
{
    ldso_fault *fault = ARENA_NEW(pass->memory, ldso_fault);
    if (!fault)
        return;
    *fault = (ldso_fault){.kind = LDSO_BAD_FILE, .path = path, .defect = {.cause = cause}};
    rules_add_case(pass, &rule_stale_index, path_directory(pass->memory, path),
                   (rule_case){.plugin = plugin,
                               .fault = fault,
                               .verdict = plugin ? VERDICT_CERTAIN : VERDICT_USUAL});
}

static void detect(rules_pass *pass)
{
    /* Manifests are read as a host reads them only on the host's own arch. */
    if (pass->process->world->arch != elf_arch_native())
        return;
    VEC_EACH(each, &pass->process->plugins) {
        const char *path = (*each)->path, *name = path_name(path);
        if (!text_starts(name, "mca_"))
            continue;
        bool fresh;
        index_audit *audit =
            rules_memo(pass, &rule_stale_index, path, (size_t)(name - path), sizeof *audit, &fresh);
        if (!audit)
            return;
        if (fresh) {
            const char *directory = path_directory(pass->memory, path);
            *audit = index_audit_directory(pass->process->world, directory);
            if (audit->ignored)
                add_stale(pass, NULL, path_join(pass->memory, directory, INDEX_FILE_NAME),
                          audit->ignored);
        }
        VEC_EACH(outdated, &audit->outdated)
            if (text_equal(path_name(*outdated), name))
                add_stale(pass, *each, path, NULL);
    }
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const ldso_fault *fault = first->fault;
    const char *directory = path_directory(pass->memory, fault->path);
    if (fault->defect.cause) {
        finding->headline = SAY("the index %s", fault->defect.cause);
        finding->when = "at every start: hosts ignore it with a warning, and read each manifest";
    } else {
        finding->headline = SAY("%s changed in place, so the index is stale",
                                phrase_agree(pass, finding, "has", "have"));
        finding->when = "at every start: hosts cannot see this, and select by the old manifest";
        phrase_add_files(pass, finding);
    }
    const char *index = path_join(pass->memory, directory, INDEX_FILE_NAME);
    phrase_add_row(pass, finding, "index", "%s", phrase_path(pass, index));
    finding->avoid = "delete the index; hosts do not need it";
    finding->fix = SAY("mcaload --write-index %s", shell_quote(pass->memory, directory));
}

const rule rule_stale_index = {.name = "stale-index",
                               .summary = "A directory's index no longer matches its components.",
                               .severity = MCALOAD_SEVERITY_WARNING,
                               .on_process = detect,
                               .explain = explain};
