#include "audit/pin/skip.h"

#include "audit/kernel.h"
#include "audit/pin/disk.h"
#include "audit/start.h"

#include <linux/limits.h>

#define MARK " (skipped by " PIN_VARIABLE ")"

static char *preloads;       /* the value of LD_PRELOAD, while some of it is hidden */
static const char *original; /* what that was */

/* Whether `path` is a link to the file's place, as conda's liblapack.so.3 is for libblas.so.3. */
static bool is_alias(const pin_file *file, const char *path)
{
    return pin_file_is_beside(file, path) && pin_disk_starts_alike(path, file->place);
}

/* Reading every candidate of every search would double a job's load on the file system, so only a
 * likely one is read. */
static bool is_skipped(const pin_set *set, const char *path)
{
    bool is_likely = false;
    for (const pin_file *file = set->files; !is_likely && file < set->files + set->file_count;
         file++)
        is_likely =
            (file->verbs & PIN_SKIP) && (pin_file_is_suggested(file, path) || is_alias(file, path));
    pin_identity identity;
    return is_likely && pin_disk_identify(path, &identity) &&
           (pin_set_verbs(set, identity.text) & PIN_SKIP);
}

/* NULL would also refuse the file, but ld.so then acts on whatever errno was left by an earlier
 * call, and may give up the rest of a search path. */
const char *pin_skip_filter(const pin_set *set, const char *path)
{
    static char absent[PATH_MAX + sizeof MARK];
    if (!(set->verbs & PIN_SKIP) || string_length(path) >= PATH_MAX || !is_skipped(set, path))
        return path;
    string_write(string_write(absent, path), MARK);
    return absent;
}

void pin_skip_hide_preloads(const pin_set *set)
{
    char *list = set->verbs & PIN_SKIP ? (char *)(uintptr_t)start_variable("LD_PRELOAD") : NULL;
    if (!list || !(original = kernel_copy_string(list)))
        return;
    preloads = list;
    for (char *item = list, *end; *item; item = end + (*end != '\0')) {
        for (end = item; *end && *end != ':' && *end != ' ';)
            end++;
        const char separator = *end;
        *end = '\0';
        const bool hidden = string_file_name(item) != item && is_skipped(set, item);
        *end = separator;
        while (hidden && item < end)
            *item++ = ':';
    }
}

void pin_skip_restore_preloads(void)
{
    if (preloads)
        string_write(preloads, original);
    preloads = NULL;
}
