#include "job/likeness.h"

#include "audit/pin/format.h"
#include "base/hash.h"
#include "base/words.h"

#include <limits.h>
#include <unistd.h>

static bool has_relative_pins(arena *memory, const trace *traced)
{
    const char *listed = trace_setting(&traced->environment, PIN_VARIABLE);
    string_vec paths = words_split(memory, listed ? listed : "", ":");
    VEC_KEEP(path, &paths, **path != '/');
    return paths.count;
}

/* Lists the entries of LD_LIBRARY_PATH that start from the working directory, as an empty one does.
 */
static string_vec list_relative_entries(arena *memory, const trace *traced)
{
    const char *listed = trace_setting(&traced->environment, "LD_LIBRARY_PATH");
    string_vec entries = listed && *listed ? text_split(memory, listed, ":;") : (string_vec){0};
    VEC_KEEP(entry, &entries, **entry != '/' && **entry != '$');
    return entries;
}

static bool has_file(const char *directory, const char *name)
{
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", directory, name) >= (int)sizeof path ||
           access(path, F_OK) == 0;
}

/* Whether such an entry could appear in a finding: a load failed, so its search is told, or the
 * entry has a file that the process loaded or passed over. A container's entries cannot be seen. */
static bool could_blame_entry(arena *memory, const trace *traced, const char *entry)
{
    const char *directory = trace_absolute(memory, traced->directory, entry);
    if (traced->mounts || has_file(directory, "glibc-hwcaps"))
        return true;
    VEC_EACH(step, &traced->steps)
        if ((*step)->kind == TRACE_LOAD &&
            (!(*step)->objects.count || !(*step)->objects.items[0]->relocated))
            return true;
    VEC_EACH(object, &traced->objects)
        if ((*object)->number && has_file(directory, path_name((*object)->name)))
            return true;
    return false;
}

static void add_searches(text *key, const trace *traced, bool with_directory)
{
    static const char *const names[] = {"LD_LIBRARY_PATH", "GLIBC_TUNABLES", PIN_VARIABLE,
                                        "LD_AUDIT"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = trace_setting(&traced->environment, names[i]);
        text_add(key, "%s\n", value ? value : "");
    }
    if (with_directory || has_relative_pins(key->memory, traced))
        text_add(key, "%s\n", traced->directory);
    VEC_EACH(object, &traced->objects)
        if ((*object)->is_loader)
            text_add(key, "%s", (*object)->path);
}

void likeness_of_world(text *key, const trace *traced)
{
    add_searches(key, traced, list_relative_entries(key->memory, traced).count);
}

/* Hashes the object's calls regardless of their order, since threads bind as they come. */
static uint64_t digest_calls(const trace_object *object)
{
    uint64_t digest = 0;
    VEC_EACH(call, &object->calls)
        digest += hash_bytes((uint64_t[]){call->definer->number, call->symbol}, 2 * sizeof digest);
    return digest;
}

void likeness_of_process(text *key, const trace *traced)
{
    string_vec entries = list_relative_entries(key->memory, traced);
    VEC_KEEP(entry, &entries, could_blame_entry(key->memory, traced, *entry));
    add_searches(key, traced, entries.count);
    text_add(key, " %s %d %d %d %d", traced->program, traced->exited, traced->gap,
             traced->forks_gap, traced->activity ? 1 + (int)traced->lock_depth : 0);
    VEC_EACH(slot, &traced->objects) {
        const trace_object *object = *slot;
        const uint64_t facts[] = {object->identity.size, object->identity.time,
                                  object->relocated,     object->awaits_constructors,
                                  object->is_closing,    digest_calls(object)};
        text_append(key, object->name, strlen(object->name) + 1);
        text_append(key, (const char *)facts, sizeof facts);
    }
    VEC_EACH(slot, &traced->steps) {
        const trace_step *step = *slot;
        text_add(key, "\n%d %d %d %d %d %d %zu %s %s:", step->kind, step->scope, step->returned,
                 step->deepbind, step->abandoned, step->extends,
                 step->opener ? step->opener->number : 0, step->asked ? step->asked : "",
                 step->names_relative_path ? step->directory : "");
        VEC_EACH(object, &step->objects)
            text_append(key, (const char *)&(*object)->number, sizeof(size_t));
    }
}
