#include "check/prefix/causes.h"

#include "base/words.h"
#include "check/prefix/trees.h"
#include "rules/engine/phrase.h"

static const char *identity_of(arena *memory, const ldso_object *object)
{
    const elf_source *source = &object->file->source;
    return text_format(memory, "%jx:%jx", (uintmax_t)source->device, (uintmax_t)source->inode);
}

static bool is_clash(const rule_case *the_case)
{
    return the_case->meant.object && the_case->landed.object;
}

/* Returns the file at the bottom of the case, or NULL if that is missing or damaged. */
static const ldso_object *file_at_fault(const rule_case *the_case)
{
    if (the_case->fault)
        return the_case->fault->provider;
    if (the_case->lost_by)
        return the_case->lost_by;
    return is_clash(the_case) ? the_case->meant.object : the_case->object;
}

static void add_cause(arena *memory, map *seen, string_vec *causes, const rule_case *the_case)
{
    const ldso_fault *fault = the_case->fault;
    const ldso_object *first = file_at_fault(the_case);
    if (first)
        phrase_add_distinct(memory, seen, causes, identity_of(memory, first));
    else if (fault)
        phrase_add_distinct(memory, seen, causes,
                            the_case->remark ? the_case->remark
                            : fault->path    ? path_name(fault->path)
                                             : fault->name);
    if (is_clash(the_case))
        phrase_add_distinct(memory, seen, causes, identity_of(memory, the_case->landed.object));
}

static const char *key_of(arena *memory, const rule_finding *finding)
{
    map seen = {0};
    string_vec causes = {0};
    const rule_case *last = NULL;
    VEC_EACH(the_case, &finding->cases) {
        if (!finding->rule->has_one_cause &&
            (!last || last->object != the_case->object || last->fault != the_case->fault ||
             last->meant.object != the_case->meant.object ||
             last->landed.object != the_case->landed.object))
            add_cause(memory, &seen, &causes, the_case);
        last = the_case;
    }
    VEC_SORT(&causes, text_compare);
    /* Which rule of capture two files break depends on how they came into the process. */
    return text_format(memory, "%s %s", finding->rule->is_capture ? "" : finding->rule->name,
                       words_join(memory, &causes, " "));
}

bool causes_add(cause_list *causes, const check_target *target, rule_finding *finding)
{
    arena *memory = causes->memory;
    const char *key = key_of(memory, finding);
    rule_finding **by_severity =
        map_obtain(memory, &causes->by_key, key, strlen(key),
                   (MCALOAD_SEVERITY_ERROR + 1) * sizeof *by_severity, NULL);
    if (!by_severity)
        return false;
    /* A library that is missing for one file is not news where another may do without it. */
    for (size_t graver = finding->severity + 1; graver <= MCALOAD_SEVERITY_ERROR; graver++)
        if (by_severity[graver] && finding->cases.items->fault)
            return false;
    rule_finding *first = by_severity[finding->severity] =
        by_severity[finding->severity] ? by_severity[finding->severity] : finding;
    if (target->is_trees && finding->severity != MCALOAD_SEVERITY_NOTE)
        trees_list_victims(target, finding, &first->victims);
    else if (finding->severity != MCALOAD_SEVERITY_NOTE)
        VEC_EACH(plugin, &finding->plugins)
            VEC_PUSH(memory, &first->victims, (*plugin)->path);
    if (first == finding)
        return true;
    /* The words for a clash compare files, which are of one world. */
    for (size_t i = 0; !is_clash(finding->cases.items) && i < finding->cases.count; i++)
        VEC_PUSH(memory, &first->cases, finding->cases.items[i]);
    first->is_of_several |= !target->is_trees;
    return false;
}

void causes_describe(rules_pass *pass, rule_finding *finding)
{
    arena *memory = pass->memory;
    map seen = {0};
    string_vec programs = {0}, others = {0};
    VEC_EACH(path, &finding->victims)
        *path = phrase_path(pass, *path);
    VEC_KEEP(path, &finding->victims, map_add_string(memory, &seen, *path));
    VEC_EACH(path, &finding->victims) {
        const ldso_file *file = ldso_file_open(pass->process->world, *path);
        string_vec *list =
            !file->defect.kind && process_is_program(&file->elf) ? &programs : &others;
        VEC_PUSH(memory, list, path_name(*path));
    }
    if (finding->victims.count == 1 &&
        is_among(path_name(finding->victims.items[0]), &finding->names))
        return;
    const char *label = finding->severity == MCALOAD_SEVERITY_ERROR ? "breaks" : "affects";
    if (programs.count)
        phrase_add_row(pass, finding, label, "%s: %s",
                       words_count(memory, programs.count, "program"),
                       phrase_list(pass, &programs, PHRASE_MOST_ROWS));
    if (others.count)
        phrase_add_row(pass, finding, label, "%s: %s",
                       words_count(memory, others.count, "shared object"),
                       phrase_list(pass, &others, PHRASE_MOST_ROWS / 2));
}
