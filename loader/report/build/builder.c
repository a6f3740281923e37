#include "report/build/builder.h"

#include "base/hash.h"
#include "elf/notes.h"
#include "rules/engine/phrase.h"

#include <inttypes.h>

report_builder builder_begin(arena *memory, const char *action, review_style style)
{
    return (report_builder){.made = {.memory = memory,
                                     .action = action,
                                     .strict = style.strict,
                                     .verbose = style.verbose,
                                     .baseline = style.baseline_path,
                                     .status = -1},
                            .style = style};
}

static uint64_t hash_sorted(uint64_t hash, string_vec *names)
{
    VEC_SORT(names, text_compare);
    VEC_EACH(name, names)
        hash = hash_fnv(hash, *name, strlen(*name) + 1);
    return hash;
}

/* Symbols are left out: the same files may clash over one more in their next build. */
const char *builder_key_of(const rules_pass *pass, const rule_finding *finding)
{
    const char *name = finding->rule->name;
    string_vec files = {0};
    VEC_EACH(path, &finding->files)
        VEC_PUSH(pass->memory, &files, path_name(*path));
    string_vec subjects =
        finding->rule->about_symbols ? (string_vec){0} : phrase_pick(pass, finding, pick_subject);
    VEC_EACH(subject, &subjects)
        *subject = path_name(*subject);
    const uint64_t hash = hash_fnv(HASH_FNV_START, name, strlen(name) + 1);
    return SAY("%016" PRIx64, hash_sorted(hash_sorted(hash, &files), &subjects));
}

static const char *unique_key(report_builder *builder, const char *key)
{
    arena *memory = builder->made.memory;
    size_t *uses = map_obtain(memory, &builder->keys, key, strlen(key), sizeof *uses, NULL);
    return uses && ++*uses > 1 ? text_format(memory, "%s-%zu", key, *uses) : key;
}

static string_vec paths_of(rules_pass *pass, const process_plugins *plugins)
{
    string_vec paths = {0};
    VEC_EACH(plugin, plugins)
        VEC_PUSH(pass->memory, &paths, phrase_path(pass, (*plugin)->path));
    return paths;
}

static void add_relations(rules_pass *pass, const rule_finding *finding, report_finding *copy)
{
    map added = {0};
    VEC_EACH(the_case, &finding->cases) {
        const ldso_object *user = the_case->object, *meant = the_case->meant.object,
                          *landed = the_case->landed.object;
        if (!user || !meant || !landed || meant->file == landed->file)
            continue;
        const ldso_file *const files[] = {user->file, meant->file, landed->file};
        if (map_add(pass->memory, &added, files, sizeof files))
            VEC_PUSH(pass->memory, &copy->relations,
                     (report_relation){phrase_path(pass, user->path),
                                       phrase_path(pass, meant->path),
                                       phrase_path(pass, landed->path)});
    }
}

void builder_add_finding(report_builder *builder, rules_pass *pass, const rule_finding *finding)
{
    arena *memory = builder->made.memory;
    report_finding copy = {
        .key = unique_key(builder, builder_key_of(pass, finding)),
        .rule = finding->rule->name,
        .summary = finding->rule->summary,
        .severity = finding->severity,
        .observed = finding->observed,
        .is_swap = finding->rule->is_swap,
        .files = finding->files,
        .plugins = paths_of(pass, &finding->plugins),
        .culprits = paths_of(pass, &finding->culprits),
        .chains = {finding->chains.items, finding->chains.count, finding->chains.count},
        .missing = finding->missing,
        .victims = finding->victims,
        .headline = finding->headline,
        .when = finding->when,
        .avoid = finding->avoid,
        .fix = finding->fix,
        .binds = finding->binds,
        .variables = finding->variables,
        .or_pin = finding->or_pin};
    for (mcaload_mode mode = MCALOAD_MODE_GLOBAL; mode <= MCALOAD_MODE_NAMESPACE; mode++)
        if (finding->modes & 1U << mode)
            VEC_PUSH(memory, &copy.modes, process_mode_name(mode));
    VEC_EACH(symbol, &finding->symbols)
        VEC_PUSH(memory, &copy.symbols,
                 (report_symbol){symbol->name, symbol->version, symbol->kind, symbol->demangled});
    VEC_EACH(row, &finding->evidence)
        VEC_PUSH(memory, &copy.evidence, (report_row){row->label, row->text});
    add_relations(pass, finding, &copy);
    if (VEC_PUSH(memory, &builder->made.findings, copy))
        builder->made.counts[finding->severity]++;
    builder->made.failed |= review_fails(&builder->style, finding);
}

void builder_add_file(report_builder *builder, rules_pass *pass, const ldso_object *object,
                      const ldso_object *opener)
{
    arena *memory = builder->made.memory;
    const ldso_file *file = object->file;
    if (!*object->path || !map_add_string(memory, &builder->files, object->path))
        return;
    const char *path = phrase_path(pass, object->path);
    if (!text_equal(path, object->path) && !map_add_string(memory, &builder->files, path))
        return;
    const ldso_object *parent = object->loader ? object->loader : opener;
    const elf_span id = elf_build_id(&file->elf.image);
    report_file copy = {.path = path,
                        .soname = file->elf.soname,
                        .build_id = id.size ? text_hex(memory, id.bytes, id.size) : NULL,
                        .size = file->source.size,
                        .loaded_by =
                            parent && *parent->path ? phrase_path(pass, parent->path) : NULL};
    VEC_EACH(edge, &object->needs)
        if (edge->object)
            VEC_PUSH(memory, &copy.needs, phrase_path(pass, edge->object->path));
    VEC_PUSH(memory, &builder->made.files, copy);
}

report builder_end(report_builder *builder)
{
    report *result = &builder->made;
    const baseline_entries stale =
        baseline_stale(result->memory, builder->style.accepted, builder->style.probed);
    VEC_EACH(entry, &stale)
        VEC_PUSH(result->memory, &result->stale, (report_stale){(*entry)->line, (*entry)->key});
    return *result;
}
