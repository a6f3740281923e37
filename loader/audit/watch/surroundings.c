#include "audit/watch/surroundings.h"

#include "audit/kernel.h"
#include "audit/start.h"
#include "audit/strings.h"

#include <linux/limits.h>
#include <sys/stat.h>

#define MOUNTS "/proc/thread-self/mountinfo"
#define DESCRIPTORS "/proc/thread-self/fd/"
#define FOR_CONTAINER "APPTAINERENV_"

static bool is_apart, has_same_root;
static uint64_t recorded_digest;

bool surroundings_are_apart(void)
{
    return is_apart;
}

size_t surroundings_look(void)
{
    static unsigned char piece[4096];
    struct stat space = {0}, root = {0};
    KERNEL(newfstatat, AT_FDCWD, WATCH_MOUNT_SPACE, &space);
    KERNEL(newfstatat, AT_FDCWD, "/", &root);
    has_same_root = root.st_dev == log_home.root_device && root.st_ino == log_home.root_inode;
    is_apart |= !has_same_root || space.st_ino != log_home.mount_space;
    const long file = is_apart ? kernel_open(MOUNTS) : -1;
    if (file < 0)
        return 0;
    uint64_t digest = 1;
    size_t size = 0;
    for (long got; (got = kernel_read(file, piece, sizeof piece)) > 0; size += (size_t)got)
        for (long i = 0; i < got; i++)
            digest = digest * 0x100000001b3 + piece[i];
    KERNEL(close, file);
    const bool is_new = digest != recorded_digest;
    recorded_digest = digest;
    return is_new ? size + 1 : 0;
}

void surroundings_record_mounts(size_t size)
{
    watch_event *event = log_begin(has_same_root, sizeof *event + size + 2);
    const long file = event ? kernel_open(MOUNTS) : -1;
    if (file >= 0) {
        kernel_read(file, event + 1, size);
        KERNEL(close, file);
    }
    log_finish(event, WATCH_MOUNTS);
}

void surroundings_record_path(uint64_t object, const char *name)
{
    static char real[PATH_MAX];
    char link[sizeof DESCRIPTORS + STRING_MOST_DIGITS];
    const long file = KERNEL(openat, AT_FDCWD, name, O_PATH | O_CLOEXEC);
    if (file < 0)
        return;
    string_write_number(string_write(link, DESCRIPTORS), (size_t)file);
    const long length = KERNEL(readlinkat, AT_FDCWD, link, real, sizeof real - 1);
    KERNEL(close, file);
    real[length > 0 ? length : 0] = '\0';
    if (*real == '/')
        log_finish(log_begin_text(object, sizeof(watch_event), real, ""), WATCH_REAL_PATH);
}

/* Whether a shell takes the path as it is. A list of several is not plain. */
static bool is_plain(const char *path)
{
    for (; *path; path++)
        if (!((*path | ' ') >= 'a' && (*path | ' ') <= 'z') && !(*path >= '+' && *path <= '9') &&
            *path != '_')
            return false;
    return true;
}

static bool evaluates_variables(void)
{
    for (char *const *word = at_start->arguments; *word; word++)
        if (string_after(*word, "--no-eval") || string_after(*word, "--compat"))
            return false;
    return !start_variable("APPTAINER_NO_EVAL") && !start_variable("APPTAINER_COMPAT") &&
           !start_variable("SINGULARITY_NO_EVAL") && !start_variable("SINGULARITY_COMPAT");
}

/* Apptainer executes the container's program from Go, where no call can be intercepted. But its
 * shell evaluates each variable that has the prefix, once it is in the container. */
void surroundings_prepare_apptainer(const char *program)
{
    const char *library = start_variable("LD_AUDIT");
    if (!string_equal(string_file_name(program), "apptainer") || !library || !is_plain(library) ||
        start_variable(FOR_CONTAINER "LD_AUDIT"))
        return;
    const bool evaluates = evaluates_variables();
    for (char **setting = (char **)(uintptr_t)at_start->environment; *setting; setting++) {
        const bool is_audit = string_after(*setting, AUDIT_SETTING);
        char *changed = is_audit || string_after(*setting, WATCH_VARIABLE "=")
                            ? kernel_allocate(2 * string_length(*setting) + 64)
                            : NULL;
        if (!changed)
            continue;
        char *end = string_write(changed, evaluates ? FOR_CONTAINER : "MCALOAD_=");
        if (evaluates && is_audit) {
            end = string_write(string_write(end, AUDIT_SETTING "$(test -r "), library);
            string_write(string_write(string_write(end, " && echo "), library), ")");
        } else if (evaluates) {
            string_write(end, *setting);
        }
        *setting = changed;
    }
}
