#include "ldso/container.h"

#define SEPARATORS ",:"

static bool is_escape(const char *at)
{
    return at[0] == '\\' && at[1] && strchr(SEPARATORS "\\", at[1]);
}

/* Returns the text up to the next separator that has no backslash, and moves `*at` there. */
static const char *take_field(arena *memory, const char **at)
{
    text field = {.memory = memory};
    for (; **at && !strchr(SEPARATORS, **at); ++*at) {
        *at += is_escape(*at);
        text_append(&field, *at, 1);
    }
    return text_string(&field);
}

static void add_field(text *spelt, const char *field)
{
    for (const char *at = field; *at; at++)
        text_add(spelt, "%s%c", strchr(SEPARATORS "\\", *at) ? "\\" : "", *at);
}

const char *container_spell_bind(arena *memory, mount_bind bind)
{
    text spelt = {.memory = memory};
    add_field(&spelt, bind.source);
    text_add(&spelt, ":");
    add_field(&spelt, bind.target);
    return text_string(&spelt);
}

/* Mounts `source` over what the machine has so far. Returns NULL, or what is wrong. */
static const char *mount_on(arena *memory, machine *on, const char *source, const char *target)
{
    struct stat given, covered;
    mount_place place;
    if (stat(source, &given) != 0)
        return text_format(memory, "%s: %s; give a file or directory of this machine", source,
                           file_error_text(memory, errno));
    const char *real = file_real_path(memory, source);
    target = *target ? target : *source == '/' ? source : real;
    if (*target != '/')
        return text_format(memory, "the target %s is not an absolute path; write SOURCE:TARGET",
                           target);
    if (!mounts_resolve(on->real_root, &on->binds, target, true, &place))
        return text_format(memory, "nothing can be mounted at %s: %s; give another target", target,
                           file_error_text(memory, errno));
    if (text_equal(place.inner, "/"))
        return "the target is the root; give the image with --sysroot";
    if (machine_stat(on, machine_path(memory, on, place.inner), &covered) &&
        S_ISDIR(given.st_mode) != S_ISDIR(covered.st_mode))
        return text_format(memory, "%s is a directory and %s is not; bind like over like",
                           S_ISDIR(given.st_mode) ? source : target,
                           S_ISDIR(given.st_mode) ? target : source);
    mounts_add(memory, &on->binds, (mount_bind){real, text_copy(memory, place.inner)});
    return NULL;
}

/* Returns NULL, or what is wrong. */
static const char *mount_list(arena *memory, machine *on, const char *list)
{
    for (const char *at = list;; at++) {
        const char *fields[] = {take_field(memory, &at), "", "ro"};
        for (size_t i = 1; i < COUNT_OF(fields) && *at == ':'; i++) {
            at++;
            fields[i] = take_field(memory, &at);
        }
        if (!*fields[0] || *at == ':' ||
            !(text_equal(fields[2], "ro") || text_equal(fields[2], "rw")))
            return "write SOURCE, SOURCE:TARGET or SOURCE:TARGET:ro, with commas between several";
        const char *wrong = mount_on(memory, on, fields[0], fields[1]);
        if (wrong || !*at)
            return wrong;
    }
}

mcaload_status container_make(arena *memory, const container_request *request, machine *result,
                              mcaload_error *error)
{
    const mcaload_status status = machine_at(
        memory, request->root || !request->binds.count ? request->root : "/", result, error);
    if (status)
        return status;
    VEC_EACH(list, &request->binds) {
        const char *wrong = mount_list(memory, result, *list);
        if (wrong && !memory->failed)
            return FAIL(error, MCALOAD_ERR_USAGE, "--bind %s: %s", *list, wrong);
    }
    VEC_EACH(given, &request->variables) {
        const size_t length = strcspn(*given, "=");
        if (!length || !(*given)[length])
            return FAIL(error, MCALOAD_ERR_USAGE, "--env takes NAME=VALUE, not \"%s\"", *given);
        VEC_KEEP(earlier, &result->variables, strncmp(*earlier, *given, length + 1) != 0);
        VEC_PUSH(memory, &result->variables, *given);
    }
    return memory->failed ? FAIL_MEMORY(error) : MCALOAD_OK;
}
