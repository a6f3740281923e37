#include "isolate/verify.h"

#include "live/global.h"

static void note_brought(load_entry *record, const live_view *view, const live_object *object)
{
    const elf_image *image = &object->file.elf.image;
    brought_object brought = {text_copy(&record->memory, object->path), object->file.elf.dynamic,
                              UINTPTR_MAX, 0, false};
    brought.made_itself_global = record->handle && !record->was_loaded &&
                                 record->powers.opens_files && global_has(view, object);
    for (const Elf64_Phdr *at = image->segments; at < image->segments + image->segment_count;
         at++) {
        if (at->p_type != PT_LOAD)
            continue;
        if (brought.start == UINTPTR_MAX)
            brought.start = image->base + at->p_vaddr;
        brought.end = image->base + at->p_vaddr + at->p_memsz;
    }
    VEC_PUSH(&record->memory, &record->brought, brought);
}

static void note_image(load_entry *record, const elf_image *image)
{
    Elf64_Phdr *segments = ARENA_ARRAY(&record->memory, Elf64_Phdr, image->segment_count);
    if (segments)
        memcpy(segments, image->segments, image->segment_count * sizeof *segments);
    record->image = *image;
    record->image.segments = segments;
}

static isolate_result weigh_bindings(attempt *load, process *model, process_plugin *plugin)
{
    const isolate_policy *policy = load->policy;
    load_findings found = {0};
    load_findings_add(&found, model, plugin, (load_subject){plugin->path, policy->foreign, true});
    const load_finding *worst = load_findings_worst(&found, WEIGHT_ERROR);
    if (worst && policy->verify == VERIFY_REFUSE)
        return attempt_give_up(
            load, ISOLATE_REFUSED,
            text_format(load->memory, "after loading, %s; hide the symbol, or try %s=namespace",
                        load_finding_text(load->memory, worst), policy->parameter));
    VEC_EACH(one, &found)
        if (one->weight != WEIGHT_NOTE)
            attempt_add_warning(load, "after loading, ", one);
    const size_t count = plugin->bindings.count, files = plugin->load->added.count;
    logger_line(policy->log, MCALOAD_LOG_INFO, "checked %zu binding%s in %zu file%s", count,
                count == 1 ? "" : "s", files, files == 1 ? "" : "s");
    return attempt_go_on(load);
}

static void note_founders(load_entry *record, const namespace_shares *shares)
{
    VEC_EACH(share, shares)
        VEC_PUSH(&record->memory, &record->shares,
                 (namespace_share){text_copy(&record->memory, share->name),
                                   text_copy(&record->memory, share->path), share->indirect});
    record->founders = &record->shares;
}

static process_plugin *observe_local(attempt *load, process *model)
{
    const uintptr_t address = live_address_of(load->record->handle);
    scan_filter wish = {0};
    VEC_PUSH(load->memory, &wish.addresses, address);
    self_widen(&load->self, &wish);
    const live_object *root = live_at(&load->self.view, address);
    return root ? self_observe(&load->self, model, root, &load->plan.first) : NULL;
}

static process_plugin *observe_in_namespace(attempt *load, process *model)
{
    load_entry *record = load->record;
    self_model *self = &load->self;
    const namespace_shares *founders = load->plan.home        ? load->plan.home->founders
                                       : record->space.joined ? NULL
                                                              : &load->plan.shares;
    if (founders)
        note_founders(record, founders);
    self_enter(self, record->space.root, founders);
    const live_object *root = live_at(&self->inside, namespace_find(&record->space, load->path));
    process_plugin *plugin =
        root ? self_observe_inside(self, model, root, &load->plan.shares) : NULL;
    if (!plugin)
        return NULL;
    namespace_expose(&record->memory, &plugin->load->added, &record->space);
    const ldso_object *hooking = hooks_find_library(&plugin->load->added, NULL);
    if (hooking)
        record_set_hooking(record, live_of(hooking));
    return plugin;
}

isolate_result verify_load(attempt *load)
{
    load_entry *record = load->record;
    if (load->policy->verify != VERIFY_OFF)
        logger_step(load->policy->log, "verifying the bindings of %s", load->path);
    process model;
    process_plugin *plugin =
        record->handle ? observe_local(load, &model) : observe_in_namespace(load, &model);
    if (!plugin)
        return attempt_give_up(load, ISOLATE_REFUSED,
                               "it cannot be read back from memory; build or copy the file again");
    note_image(record, &plugin->load->root->file->elf.image);
    VEC_EACH(object, &plugin->load->added)
        note_brought(record, &load->self.view, live_of(*object));
    record->reason = text_printable(&record->memory, load->plan.reason);
    return load->policy->verify == VERIFY_OFF || load->plan.is_hosts
               ? attempt_go_on(load)
               : weigh_bindings(load, &model, plugin);
}
