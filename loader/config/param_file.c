#include "config/param_file.h"

#include "config/syntax.h"

enum {
    LARGEST_FILE = 1 << 20
};

/* Fails, or only warns for a foreign host, which would go on without the file. */
static mcaload_status refuse_file(arena *memory, settings *all, const char *path, const char *cause,
                                  mcaload_error *error)
{
    if (!all->origin.foreign_host)
        return FAIL(error, MCALOAD_ERR_SETTING, "%s: %s", path, cause);
    warn(memory, &all->warnings, "%s: %s; %s gets no settings from it", path, cause,
         all->origin.foreign_host);
    return MCALOAD_OK;
}

/* A home directory that cannot be entered, as after `sudo -u`, holds no file of this user's. */
static bool is_absent(const machine *on, const settings_file *file, int code)
{
    return code == ENOENT || code == ENOTDIR ||
           (code == EACCES && file->kind == SOURCE_USER_FILE && !machine_has(on, file->path));
}

mcaload_status param_file_read(arena *memory, settings *all, const char *path, source_kind kind,
                               mcaload_error *error)
{
    const machine *on = &all->origin.machine;
    settings_file file = {.path = path, .kind = kind};
    const file_content content = machine_read_text(memory, on, path, LARGEST_FILE);
    file.found = !is_absent(on, &file, content.error);
    if (!VEC_PUSH(memory, &all->files, file) || memory->failed)
        return FAIL_MEMORY(error);
    if (!content.error)
        return syntax_parse(memory, all, &file, content.bytes, error);
    /* A link to /dev/null is the usual way to blank a file out. */
    if (content.error == FILE_NOT_REGULAR &&
        text_equal(machine_inner_path(on, machine_real_path(memory, on, path)), "/dev/null"))
        return MCALOAD_OK;
    if (content.error == FILE_TOO_LARGE)
        return FAIL(
            error, MCALOAD_ERR_SETTING,
            "%s: this file is past the limit of 1 MiB for a parameter file; is it the right one?",
            path);
    if (file.found || kind == SOURCE_NAMED_FILE)
        return refuse_file(memory, all, path,
                           text_format(memory, "cannot read this parameter file: %s",
                                       file_error_text(memory, content.error)),
                           error);
    /* In an image the machine has followed the links already. */
    if (on->root ? machine_has_entry(memory, on, path) : content.is_link)
        warn(memory, &all->warnings, "%s: skipping this parameter file, a link that leads nowhere",
             path);
    return MCALOAD_OK;
}
