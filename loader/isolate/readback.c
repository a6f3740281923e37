#include "isolate/readback.h"

#include "live/global.h"
#include "live/plugin.h"

static void note_brought(load_entry *entry, const live_view *view, const live_object *object)
{
    const elf_image *image = &object->file.elf.image;
    brought_object brought = {text_copy(&entry->memory, object->path), object->file.elf.dynamic,
                              UINTPTR_MAX, 0, false};
    brought.made_itself_global = entry->handle && !entry->was_loaded &&
                                 (entry->effects & MAY_DLOPEN) && global_has(view, object);
    for (const Elf64_Phdr *at = image->segments; at < image->segments + image->segment_count;
         at++) {
        if (at->p_type != PT_LOAD)
            continue;
        if (brought.start == UINTPTR_MAX)
            brought.start = image->base + at->p_vaddr;
        brought.end = image->base + at->p_vaddr + at->p_memsz;
    }
    VEC_PUSH(&entry->memory, &entry->brought, brought);
}

static void note_image(load_entry *entry, const elf_image *image)
{
    Elf64_Phdr *segments = ARENA_ARRAY(&entry->memory, Elf64_Phdr, image->segment_count);
    if (segments)
        memcpy(segments, image->segments, image->segment_count * sizeof *segments);
    entry->image = *image;
    entry->image.segments = segments;
}

static void note_global_shares(load_entry *entry, const namespace_shares *shares)
{
    VEC_EACH(share, shares)
        VEC_PUSH(&entry->memory, &entry->shares,
                 (namespace_share){text_copy(&entry->memory, share->name),
                                   text_copy(&entry->memory, share->path), share->indirect});
    entry->global_shares = &entry->shares;
}

static process_plugin *observe_local(self_model *self, const load_entry *entry,
                                     const load_plan *plan, process *model)
{
    const live_object *root = self_find_at(self, live_address_of(entry->handle));
    return root ? self_observe(self, model, root, &plan->first) : NULL;
}

static process_plugin *observe_in_namespace(self_model *self, load_entry *entry,
                                            const load_plan *plan, process *model)
{
    const namespace_shares *global_shares = plan->home            ? plan->home->global_shares
                                            : entry->space.joined ? NULL
                                                                  : &plan->shares;
    if (global_shares)
        note_global_shares(entry, global_shares);
    self_enter(self, entry->space.root, global_shares);
    const live_object *root = live_at(&self->inside, dlmopen_find(&entry->space, entry->path));
    process_plugin *plugin = root ? self_observe_inside(self, model, root, &plan->shares) : NULL;
    if (!plugin)
        return NULL;
    dlmopen_register_roots(&entry->memory, &plugin->load->added, &entry->space);
    const ldso_object *hooking = hooks_find_library(&plugin->load->added, NULL);
    if (hooking)
        registry_set_hooking(entry, live_of(hooking));
    return plugin;
}

process_plugin *readback_load(self_model *self, load_entry *entry, const load_plan *plan,
                              process *model)
{
    process_plugin *plugin = entry->handle ? observe_local(self, entry, plan, model)
                                           : observe_in_namespace(self, entry, plan, model);
    if (!plugin)
        return NULL;
    note_image(entry, &plugin->load->root->file->elf.image);
    VEC_EACH(object, &plugin->load->added)
        note_brought(entry, &self->view, live_of(*object));
    entry->reason = text_printable(&entry->memory, plan->reason);
    return plugin;
}
