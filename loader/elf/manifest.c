#include "elf/manifest.h"

#include "base/fork_gate.h"
#include "elf/bounds.h"
#include "elf/image.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

/* The format is permanent. Readers skip types that they do not know, fixed fields past their own
 * and strings past their own. */
typedef enum note_type {
    NOTE_COMPONENT = 1,
    NOTE_PARAM = 2,
    NOTE_PER_RANK = 3,
    NOTE_ISOLATION = 4
} note_type;

enum {
    MOST_STRINGS = 6,
    FIXED_SIZE = 12
};
static const size_t strings_of_type[] = {
    [NOTE_COMPONENT] = 4, [NOTE_PARAM] = 6, [NOTE_PER_RANK] = 3, [NOTE_ISOLATION] = 2};
static const char owner[] = "mcaload";

typedef struct note {
    note_type type;
    int32_t first, second;
    const char *strings[MOST_STRINGS]; /* the framework and the component, then the type's own */
} note;

typedef VEC(note) note_vec;

static bool parse_body(arena *memory, note_type type, elf_span body, note_vec *notes)
{
    int32_t fixed[3];
    if (body.size < FIXED_SIZE)
        return false;
    memcpy(fixed, body.bytes, FIXED_SIZE);
    if (fixed[0] < FIXED_SIZE)
        return false;
    note parsed = {.type = type, .first = fixed[1], .second = fixed[2]};
    uint64_t at = (uint64_t)fixed[0];
    char *copy = arena_alloc_unset(memory, body.size);
    if (!copy)
        return false;
    memcpy(copy, body.bytes, body.size);
    for (size_t i = 0; i < strings_of_type[type]; i++) {
        const char *end = at < body.size ? memchr(copy + at, 0, body.size - at) : NULL;
        if (!end)
            return false;
        parsed.strings[i] = copy + at;
        at = (uint64_t)(end - copy) + 1;
    }
    return VEC_PUSH(memory, notes, parsed);
}

static uint64_t padded(uint64_t size, uint64_t grain)
{
    return (size + grain - 1) / grain * grain;
}

/* Damage among other owners' notes ends the segment and is no fault of a manifest. */
static bool parse_segment(arena *memory, elf_span segment, uint64_t grain, note_vec *notes)
{
    Elf64_Nhdr header;
    for (uint64_t at = 0; elf_range_fits(at, sizeof header, segment.size);) {
        memcpy(&header, segment.bytes + at, sizeof header);
        /* A compiler may align a large note further, and fill the gap with zeroes. */
        if (header.n_namesz == 0 && (header.n_descsz == 0 || header.n_descsz == sizeof owner)) {
            at += sizeof header.n_namesz;
            continue;
        }
        const uint64_t name_at = at + sizeof header;
        const bool ours = header.n_namesz == sizeof owner &&
                          elf_range_fits(name_at, sizeof owner, segment.size) &&
                          memcmp(segment.bytes + name_at, owner, sizeof owner) == 0;
        const uint64_t body_at = padded(name_at + header.n_namesz, ours ? 4 : grain);
        if (!elf_range_fits(body_at, header.n_descsz, segment.size))
            return !ours;
        if (ours && header.n_type >= NOTE_COMPONENT && header.n_type <= NOTE_ISOLATION &&
            !parse_body(memory, (note_type)header.n_type,
                        (elf_span){segment.bytes + body_at, header.n_descsz}, notes))
            return false;
        at = padded(body_at + header.n_descsz, ours ? 4 : grain);
    }
    return true;
}

static bool parse_image(arena *memory, const elf_image *image, note_vec *notes)
{
    uint64_t total = 0;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_NOTE || segment->p_filesz > ELF_MOST_NOTE_BYTES - total)
            continue;
        total += segment->p_filesz;
        const unsigned char *bytes =
            image->loaded
                ? elf_image_span(image, segment->p_vaddr, 1).bytes
                : elf_source_read(memory, image->source, segment->p_offset, segment->p_filesz);
        if (!bytes && !image->loaded)
            return false;
        if (bytes && !parse_segment(memory, (elf_span){bytes, segment->p_filesz},
                                    segment->p_align == 8 ? 8 : 4, notes))
            return false;
    }
    return true;
}

static manifest_result failed(arena *memory, manifest_state state, const char *cause,
                              const char *cure)
{
    return (manifest_result){.state = state,
                             .defect = text_format(memory, "%s; %s", cause, cure),
                             .cause = text_copy(memory, cause),
                             .cure = text_copy(memory, cure)};
}

static bool is_about(const note *one, const manifest *component, note_type type)
{
    return one->type == type && text_equal(one->strings[0], component->framework) &&
           text_equal(one->strings[1], component->name);
}

static int compare_params(const void *a, const void *b)
{
    return strcmp(((const mcaload_param *)a)->name, ((const mcaload_param *)b)->name);
}

/* A parameter of a type from a later release is read as a string. */
static manifest_result with_params(arena *memory, const note_vec *notes, manifest *found)
{
    size_t most = 0;
    VEC_EACH(one, notes)
        most += one->type == NOTE_PARAM;
    if (most && (found->params.items = ARENA_ARRAY(memory, mcaload_param, most)))
        found->params.capacity = most;
    VEC_EACH(one, notes) {
        if (!is_about(one, found, NOTE_PARAM))
            continue;
        const bool known = one->first >= MCALOAD_TYPE_INT && one->first <= MCALOAD_TYPE_ENUM;
        const mcaload_param param = {
            .name = one->strings[2],
            .default_value = one->strings[3],
            .choices = one->first == MCALOAD_TYPE_ENUM ? one->strings[4] : NULL,
            .help = one->strings[5],
            .type = known ? (mcaload_param_type)one->first : MCALOAD_TYPE_STRING,
        };
        VEC_PUSH(memory, &found->params, param);
    }
    VEC_SORT(&found->params, compare_params);
    for (size_t i = 1; i < found->params.count; i++)
        if (compare_params(&found->params.items[i - 1], &found->params.items[i]) == 0)
            return failed(
                memory, MANIFEST_BAD,
                text_format(memory, "declares the parameter %s twice", found->params.items[i].name),
                "keep one declaration");
    VEC_EACH(one, notes) {
        if (!is_about(one, found, NOTE_PER_RANK))
            continue;
        const mcaload_param key = {.name = one->strings[2]};
        mcaload_param *param = found->params.count
                                   ? bsearch(&key, found->params.items, found->params.count,
                                             sizeof key, compare_params)
                                   : NULL;
        if (!param)
            return failed(
                memory, MANIFEST_BAD,
                text_format(memory, "has MCALOAD_PER_RANK for %s but no such parameter", key.name),
                "declare it");
        param->per_rank = true;
    }
    return (manifest_result){.found = *found};
}

/* An isolation from a later release is read as auto. */
static manifest_result with_isolation(arena *memory, const note_vec *notes, manifest *found)
{
    static const char *const wishes[] = {[MCALOAD_WISH_auto_] = "auto",
                                         [MCALOAD_WISH_local_] = "local",
                                         [MCALOAD_WISH_namespace_] = "namespace"};
    VEC_EACH(one, notes) {
        if (!is_about(one, found, NOTE_ISOLATION))
            continue;
        if (found->isolation)
            return failed(memory, MANIFEST_BAD, "asks for an isolation twice",
                          "keep one MCALOAD_ISOLATE()");
        found->isolation = wishes[(size_t)one->first < COUNT_OF(wishes) ? one->first : 0];
    }
    return with_params(memory, notes, found);
}

static manifest_result assemble(arena *memory, const note_vec *notes, manifest found, bool in_file)
{
    const note *other = NULL;
    size_t copies = 0;
    VEC_EACH(one, notes) {
        if (!found.name && one->type == NOTE_COMPONENT)
            found = (manifest){.framework = one->strings[0], .name = one->strings[1]};
        if (!is_about(one, &found, NOTE_COMPONENT)) {
            other = one->type == NOTE_COMPONENT ? one : other;
            continue;
        }
        copies++;
        found.release = one->strings[2];
        found.summary = one->strings[3];
        found.interface_version = one->first;
        found.priority = one->second;
    }
    /* Built-ins share their notes, so there the others' are no sign of a mistake. */
    if (!copies && other && in_file)
        return failed(
            memory, MANIFEST_BAD,
            text_format(memory, "has the manifest of %s/%s", other->strings[0], other->strings[1]),
            text_format(memory, "name the file mca_%s_%s.so", other->strings[0],
                        other->strings[1]));
    if (!copies)
        return failed(memory, notes->count && in_file ? MANIFEST_BAD : MANIFEST_ABSENT,
                      "has no mcaload manifest", "add MCALOAD_MANIFEST() to one of its sources");
    if (copies > 1)
        return failed(memory, MANIFEST_BAD, "has several manifests",
                      "put MCALOAD_MANIFEST() in one source");
    return with_isolation(memory, notes, &found);
}

manifest_result manifest_read_image(arena *memory, const elf_image *image, const char *framework,
                                    const char *name)
{
    note few[16];
    note_vec notes = {few, 0, COUNT_OF(few)};
    if (!parse_image(memory, image, &notes))
        return failed(memory, MANIFEST_BAD, "has a damaged manifest",
                      "copy, install or build it again");
    const manifest wanted = {.framework = framework ? text_copy(memory, framework) : NULL,
                             .name = name ? text_copy(memory, name) : NULL};
    return assemble(memory, &notes, wanted, !image->loaded);
}

static bool holds_its_notes(const elf_image *image)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type == PT_NOTE &&
            !elf_range_fits(segment->p_offset, segment->p_filesz, image->source->held))
            return false;
    }
    return true;
}

/* Linkers put notes right after the headers, so the first page usually holds them, and the call
 * that is left asks whether the file is whole. Otherwise it reads the notes, and a truncated file
 * is found by the check before loading. */
manifest_result manifest_read_at(arena *memory, int directory, const char *path,
                                 const char *framework, const char *name)
{
    unsigned char head[4096];
    arena scratch = {0};
    elf_source source;
    elf_image image;
    elf_defect defect = {0};
    manifest_result result = {0};
    if (elf_source_peek(&scratch, directory, path, head, sizeof head, &source, &defect) &&
        elf_image_read(&scratch, &source, elf_arch_native(), &image, &defect) &&
        (!holds_its_notes(&image) || (elf_source_seek_size(&scratch, &source, &defect) &&
                                      elf_image_check_segments(&scratch, &image, &defect))))
        result = manifest_read_image(memory, &image, framework, name);
    elf_source_close(&source);
    if (defect.kind != ELF_SOUND)
        result = failed(memory, MANIFEST_UNREADABLE, defect.cause, defect.cure);
    memory->failed |= scratch.failed;
    arena_free(&scratch);
    return result;
}

manifest_result manifest_read_file(arena *memory, const char *path, const char *framework,
                                   const char *name)
{
    return manifest_read_at(memory, AT_FDCWD, path, framework, name);
}

typedef struct holder_search {
    uintptr_t address;
    elf_image image;
} holder_search;

static int find_holder(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    holder_search *search = data;
    search->image = elf_image_loaded(info);
    return elf_image_holds(&search->image, search->address);
}

manifest_result manifest_read_loaded(arena *memory, const void *address, const char *framework,
                                     const char *name)
{
    holder_search search = {.address = (uintptr_t)address};
    if (!gated_iterate_phdr(find_holder, &search))
        return failed(memory, MANIFEST_ABSENT, "is in no loaded object",
                      "define it with MCALOAD_ENTRY()");
    return manifest_read_image(memory, &search.image, framework, name);
}
