#include "check/targets.h"

#include "check/parts.h"
#include "check/prefix/prefix.h"
#include "check/prepare.h"
#include "config/suggest.h"

enum {
    MOST_DEDUCED = 64 /* parts whose hosts are deduced in order to group them */
};

static bool lacks_preset(const target_part *part)
{
    return !part->program && part->preset == &preset_none;
}

static bool takes_most(const host_preset *preset, const target_part *part)
{
    size_t objects = 0, taken = 0;
    VEC_EACH(entry, &part->entries) {
        objects += preset_matches(&preset_none, path_name(entry->path));
        taken += preset_matches(preset, path_name(entry->path));
    }
    return taken && taken * 2 >= objects;
}

/* Returns the host that the part's files show by themselves, or NULL. */
static const char *host_of(arena *memory, const target_request *request, const target_part *part)
{
    const target_hosts found = prepare_find_hosts(memory, request, part);
    return found.paths.count ? found.paths.items[0] : NULL;
}

/* Returns the part that one with no host should join, or NULL: that of a preset whose file names it
 * has, or the only other host's. */
static target_part *part_to_join(const target_parts *kept, const target_part *part)
{
    target_part *only = NULL;
    size_t count = 0;
    VEC_EACH(other, kept) {
        if ((*other)->program)
            continue;
        if (!lacks_preset(*other) && (*other)->preset->name_prefixes.count &&
            takes_most((*other)->preset, part))
            return *other;
        only = *other;
        count++;
    }
    return count == 1 && (lacks_preset(only) || part->entries.items[0].given) ? only : NULL;
}

/* Joins the parts that have no preset, by their hosts. */
static target_parts group(arena *memory, const target_request *request, const target_parts *parts)
{
    size_t with_plugins = 0;
    VEC_EACH(part, parts)
        with_plugins += !(*part)->program;
    const bool deduces = with_plugins > 1 && with_plugins <= MOST_DEDUCED && !request->hosts.count;
    target_parts kept = {0}, hostless = {0};
    map by_host = {0};
    VEC_EACH(slot, parts) {
        target_part *part = *slot;
        part->shares_settings = with_plugins > 1;
        const char *host = lacks_preset(part) && deduces ? host_of(memory, request, part) : NULL;
        target_part *first = host ? map_get_string(&by_host, host) : NULL;
        if (first)
            parts_join(memory, first, part);
        else if (lacks_preset(part) && !host)
            VEC_PUSH(memory, &hostless, part);
        else if (VEC_PUSH(memory, &kept, part) && host)
            map_put_string(memory, &by_host, host, part);
    }
    target_part *rest = NULL;
    const target_parts hosted = kept;
    VEC_EACH(part, &hostless) {
        target_part *joined = part_to_join(&hosted, *part);
        if (joined || rest)
            parts_join(memory, joined ? joined : rest, *part);
        else if (VEC_PUSH(memory, &kept, *part))
            rest = *part;
    }
    VEC_EACH(part, &kept)
        (*part)->shares_settings = kept.count > 1;
    return kept;
}

static void warn_of_unused_settings(check_targets *checked, const target_request *request)
{
    string_vec frameworks = {0}, used = {0};
    VEC_EACH(target, &checked->targets) {
        VEC_EACH(framework, &(*target)->frameworks)
            VEC_PUSH(checked->memory, &frameworks, (*framework)->name);
        VEC_EACH(name, &(*target)->settings_used)
            VEC_PUSH(checked->memory, &used, *name);
    }
    for (size_t i = 0; i < request->setting_count; i++) {
        const char *name = request->settings[i].name;
        if (!is_among(name, &used))
            warn(checked->memory, &checked->warnings, "the command line: %s changes nothing: %s%s",
                 name,
                 text_ends(name, "_priority")
                     ? "a check counts every plugin that no list excludes, since other hosts load "
                       "those"
                     : "only lists matter to a check, and no plugin here is of that framework",
                 suggest_phrase(checked->memory, name, &frameworks));
    }
}

/* Where a host cannot start, judges that in place of its plugins, so that the report says why. One
 * that the user named is refused instead, unless it is the binds that may need mending. */
static mcaload_status open_target(check_targets *checked, const target_request *request,
                                  const target_part *part, check_target *target,
                                  mcaload_error *error)
{
    arena *memory = checked->memory;
    mcaload_error refusal;
    const mcaload_status status = prepare_target(memory, request, part, target, &refusal);
    target_part *host = ARENA_NEW(memory, target_part);
    if (!status || !host || !target->broken_host ||
        (request->hosts.count && !request->machine.binds.count))
        return status ? FAIL(error, status, "%s", refusal.message) : MCALOAD_OK;
    VEC_PUSH(memory, &checked->gaps,
             text_format(memory, "%s: %s", part->directories.items[0], refusal.message));
    *host = (target_part){.preset = &preset_none, .program = target->broken_host};
    return prepare_target(memory, request, host, target, error);
}

mcaload_status targets_open(arena *memory, const target_request *request, check_targets *checked,
                            mcaload_error *error)
{
    *checked = (check_targets){.memory = memory};
    request_parts divided = {0};
    mcaload_status status = parts_divide(memory, request, &divided, &checked->gaps, error);
    target_parts parts = divided.parts;
    /* The plugins that were not found may be in a gap. */
    if (status)
        return checked->gaps.count && !parts.count && !memory->failed
                   ? targets_coverage(checked, error)
                   : status;
    parts = group(memory, request, &parts);
    for (size_t i = 0; !status && i < parts.count; i++) {
        check_target *target = ARENA_NEW(memory, check_target);
        if (memory->failed || !VEC_PUSH(memory, &checked->targets, target))
            return FAIL_MEMORY(error);
        parts.items[i]->shares_settings |= divided.prefixes.count > 0;
        status = open_target(checked, request, parts.items[i], target, error);
    }
    for (size_t i = 0; !status && i < divided.prefixes.count; i++) {
        prefix_check *prefix = ARENA_NEW(memory, prefix_check);
        if (!prefix || !VEC_PUSH(memory, &checked->prefixes, prefix))
            return FAIL_MEMORY(error);
        status = prefix_open(memory, request, &divided.presets, divided.prefixes.items[i], prefix,
                             error);
        VEC_EACH(target, &prefix->targets)
            VEC_PUSH(memory, &checked->targets, *target);
        VEC_EACH(gap, &prefix->files.omitted.gaps)
            VEC_PUSH(memory, &checked->gaps, *gap);
    }
    VEC_EACH(target, &checked->targets)
        VEC_EACH(warning, &(*target)->warnings)
            warn(memory, &checked->warnings, "%s", *warning);
    if (!status)
        warn_of_unused_settings(checked, request);
    return memory->failed ? FAIL_MEMORY(error) : status;
}

mcaload_status targets_status(const check_targets *checked, mcaload_error *error)
{
    mcaload_status status = checked->memory->failed ? FAIL_MEMORY(error) : MCALOAD_OK;
    for (size_t i = 0; !status && i < checked->targets.count; i++)
        status = ldso_status(checked->targets.items[i]->world, error);
    return status;
}

mcaload_status targets_coverage(const check_targets *checked, mcaload_error *error)
{
    return checked->gaps.count ? FAIL(error, MCALOAD_ERR_SYSTEM, "the check is incomplete: %s",
                                      checked->gaps.items[0])
                               : MCALOAD_OK;
}
