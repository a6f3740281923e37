#include "rules/tls.h"

#include "link/tls.h"
#include "rules/phrase.h"

#include <inttypes.h>

extern const rule rule_static_tls;

static void detect(rules_pass *pass)
{
    const uint64_t surplus = link_tls_spare(pass->process->world);
    rule_cases together = {0};
    map counted = {0};
    uint64_t total = 0;
    VEC_EACH(plugin, &pass->process->plugins) {
        if (!process_can_load(*plugin) || (*plugin)->observed)
            continue;
        const link_scope users = link_tls_users((*plugin)->load);
        const bool alone = link_tls_total(&users) >= surplus + LINK_TLS_SLACK;
        VEC_EACH(user, &users) {
            const rule_case one = {.plugin = *plugin,
                                   .object = *user,
                                   .modes = IN_ANY_MODE,
                                   .verdict = alone ? VERDICT_CERTAIN : VERDICT_USUAL};
            if (alone) {
                rules_record(pass, &rule_static_tls, "", one);
                continue;
            }
            VEC_PUSH(pass->memory, &together, one);
            if (pass->process->mode == MCALOAD_MODE_NAMESPACE ||
                map_add(pass->memory, &counted, &(*user)->file, sizeof(*user)->file))
                total += (*user)->file->elf.tls_size;
        }
    }
    for (size_t i = 0; total > surplus && i < together.count; i++)
        rules_record(pass, &rule_static_tls, "", together.items[i]);
}

const char *tls_tell_failure(arena *memory, const char *failure)
{
    return text_format(memory,
                       "%s [%s]; it and the libraries loaded before it need more initial-exec TLS "
                       "than glibc sets aside: raise glibc.rtld.optional_static_tls in "
                       "GLIBC_TUNABLES, or compile without -ftls-model=initial-exec",
                       failure, rule_static_tls.name);
}

static void word_static_tls(rules_pass *pass, rule_finding *finding)
{
    const bool alone = finding->cases.items->verdict == VERDICT_CERTAIN;
    const string_vec plugins = phrase_plugins(pass, finding);
    string_vec sizes = {0};
    map seen = {0};
    uint64_t total = 0;
    VEC_EACH(one, &finding->cases) {
        const uint64_t size = one->object->file->elf.tls_size;
        const bool first =
            map_add(pass->memory, &seen, &one->object->file, sizeof one->object->file);
        if (pass->process->mode != MCALOAD_MODE_NAMESPACE)
            total += first ? size : 0;
        else
            GROUP_EACH(member, one->plugins)
                total += size;
        if (first)
            VEC_PUSH(pass->memory, &sizes, SAY("%" PRIu64 " in %s", size, pick_file(one)));
    }
    finding->headline =
        SAY("%s more static TLS than ld.so keeps spare",
            phrase_agree(pass, &plugins, "needs", alone ? "each need" : "together need"));
    phrase_add_row(pass, finding, "bytes", "%s; the surplus is %" PRIu64,
                   phrase_list(pass, &sizes, PHRASE_MOST_ROWS),
                   link_tls_spare(pass->process->world));
    if (!alone)
        finding->when =
            "in every mode, once enough of them are loaded; the last one gets the blame";
    finding->avoid =
        SAY("GLIBC_TUNABLES=glibc.rtld.optional_static_tls=%" PRIu64 " (glibc 2.32 or later)",
            total + 512);
    finding->fix = "build without the initial-exec TLS model (-ftls-model=global-dynamic, and no "
                   "tls_model attribute)";
}

const rule rule_static_tls = {.name = "static-tls",
                              .severity = MCALOAD_SEVERITY_WARNING,
                              .on_process = detect,
                              .word = word_static_tls};
