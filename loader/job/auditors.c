#include "job/auditors.h"

#include "audit/layout.h"
#include "audit/pin/format.h"
#include "audit/watch/wire.h"
#include "base/file.h"
#include "base/words.h"
#include "config/places.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    LONGEST_AUDITOR = 254 /* ld.so passes over a longer path in silence */
};

const char *auditors_path(arena *memory, const char *name)
{
    return path_join(memory, path_directory(memory, place_of_components(memory)), name);
}

/* Fails unless ld.so can load the auditor. `use` is what it is needed for. */
static mcaload_status check_auditor(const char *library, const char *use, mcaload_error *error)
{
    if (access(library, R_OK) != 0)
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "cannot read %s, which %s needs: %s; install mcaload again", library, use,
                    strerror(errno));
    if (strpbrk(library, ":$") || strlen(library) > LONGEST_AUDITOR)
        return FAIL(error, MCALOAD_ERR_SYSTEM,
                    "ld.so cannot take %s in LD_AUDIT; install mcaload under a shorter path, with "
                    "no ':' or '$'",
                    library);
    return MCALOAD_OK;
}

mcaload_status auditors_add_pins(const char *pins_path, text *auditors, string_vec *settings,
                                 mcaload_error *error)
{
    arena *memory = auditors->memory;
    const char *library = auditors_path(memory, PIN_LIBRARY);
    const mcaload_status status = check_auditor(library, "--pins", error);
    if (status)
        return status;
    const bool is_there = strstr(text_string(auditors), PIN_LIBRARY);
    const char *inherited = is_there ? getenv(PIN_VARIABLE) : NULL;
    if (!is_there)
        text_add(auditors, "%s%s", text_ends(text_string(auditors), "=") ? "" : ":", library);
    const char *path = file_real_path(memory, pins_path);
    if (strchr(path, ':'))
        return FAIL(error, MCALOAD_ERR_USAGE,
                    "%s cannot be given to " PIN_VARIABLE
                    ", which is a list with colons; move it to a path with none",
                    path);
    VEC_PUSH(memory, settings,
             text_format(memory, PIN_VARIABLE "=%s%s%s", path, inherited && *inherited ? ":" : "",
                         inherited ? inherited : ""));
    return memory->failed ? FAIL_MEMORY(error) : MCALOAD_OK;
}

/* ld.so refuses to start if this tunable leaves no namespace for one of the auditors. */
static bool has_room_for(arena *memory, const char *auditors, const log_sink *log)
{
    static const char name[] = "glibc.rtld.nns=";
    const char *tunables = getenv("GLIBC_TUNABLES");
    const string_vec items = text_split(memory, tunables ? tunables : "", ":");
    unsigned long reserved = 0;
    VEC_EACH(item, &items)
        if (text_starts(*item, name))
            reserved = strtoul(*item + strlen(name), NULL, 0);
    if (reserved > LAYOUT_MOST_SPACES ||
        reserved + text_split(memory, auditors, ":").count <= LAYOUT_MOST_SPACES)
        return true;
    log_line(log, MCALOAD_LOG_WARNING,
             "%s%lu in GLIBC_TUNABLES leaves no namespace for mcaload, so the job is left alone; "
             "lower it to 14",
             name, reserved);
    return false;
}

mcaload_status auditors_add(arena *memory, const char *address, const char *pins_path,
                            const log_sink *log, string_vec *settings, mcaload_error *error)
{
    const char *recorder = auditors_path(memory, WATCH_LIBRARY), *given = getenv("LD_AUDIT");
    mcaload_status status = address ? check_auditor(recorder, "--run", error) : MCALOAD_OK;
    if (status || (!address && !pins_path))
        return status;
    string_vec paths = {0};
    if (address) {
        VEC_PUSH(memory, settings, text_format(memory, WATCH_VARIABLE "=%s", address));
        VEC_PUSH(memory, &paths, recorder);
    }
    const string_vec inherited = words_split(memory, given ? given : "", ":");
    VEC_EACH(path, &inherited)
        if (!text_equal(path_name(*path), WATCH_LIBRARY))
            VEC_PUSH(memory, &paths, *path);
    text auditors = {.memory = memory};
    text_add(&auditors, "LD_AUDIT=%s", words_join(memory, &paths, ":"));
    status = pins_path ? auditors_add_pins(pins_path, &auditors, settings, error) : MCALOAD_OK;
    if (!status && has_room_for(memory, text_string(&auditors), log))
        VEC_PUSH(memory, settings, text_string(&auditors));
    return memory->failed ? FAIL_MEMORY(error) : status;
}
