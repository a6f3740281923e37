#include "job/trace/identity.h"

#include "elf/notes.h"

static bool same_bytes(elf_span a, elf_span b)
{
    return a.size == b.size && (!a.size || memcmp(a.bytes, b.bytes, a.size) == 0);
}

static uint64_t time_of(const ldso_file *file)
{
    return (uint64_t)file->source.modified.tv_sec * 1000000000 +
           (uint64_t)file->source.modified.tv_nsec;
}

/* Compares a file with what was loaded. patchelf keeps the build id, so segments must agree too. */
static identity_doubt compare(const trace *traced, const trace_identity *loaded,
                              const ldso_file *file)
{
    if (file->defect.open_error == MOUNTS_OUT_OF_REACH && traced->mounts)
        return IDENTITY_OUT_OF_REACH;
    if (file->defect.kind)
        return file->defect.kind == ELF_MISSING ? IDENTITY_GONE : IDENTITY_UNREADABLE;
    const elf_image *image = &file->elf.image;
    const elf_span segments = {(const unsigned char *)image->segments,
                               image->segment_count * sizeof *image->segments};
    if (loaded->segments.size && !same_bytes(loaded->segments, segments))
        return IDENTITY_REPLACED;
    if (loaded->build_id.size) {
        elf_span id = elf_build_id(image);
        id.size = !traced->remote && id.size > WATCH_MOST_BUILD_ID ? WATCH_MOST_BUILD_ID : id.size;
        return same_bytes(loaded->build_id, id) ? IDENTITY_SAME : IDENTITY_REPLACED;
    }
    if (loaded->size)
        return loaded->size == file->source.size && loaded->time == time_of(file)
                   ? IDENTITY_SAME
                   : IDENTITY_REPLACED;
    if (loaded->deleted)
        return IDENTITY_REPLACED;
    /* A running process's file is the one at its path unless the kernel says otherwise. */
    return traced->time && (!loaded->segments.size || time_of(file) > traced->time)
               ? IDENTITY_UNPROVEN
               : IDENTITY_SAME;
}

static bool is_in_memory(const char *path)
{
    return text_starts(path, "/memfd:") || (text_starts(path, "/proc/") && strstr(path, "/fd/")) ||
           text_starts(path, "/dev/fd/");
}

identity_result identity_find(ldso_world *world, const trace *traced, const trace_object *object)
{
    identity_result result = {.doubt = IDENTITY_IN_MEMORY};
    if (!is_in_memory(object->path)) {
        result.found = result.file = ldso_file_open(world, ldso_path(world, object->path));
        result.doubt = compare(traced, &object->identity, result.file);
    }
    /* A copy of another machine's files may lack the links that led there, or the file itself. */
    if (result.doubt == IDENTITY_GONE && !text_equal(object->name, object->path)) {
        ldso_file *named = ldso_file_open(world, ldso_path(world, object->name));
        const identity_result by_name = {named, compare(traced, &object->identity, named), false,
                                         named};
        if (!identity_is_blank(&by_name))
            return by_name;
    }
    if (identity_is_blank(&result) && result.doubt != IDENTITY_IN_MEMORY && object->mapped) {
        result.file = ldso_file_open(world, object->mapped);
        result.held = !result.file->defect.kind;
    }
    if (!identity_is_blank(&result))
        return result;
    result.file = ldso_file_blank(world, object->name);
    if (!result.file->defect.kind) {
        result.file->elf.program = false;
        result.file->elf.soname = path_name(object->name);
    }
    return result;
}
