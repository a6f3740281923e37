/* A plugin that reaches its own code through names that any program could take from it. */
#include "base/words.h"
#include "rules/engine/phrase.h"
#include "rules/evidence/harmless.h"

#include <string.h>

extern const rule rule_loose_exports;

static void detect(rules_pass *pass, process_plugin *plugin)
{
    ldso_object *root = plugin->load->root;
    if (root->resident || root->file->elf.program)
        return;
    /* A name with the component's own in it is unlikely to be an application's too. */
    const char *own = plugin->framework ? SAY("%s_%s", plugin->framework, plugin->name) : NULL;
    VEC_EACH(reference, &root->file->references) {
        const char *name = reference->query.name;
        if (reference->symbol->st_shndx != SHN_UNDEF && !harmless_is_overridable(reference) &&
            !elf_symbol_is_unique(reference->symbol) &&
            (elf_symbol_is_code(reference->symbol) || !pass->process->habits.overrides_data) &&
            !ldso_binds_to_itself(root->file, reference) && !(own && strstr(name, own)))
            rules_add_case(pass, &rule_loose_exports, "",
                           (rule_case){.plugin = plugin,
                                       .object = root,
                                       .subject = name,
                                       .meant = {root, reference->symbol}});
    }
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    (void)first;
    finding->headline = SAY("%s %s that an application could capture",
                            phrase_agree(pass, finding, "exports", "export"),
                            words_count(pass->memory, finding->symbols.count, "name"));
    phrase_add_symbols(pass, finding, NULL);
    phrase_add_files(pass, finding);
    finding->when = "in a program that exports one of these names, as -rdynamic makes it";
    finding->avoid = "check with --host PROGRAM to see whether yours does";
    finding->fix =
        pass->process->habits.overrides_data
            ? "link with -Wl,-Bsymbolic-functions, which lets the host's variables win as before"
            : "build with -fvisibility=hidden, and export only what the host and other plugins use";
}

const rule rule_loose_exports = {
    .name = "loose-exports",
    .summary = "A plugin reaches its own code through exports that a program could capture.",
    .severity = MCALOAD_SEVERITY_NOTE,
    .on_plugin = detect,
    .explain = explain,
    .about_symbols = true,
    .prefix = PREFIX_LEFT_OUT,
    .job = {.weight = JOB_LEFT_OUT}};
