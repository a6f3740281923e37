#include "elf/manifest.h"

#include "base/fork_gate.h"
#include "elf/bounds.h"
#include "elf/notes.h"

#include <fcntl.h>

/* The format is permanent. Readers skip types that they do not know, fixed fields past their own
 * and strings past their own. */
typedef enum note_type {
    NOTE_COMPONENT = 1,
    NOTE_PARAM = 2,
    NOTE_PER_RANK = 3,
    NOTE_ISOLATION = 4,
    NOTE_FRAMEWORK = 10 /* the types between are each a clause_kind */
} note_type;

enum {
    MOST_STRINGS = 6,
    FIXED_SIZE = 12
};
static const size_t strings_of_type[] = {
    [NOTE_COMPONENT] = 4,  [NOTE_PARAM] = 6,    [NOTE_PER_RANK] = 3,     [NOTE_ISOLATION] = 2,
    [CLAUSE_REQUIRES] = 5, [CLAUSE_RANGE] = 5,  [CLAUSE_DEPRECATED] = 5, [CLAUSE_PATTERN] = 5,
    [CLAUSE_UNSHARED] = 5, [NOTE_FRAMEWORK] = 2};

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
    note parsed = {.type = type, .first = fixed[1], .second = fixed[2]};
    uint64_t at = (uint64_t)fixed[0];
    char *copy = arena_alloc_unset(memory, body.size);
    if (!copy || fixed[0] < FIXED_SIZE)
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
        elf_note_walk walk = {.segment = {bytes, bytes ? segment->p_filesz : 0},
                              .owner = "mcaload",
                              .alignment = segment->p_align,
                              .from_compiler = true};
        while (elf_note_next(&walk))
            if (walk.type >= NOTE_COMPONENT && walk.type <= NOTE_FRAMEWORK &&
                !parse_body(memory, (note_type)walk.type, walk.body, notes))
                return false;
        /* Damage among other owners' notes only ends the segment. */
        if (walk.damaged || (!bytes && !image->loaded))
            return false;
    }
    return true;
}

static manifest_result failure(arena *memory, manifest_state state, const char *cause,
                               const char *cure)
{
    return (manifest_result){
        .state = state, .cause = text_copy(memory, cause), .cure = text_copy(memory, cure)};
}

static bool is_about(const note *item, const manifest *component, note_type type)
{
    return item->type == type && text_equal(item->strings[0], component->framework) &&
           text_equal(item->strings[1], component->name);
}

static int compare_params(const void *a, const void *b)
{
    return strcmp(((const mcaload_param *)a)->name, ((const mcaload_param *)b)->name);
}

/* A parameter of a type from a later release is read as a string. */
static manifest_result with_params(arena *memory, const note_vec *notes, manifest *found)
{
    size_t most = 0;
    VEC_EACH(item, notes)
        most += item->type == NOTE_PARAM;
    VEC_RESERVE(memory, &found->params, most);
    VEC_EACH(item, notes) {
        if (!is_about(item, found, NOTE_PARAM))
            continue;
        const bool is_known = item->first >= MCALOAD_TYPE_INT && item->first <= MCALOAD_TYPE_REAL;
        const mcaload_param param = {
            .name = item->strings[2],
            .default_value = item->strings[3],
            .choices = item->first == MCALOAD_TYPE_ENUM ? item->strings[4] : NULL,
            .help = item->strings[5],
            .type = is_known ? (mcaload_param_type)item->first : MCALOAD_TYPE_STRING,
        };
        VEC_PUSH(memory, &found->params, param);
    }
    VEC_SORT(&found->params, compare_params);
    for (size_t i = 1; i < found->params.count; i++)
        if (compare_params(&found->params.items[i - 1], &found->params.items[i]) == 0)
            return failure(
                memory, MANIFEST_BAD,
                text_format(memory, "declares the parameter %s twice", found->params.items[i].name),
                "keep one declaration");
    VEC_EACH(item, notes) {
        if (!is_about(item, found, NOTE_PER_RANK))
            continue;
        const mcaload_param key = {.name = item->strings[2]};
        mcaload_param *param = VEC_FIND(&found->params, &key, compare_params);
        if (!param)
            return failure(
                memory, MANIFEST_BAD,
                text_format(memory, "has MCALOAD_PER_RANK for %s but no such parameter", key.name),
                "declare it");
        param->per_rank = true;
    }
    return (manifest_result){.found = *found};
}

int clause_compare(const void *left, const void *right)
{
    const clause *a = left, *b = right;
    int order = (int)a->kind - (int)b->kind;
    order = order ? order : strcmp(a->subject, b->subject);
    order = order ? order : strcmp(a->first, b->first);
    return order ? order : strcmp(a->second, b->second);
}

const clause *manifest_clause(const manifest *described, clause_kind kind, const char *subject)
{
    VEC_EACH(each, &described->clauses)
        if (each->kind == kind && text_equal(each->subject, subject))
            return each;
    return NULL;
}

/* Adds the clauses, whose copies count as one. Returns one of another component's, or NULL. */
static const note *add_clauses(arena *memory, const note_vec *notes, manifest *found)
{
    const note *stray = NULL;
    VEC_EACH(item, notes) {
        if (item->type <= NOTE_ISOLATION || item->type >= NOTE_FRAMEWORK)
            continue;
        if (is_about(item, found, item->type))
            VEC_PUSH(memory, &found->clauses,
                     (clause){(clause_kind)item->type, item->strings[2], item->strings[3],
                              item->strings[4]});
        else if (!text_equal(item->strings[1], "base"))
            stray = item;
    }
    VEC_SORT(&found->clauses, clause_compare);
    const clause *last = NULL;
    VEC_KEEP(each, &found->clauses, (!last || clause_compare(last, each)) && (last = each));
    return stray;
}

/* An isolation from a later release is read as auto. */
static manifest_result with_isolation(arena *memory, const note_vec *notes, manifest *found)
{
    static const char *const isolations[] = {[MCALOAD_WISH_auto_] = "auto",
                                             [MCALOAD_WISH_local_] = "local",
                                             [MCALOAD_WISH_namespace_] = "namespace"};
    VEC_EACH(item, notes) {
        if (!is_about(item, found, NOTE_ISOLATION))
            continue;
        if (found->isolation)
            return failure(memory, MANIFEST_BAD, "asks for an isolation twice",
                           "keep one MCALOAD_ISOLATE()");
        found->isolation = isolations[(size_t)item->first < COUNT_OF(isolations) ? item->first : 0];
    }
    return with_params(memory, notes, found);
}

static manifest_result assemble(arena *memory, const note_vec *notes, manifest found, bool in_file)
{
    const note *other = NULL;
    size_t copies = 0;
    bool of_components = false;
    VEC_EACH(item, notes) {
        of_components |= !text_equal(item->strings[1], "base");
        if (is_about(item, &found, NOTE_FRAMEWORK)) {
            copies++;
            found.is_framework = true;
            found.release = found.summary = "";
            found.interface_version = item->first;
            found.oldest_interface_version = item->second;
        }
        if (!found.name && item->type == NOTE_COMPONENT)
            found = (manifest){.framework = item->strings[0], .name = item->strings[1]};
        if (!is_about(item, &found, NOTE_COMPONENT)) {
            other = item->type == NOTE_COMPONENT ? item : other;
            continue;
        }
        copies++;
        found.release = item->strings[2];
        found.summary = item->strings[3];
        found.interface_version = item->first;
        found.priority = item->second;
    }
    /* Built-ins share one object, so another component's notes are a mistake only in a file. */
    if (!copies && other && in_file)
        return failure(
            memory, MANIFEST_BAD,
            text_format(memory, "has the manifest of %s/%s", other->strings[0], other->strings[1]),
            text_format(memory, "name the file mca_%s_%s.so", other->strings[0],
                        other->strings[1]));
    if (!copies)
        return failure(memory, of_components && in_file ? MANIFEST_BAD : MANIFEST_ABSENT,
                       "has no mcaload manifest", "add MCALOAD_MANIFEST() to one of its sources");
    const note *stray = add_clauses(memory, notes, &found);
    if (copies > 1 && found.is_framework)
        return failure(memory, MANIFEST_BAD, "stands in several sources of one file",
                       "put MCALOAD_FRAMEWORK() and the framework's parameters in one source");
    if (stray && !other && in_file)
        return failure(
            memory, MANIFEST_BAD,
            text_format(memory, "has part of the manifest of %s/%s", stray->strings[0],
                        stray->strings[1]),
            text_format(memory, "write (%s, %s, ...) in that macro", found.framework, found.name));
    if (copies > 1)
        return failure(memory, MANIFEST_BAD, "has several manifests",
                       "put MCALOAD_MANIFEST() in one source");
    return with_isolation(memory, notes, &found);
}

manifest_result manifest_read_image(arena *memory, const elf_image *image, const char *framework,
                                    const char *name)
{
    note first_notes[16];
    note_vec notes = {first_notes, 0, COUNT_OF(first_notes)};
    if (!parse_image(memory, image, &notes))
        return failure(memory, MANIFEST_BAD, "has a damaged manifest",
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

/* Linkers put notes right after the headers, so the first 2 KiB usually hold them, and the spare
 * system call checks that the file is not truncated. Otherwise that call reads the notes, and the
 * check before loading finds a truncated file. */
manifest_result manifest_read_at(arena *memory, int directory, const char *path,
                                 const char *framework, const char *name)
{
    unsigned char head[2048];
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
        result = failure(memory, MANIFEST_UNREADABLE, defect.cause, defect.cure);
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
        return failure(memory, MANIFEST_ABSENT, "is in no loaded object",
                       "define it with MCALOAD_ENTRY()");
    return manifest_read_image(memory, &search.image, framework, name);
}
