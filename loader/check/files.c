/* The rules about whole files: what cannot load, what loads at a price, and what a probe saw. */
#include "catalog/judge.h"
#include "check/index.h"
#include "check/judge.h"
#include "link/tls.h"

#include <stdlib.h>
#include <string.h>

static void record_faults(check_analysis *analysis, check_plugin *plugin)
{
    VEC_EACH(fault, &plugin->load->faults) {
        const check_rule rule = check_fault_rule(fault);
        check_case one = {
            .plugin = plugin, .object = fault->requester, .fault = fault, .modes = IN_ANY_MODE};
        if (rule == RULE_MISSING_LIBRARY) {
            one.subject = fault->name;
            check_record(analysis, rule, fault->name, one);
        } else if (rule == RULE_MISSING_VERSION) {
            one.subject = fault->version;
            check_record(analysis, rule, fault->provider->file->path, one);
        } else if (rule != RULE_SONAME_CONFLICT) {
            check_record(analysis, rule, fault->problem.cause, one);
        }
    }
}

static const char *manifest_problem(check_analysis *analysis, const check_plugin *plugin)
{
    arena *memory = analysis->memory;
    const elf_object *elf = &plugin->load->root->file->elf;
    const check_component named =
        check_preset_component(memory, &check_no_preset, path_name(plugin->path));
    const manifest_result result =
        manifest_read_image(memory, &elf->image, named.framework, named.name);
    if (result.state != MANIFEST_FOUND)
        return result.state == MANIFEST_BAD ? result.problem : NULL;
    /* Under another name it is a library with components built in, whose entries need no export. */
    const char *problem = manifest_judge(memory, &result.found);
    const char *proper =
        text_format(memory, "mca_%s_%s.so", result.found.framework, result.found.name);
    if (!problem && text_starts(path_name(plugin->path), "lib") &&
        text_equal(path_name(plugin->path) + strlen("lib"), proper))
        return text_format(memory, "is a component that no host will find; name the file %s",
                           proper);
    if (problem || !named.name)
        return problem;
    const char *entry = text_format(memory, "mcaload_entry_%s_%s", named.framework, named.name);
    if (elf_lookup_name(elf, entry))
        return NULL;
    return text_format(memory,
                       "has a manifest but does not export %s; add MCALOAD_ENTRY(), and list it in "
                       "any version script",
                       entry);
}

/* From glibc 2.41 on, dlopen no longer makes the stack executable for a library that asks. */
static bool refuses_executable_stack(const check_job *job)
{
    const link_object *libc = map_get_string(&job->host.by_name, "libc.so.6");
    const char *tunables = secure_getenv("GLIBC_TUNABLES");
    return libc && elf_defines_version(&libc->file->elf, "GLIBC_2.41") &&
           !(tunables && strstr(tunables, "glibc.rtld.execstack=2"));
}

static void record_executable_stacks(check_analysis *analysis)
{
    VEC_EACH(object, &analysis->job->host.objects)
        if ((*object)->file->elf.executable_stack)
            return;
    VEC_EACH(plugin, &analysis->loadable)
        VEC_EACH(object, &(*plugin)->load->added)
            if ((*object)->file->elf.executable_stack)
                check_record(analysis, RULE_EXECUTABLE_STACK, "",
                             (check_case){.plugin = *plugin,
                                          .object = *object,
                                          .modes = IN_ANY_MODE,
                                          .certain = refuses_executable_stack(analysis->job)});
}

static void record_static_tls(check_analysis *analysis)
{
    const uint64_t surplus = link_tls_surplus();
    check_cases together = {0};
    map counted = {0};
    uint64_t total = 0;
    VEC_EACH(plugin, &analysis->loadable) {
        const link_scope users = link_tls_users((*plugin)->load);
        const bool alone = link_tls_total(&users) >= surplus + LINK_TLS_SLACK;
        VEC_EACH(user, &users) {
            const check_case one = {
                .plugin = *plugin, .object = *user, .modes = IN_ANY_MODE, .certain = alone};
            if (alone) {
                check_record(analysis, RULE_STATIC_TLS, "", one);
                continue;
            }
            VEC_PUSH(analysis->memory, &together, one);
            if (analysis->job->mode == MCALOAD_MODE_NAMESPACE ||
                map_add(analysis->memory, &counted, &(*user)->file, sizeof(*user)->file))
                total += (*user)->file->elf.tls_size;
        }
    }
    for (size_t i = 0; total > surplus && i < together.count; i++)
        check_record(analysis, RULE_STATIC_TLS, "", together.items[i]);
}

static void record_copy_sizes(check_analysis *analysis)
{
    const check_job *job = analysis->job;
    if (!job->program)
        return;
    const link_load start = {.space = &analysis->job->host, .scope = job->host.global};
    VEC_EACH(reference, &job->program->file->references) {
        if (!(reference->uses & ELF_USE_COPY))
            continue;
        const link_definition source = link_bind(&start, job->program, reference, false).landed;
        if (source.object && source.symbol->st_size != reference->symbol->st_size)
            check_record(analysis, RULE_COPY_SIZE, source.object->path,
                         (check_case){.object = job->program,
                                      .subject = reference->query.name,
                                      .meant = source,
                                      .landed = {job->program, reference->symbol},
                                      .modes = IN_ANY_MODE});
    }
}

/* A library that never unloads keeps whatever it has bound to. */
static void record_pin_by_library(check_analysis *analysis, check_plugin *plugin)
{
    link_object *root = plugin->load->root;
    VEC_EACH(library, &plugin->load->added) {
        const link_file *file = (*library)->file;
        if (*library == root || !(file->elf.no_delete || file->references.any_unique))
            continue;
        VEC_EACH(reference, &file->references)
            if (elf_lookup(&root->file->elf, &reference->query) &&
                link_bind(plugin->load, *library, reference, false).landed.object == root) {
                check_record(analysis, RULE_NEVER_UNLOADS, "",
                             (check_case){.plugin = plugin,
                                          .object = root,
                                          .subject = reference->query.name,
                                          .remark = (*library)->path,
                                          .modes = IN_ANY_MODE});
                return;
            }
    }
}

static void record_notes(check_analysis *analysis, check_plugin *plugin)
{
    link_object *root = plugin->load->root;
    if (root->resident)
        return;
    check_case one = {.plugin = plugin, .object = root, .modes = IN_ANY_MODE};
    /* A name with the component's own in it is unlikely to be an application's too. */
    const char *own = plugin->framework ? text_format(analysis->memory, "%s_%s",
                                                      plugin->framework->name, plugin->name)
                                        : NULL;
    bool pinned = root->file->elf.no_delete;
    if (pinned)
        check_record(analysis, RULE_NEVER_UNLOADS, "", one);
    VEC_EACH(reference, &root->file->references) {
        if (reference->symbol->st_shndx == SHN_UNDEF || check_may_be_overridden(reference))
            continue;
        one.subject = reference->query.name;
        one.meant = (link_definition){root, reference->symbol};
        if (!elf_symbol_is_unique(reference->symbol)) {
            if (!link_binds_to_itself(root->file, reference) && !(own && strstr(one.subject, own)))
                check_record(analysis, RULE_LOOSE_EXPORTS, "", one);
        } else if (!pinned &&
                   link_bind(plugin->load, root, reference, false).landed.object == root) {
            pinned = true;
            check_record(analysis, RULE_NEVER_UNLOADS, "", one);
        }
    }
    if (!pinned)
        record_pin_by_library(analysis, plugin);
}

/* The probe knows a file by the path that ld.so printed, which need not be in the plugin's tree. */
static const link_object *object_seen(check_analysis *analysis, const check_plugin *plugin,
                                      const char *path)
{
    const char *real = link_real_path(analysis->memory, path);
    VEC_EACH(object, &plugin->reach)
        if (text_equal(link_real_path(analysis->memory, (*object)->path), real))
            return *object;
    link_object *stranger = ARENA_NEW(analysis->memory, link_object);
    if (stranger)
        *stranger = (link_object){
            .file = plugin->load->root->file, .path = path, .loader = plugin->load->root};
    return stranger;
}

static void record_probe(check_analysis *analysis, check_plugin *plugin)
{
    const check_probe *probe = &plugin->probe;
    check_case one = {.plugin = plugin, .modes = IN_ANY_MODE};
    if (probe->end == PROBE_CRASHED || probe->end == PROBE_HUNG) {
        const char *path = probe->library ? probe->library : plugin->path;
        one.object = object_seen(analysis, plugin, path);
        check_record(analysis, probe->end == PROBE_HUNG ? RULE_LOAD_TIMEOUT : RULE_LOAD_CRASH,
                     link_real_path(analysis->memory, path), one);
    }
    VEC_EACH(handler, &probe->handlers) {
        one.object = object_seen(analysis, plugin, handler->library);
        one.subject = handler->signal;
        check_record(analysis, RULE_SIGNAL_HANDLER,
                     link_real_path(analysis->memory, handler->library), one);
    }
}

void check_files(check_analysis *analysis)
{
    VEC_EACH(slot, &analysis->plugins) {
        check_plugin *plugin = *slot;
        record_faults(analysis, plugin);
        const char *problem = plugin->load->root ? manifest_problem(analysis, plugin) : NULL;
        if (problem)
            check_record(analysis, RULE_BAD_MANIFEST, problem,
                         (check_case){.plugin = plugin, .remark = problem, .modes = IN_ANY_MODE});
    }
    VEC_EACH(plugin, &analysis->loadable) {
        record_probe(analysis, *plugin);
        record_notes(analysis, *plugin);
    }
    record_copy_sizes(analysis);
    record_executable_stacks(analysis);
    record_static_tls(analysis);
}
