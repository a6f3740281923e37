#include "catalog/catalog.h"

#include "catalog/declare.h"
#include "catalog/index.h"
#include "catalog/validate.h"

#include <fcntl.h>
#include <unistd.h>

/* The directory of the latest manifest, kept open so that its path is not walked for each file. */
typedef struct open_directory {
    size_t precedence; /* 0 if there is none */
    int descriptor;
} open_directory;

typedef struct builder {
    arena *memory;
    const catalog_request *request;
    catalog *built;
    string_vec *warnings;
    mcaload_error *error;
    bool *index_is_wrong; /* by precedence: that directory's index was found wrong */
    open_directory *latest;
} builder;

static declarer declarer_of(const builder *work)
{
    return (declarer){work->memory, work->request, work->warnings, work->error};
}

/* Moves on to the next file of this name, if the entry is a dangling link that hides one. */
static bool skip_dangling_link(const builder *work, catalog_entry *entry)
{
    if (!entry->hides.count || access(entry->path, F_OK) == 0 || errno == EACCES)
        return false;
    warn(work->memory, work->warnings, "%s: skipping this link, which leads nowhere; using %s",
         entry->path, entry->hides.items[0]);
    entry->path = *entry->hides.items++;
    entry->hides.capacity = --entry->hides.count;
    return true;
}

static void close_directory(open_directory *held)
{
    if (held->precedence && held->descriptor >= 0)
        close(held->descriptor);
    held->precedence = 0;
}

static manifest_result read_in_directory(const builder *work, const catalog_entry *entry)
{
    open_directory *held = work->latest;
    if (held->precedence != entry->precedence) {
        close_directory(held);
        const char *path = work->request->found->directories.items[entry->precedence - 1];
        *held = (open_directory){entry->precedence, open(path, O_PATH | O_DIRECTORY | O_CLOEXEC)};
    }
    return manifest_read_at(work->memory, held->descriptor, path_name(entry->path),
                            work->built->framework, entry->name);
}

/* Sets `described`, or else `reason`. */
static void read_manifest(const builder *work, catalog_entry *entry)
{
    if (entry->linked) {
        entry->described = &entry->linked->described;
        return;
    }
    if (entry->indexed) {
        /* An indexed manifest is validated again, like one that comes from the file. */
        const manifest_result listed = {.found = entry->indexed->described};
        entry->reason = entry->indexed->defect ? entry->indexed->defect
                                               : manifest_defect_text(work->memory, &listed);
        entry->described = entry->reason ? NULL : &entry->indexed->described;
        return;
    }
    manifest_result result = read_in_directory(work, entry);
    /* The open directory may hold the last free descriptor, so a failure is retried without it. */
    for (bool retry = result.state == MANIFEST_UNREADABLE; retry;
         retry = result.state == MANIFEST_UNREADABLE && skip_dangling_link(work, entry)) {
        close_directory(work->latest);
        result = manifest_read_file(work->memory, entry->path, work->built->framework, entry->name);
    }
    if (work->memory->failed)
        return;
    entry->reason = manifest_defect_text(work->memory, &result);
    manifest *found = entry->reason ? NULL : ARENA_NEW(work->memory, manifest);
    if (found)
        *found = result.found;
    entry->described = found;
}

static const char *find_version_mismatch(const builder *work, int version)
{
    const catalog *built = work->built;
    const int newest = built->interface_version;
    const int oldest = built->oldest_interface_version ? built->oldest_interface_version : newest;
    if (!built->declared || (version >= oldest && version <= newest))
        return NULL;
    const char *range = oldest == newest ? text_format(work->memory, "%d", newest)
                                         : text_format(work->memory, "%d to %d", oldest, newest);
    return text_format(work->memory,
                       "it implements version %d of the %s interface, and this host takes %s; "
                       "rebuild it for this host",
                       version, built->framework, range);
}

static mcaload_status judge_priority(const builder *work, catalog_entry *entry)
{
    const param *priority = &entry->params.items[0];
    const setting *list = work->built->list.set;
    const char *source = priority->set ? priority->set->source : "its manifest";
    entry->priority = (int)priority->number;
    if (entry->priority <= 0 && entry->requested)
        return FAIL(work->error, MCALOAD_ERR_SETTING,
                    "%s: %s=%.200s asks for %s, which has priority %d (from %s) and so is never "
                    "loaded; set %s to 1 or more",
                    list->source, list->name, list->value, entry->name, entry->priority, source,
                    priority->name);
    if (entry->priority <= 0) {
        entry->standing = STANDING_DISABLED;
        entry->reason =
            text_format(work->memory, "priority %d, from %s; set %s to 1 or more to use it",
                        entry->priority, source, priority->name);
        return MCALOAD_OK;
    }
    entry->reason = find_version_mismatch(work, entry->described->interface_version);
    if (!entry->reason) {
        entry->standing = STANDING_WANTED;
        entry->reason = TEXT_CONCAT(work->memory, "priority ",
                                    priority->set ? text_format(work->memory, "%d", entry->priority)
                                                  : priority->text,
                                    ", from ", source);
    }
    return MCALOAD_OK;
}

static mcaload_status classify(const builder *work, catalog_entry *entry)
{
    const component_list *list = &work->built->list;
    if (!list_admits(list, entry->name)) {
        entry->standing = STANDING_EXCLUDED;
        entry->reason = text_format(work->memory, "%s %s=%.200s, from %s",
                                    list->excludes ? "excluded by" : "not included in",
                                    list->set->name, list->set->value, list->set->source);
        return MCALOAD_OK;
    }
    entry->requested = list_requests(list, entry->name);
    entry->standing = STANDING_BROKEN;
    read_manifest(work, entry);
    if (!entry->described)
        return MCALOAD_OK;
    const declarer declaring = declarer_of(work);
    const mcaload_status status = declare_component(&declaring, entry);
    return status == MCALOAD_OK ? judge_priority(work, entry) : status;
}

static string_vec add_entries(const builder *work)
{
    catalog *built = work->built;
    string_vec names = {0};
    size_t most = 0;
    VEC_EACH(file, &work->request->found->files)
        most += text_equal(file->framework, built->framework);
    VEC_RESERVE(work->memory, &built->entries, most);
    VEC_EACH(file, &work->request->found->files) {
        if (!text_equal(file->framework, built->framework) || work->memory->failed)
            continue;
        if (names.count && text_equal(names.items[names.count - 1], file->name)) {
            VEC_PUSH(work->memory, &built->entries.items[names.count - 1].hides, file->path);
            continue;
        }
        VEC_PUSH(work->memory, &names, file->name);
        VEC_PUSH(work->memory, &built->entries,
                 (catalog_entry){
                     .name = file->name,
                     .path = file->path,
                     .linked = file->linked,
                     .precedence = file->precedence,
                     .indexed = work->index_is_wrong[file->precedence] ? NULL : file->indexed});
    }
    return names;
}

bool ranks_higher(int a, const char *a_name, int b, const char *b_name)
{
    return a != b ? a > b : strcmp(a_name, b_name) < 0;
}

static int compare_entries(const void *left, const void *right)
{
    const catalog_entry *a = left, *b = right;
    if (a->standing != b->standing)
        return a->standing < b->standing ? -1 : 1;
    return ranks_higher(b->priority, b->name, a->priority, a->name) -
           ranks_higher(a->priority, a->name, b->priority, b->name);
}

void catalog_sort(catalog *built)
{
    VEC_SORT(&built->entries, compare_entries);
    built->wanted_count = 0;
    VEC_EACH(entry, &built->entries)
        built->wanted_count += entry->standing == STANDING_WANTED;
}

static mcaload_status build(const builder *work)
{
    catalog *built = work->built;
    *built = (catalog){.framework = work->request->framework};
    const string_vec names = add_entries(work);
    const declarer declaring = declarer_of(work);
    mcaload_status status = declare_framework(&declaring, built);
    if (status == MCALOAD_OK)
        status = list_check_names(work->memory, &built->list, &names, work->warnings, work->error);
    VEC_EACH(entry, &built->entries)
        if (status == MCALOAD_OK && !work->memory->failed)
            status = classify(work, entry);
    close_directory(work->latest);
    if (work->memory->failed)
        return FAIL_MEMORY(work->error);
    catalog_sort(built);
    return status;
}

/* Every selection loads the first component, so its file is read now, while an index that is wrong
 * about it can still be dropped. Returns true if the index was dropped. */
static bool drop_wrong_index(const builder *work)
{
    catalog_entry *first = work->built->wanted_count ? work->built->entries.items : NULL;
    if (!first || !first->indexed)
        return false;
    const bool confirmed = index_confirm(work->memory, first->path, first->indexed);
    first->indexed = NULL;
    if (confirmed || work->memory->failed)
        return false;
    warn(work->memory, work->warnings, "ignoring an index: %s",
         index_outdated_warning(work->memory, first->path));
    work->index_is_wrong[first->precedence] = true;
    return true;
}

mcaload_status catalog_build(arena *memory, const catalog_request *request, catalog *built,
                             string_vec *warnings, mcaload_error *error)
{
    bool *index_is_wrong = ARENA_ARRAY(memory, bool, request->found->directories.count + 1);
    const builder work = {
        memory, request, built, warnings, error, index_is_wrong, &(open_directory){0}};
    mcaload_status status;
    do
        status = build(&work);
    while (status == MCALOAD_OK && drop_wrong_index(&work));
    return memory->failed ? FAIL_MEMORY(error) : status;
}

mcaload_status catalog_confirm(const catalog_entry *entry, mcaload_error *error)
{
    arena memory = {0};
    mcaload_status status = MCALOAD_OK;
    if (entry->indexed && !index_confirm(&memory, entry->path, entry->indexed))
        status =
            FAIL(error, MCALOAD_ERR_COMPONENT, "%s", index_outdated_warning(&memory, entry->path));
    if (memory.failed)
        status = FAIL_MEMORY(error);
    arena_free(&memory);
    return status;
}

mcaload_status catalog_check_requested(const catalog *built, mcaload_error *error)
{
    const setting *list = built->list.set;
    for (size_t i = built->wanted_count; i < built->entries.count; i++) {
        const catalog_entry *entry = &built->entries.items[i];
        if (entry->requested)
            return FAIL(error, MCALOAD_ERR_COMPONENT,
                        "%s: %s=%.200s asks for %s, which cannot be used: %s: %s", list->source,
                        list->name, list->value, entry->name,
                        entry->path ? entry->path : "built in", entry->reason);
    }
    return MCALOAD_OK;
}
