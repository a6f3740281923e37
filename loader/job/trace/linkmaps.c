#include "job/trace/linkmaps.h"

#include "base/hash.h"
#include "elf/bounds.h"
#include "elf/notes.h"

#define DELETED " (deleted)"

enum {
    WORD = sizeof(uint64_t),
    MOST_LOADER_DATA = 1 << 17,
    MOST_NOTE_BYTES = 1 << 12,
    ACTIVITY_WORDS = 20 /* from ld.so's lock to past its count of loads */
};

typedef struct map_reader {
    arena *memory;
    trace *trace;
    remote *remote;
    elf_mapping loader_data; /* its path is NULL if it was not found */
    uint32_t initialised;    /* that flag of a link map; 0 if it is not known */
    uint64_t heads[LAYOUT_MOST_SPACES];
    uint64_t body_offset, scopes_offset; /* in a link map */
    map objects;                         /* by the address of the link map */
} map_reader;

static uint64_t word_at(const map_reader *lists, uint64_t address)
{
    uint64_t word = 0;
    return remote_read(lists->remote, address, &word, sizeof word) ? word : 0;
}

/* A core has no list of files if that would have been too long, but it has ld.so's headers. */
static elf_mapping find_loader_segment(remote *inspected, uint64_t base)
{
    elf_mapping found = {0};
    Elf64_Ehdr header = {0};
    Elf64_Phdr segment;
    remote_read(inspected, base, &header, sizeof header);
    for (size_t i = 0;
         i < header.e_phnum && remote_read(inspected, base + header.e_phoff + i * sizeof segment,
                                           &segment, sizeof segment);
         i++)
        if (segment.p_type == PT_LOAD)
            found = (elf_mapping){{(base + segment.p_vaddr) / WORD * WORD,
                                   base + segment.p_vaddr + segment.p_memsz, 0},
                                  "ld.so"};
    return found;
}

/* Returns the last mapping of ld.so, which is the program itself if it was run as a command. */
static elf_mapping find_loader_data(remote *inspected)
{
    const uint64_t base = remote_vector_value(inspected, AT_BASE);
    if (!inspected->mappings.count)
        return find_loader_segment(inspected, base);
    const elf_mapping *last =
        remote_mapping_at(inspected, base ? base : remote_vector_value(inspected, AT_PHDR));
    const elf_mapping *end = last ? inspected->mappings.items + inspected->mappings.count : NULL;
    /* Other files may be mapped in the gaps between its segments. */
    for (const elf_mapping *next = last; next && ++next < end;) {
        if (!text_equal(next->path, last->path))
            continue;
        if (!next->range.offset)
            break;
        last = next;
    }
    return last ? *last : (elf_mapping){0};
}

/* Returns the file of a link map; its path is NULL for the vDSO. With no list of files, the name by
 * which it was opened must do. */
static elf_mapping mapping_of(const map_reader *lists, const layout_head *head)
{
    const elf_mapping *listed = remote_mapping_at(lists->remote, head->dynamic);
    if (lists->remote->mappings.count)
        return listed ? *listed : (elf_mapping){0};
    const bool is_program = !head->previous && !head->space;
    const char *name = remote_string(
        lists->remote, is_program ? remote_vector_value(lists->remote, AT_EXECFN) : head->name);
    return (elf_mapping){.path = name && (is_program || strchr(name, '/'))
                                     ? trace_absolute(lists->memory, lists->trace->directory, name)
                                     : NULL};
}

/* r_debug lists namespaces only from glibc 2.35, but ld.so's data points to the head of each. */
static void find_heads(map_reader *lists)
{
    const elf_region *data = &lists->loader_data.range;
    for (uint64_t at = 0; at < data->end - data->start && at < MOST_LOADER_DATA; at += WORD) {
        const uint64_t address = word_at(lists, data->start + at);
        layout_head head;
        if (address && address % WORD == 0 &&
            remote_read(lists->remote, address, &head, sizeof head) && head.real == address &&
            !head.previous && head.space < LAYOUT_MOST_SPACES && !lists->heads[head.space] &&
            (!head.space || mapping_of(lists, &head).path))
            lists->heads[head.space] = address;
    }
}

/* Finds the private members of a link map, whose offsets vary with glibc. The global scope starts
 * with the program, and is the first scope that the program searches. */
static bool find_layout(map_reader *lists)
{
    const uint64_t program = lists->heads[0], end = (uint64_t)LAYOUT_MOST_WORDS * WORD;
    uint64_t global = sizeof(layout_head) + offsetof(layout_body, closure);
    while (global < end && word_at(lists, word_at(lists, program + global)) != program)
        global += WORD;
    lists->body_offset = global - offsetof(layout_body, closure);
    for (lists->scopes_offset = global; lists->scopes_offset < end; lists->scopes_offset += WORD)
        if (word_at(lists, program + lists->scopes_offset) == program + global)
            return true;
    return false;
}

static bool is_loader(const map_reader *lists, const layout_head *head)
{
    const uint64_t base = remote_vector_value(lists->remote, AT_BASE);
    return base ? head->base == base
                : !head->space && text_equal(mapping_of(lists, head).path, lists->loader_data.path);
}

static layout_body body_at(const map_reader *lists, uint64_t address)
{
    layout_body body = {0};
    remote_read(lists->remote, address + lists->body_offset, &body, sizeof body);
    return body;
}

static void find_flag(map_reader *lists)
{
    layout_head head = {.next = lists->heads[0]};
    for (size_t count = 0; head.next && count < TRACE_MOST_OBJECTS; count++) {
        if (!remote_read(lists->remote, head.next, &head, sizeof head))
            return;
        if (is_loader(lists, &head)) {
            const layout_body body = body_at(lists, head.real);
            lists->initialised = layout_initialised_flag(layout_relocated_flag(&body));
            return;
        }
    }
}

static elf_span read_span(const map_reader *lists, uint64_t address, size_t size)
{
    unsigned char *bytes = ARENA_ARRAY(lists->memory, unsigned char, size);
    return bytes && remote_read(lists->remote, address, bytes, size) ? (elf_span){bytes, size}
                                                                     : (elf_span){0};
}

/* Notes whether ld.so is in a call, or is still starting the program. */
static void read_activity(const map_reader *lists)
{
    const elf_region *range = &lists->loader_data.range;
    const uint64_t size = range->end - range->start;
    const elf_span data =
        read_span(lists, range->start, size < MOST_LOADER_DATA ? size : MOST_LOADER_DATA);
    const uint64_t *words = (const uint64_t *)data.bytes, count = data.size / WORD;
    const layout_lock *lock =
        layout_find_lock(words, count > ACTIVITY_WORDS ? count - ACTIVITY_WORDS : 0);
    if (!lock || !lists->initialised)
        return;
    lists->trace->lock_depth = lock->depth;
    /* The first member only tells whether others wait. */
    if (lock->depth || !(body_at(lists, lists->heads[0]).state & lists->initialised))
        lists->trace->activity = 1 | hash_bytes((const unsigned char *)lock + sizeof lock->futex,
                                                ACTIVITY_WORDS * sizeof *words);
}

static elf_span read_build_id(const map_reader *lists, uint64_t base, const Elf64_Phdr *note)
{
    const elf_span bytes = read_span(lists, base + note->p_vaddr, note->p_filesz);
    const elf_source source = elf_source_of(bytes.bytes, bytes.size);
    const Elf64_Phdr segments[] = {
        {.p_type = PT_LOAD, .p_filesz = bytes.size},
        {.p_type = PT_NOTE, .p_filesz = bytes.size, .p_align = note->p_align}};
    return elf_build_id(
        &(elf_image){.segments = segments, .segment_count = COUNT_OF(segments), .source = &source});
}

static void read_identity(const map_reader *lists, const layout_body *body, trace_object *object)
{
    trace_identity *identity = &object->identity;
    if (body->segment_count <= ELF_MOST_SEGMENTS)
        identity->segments =
            read_span(lists, body->segments, body->segment_count * sizeof(Elf64_Phdr));
    const Elf64_Phdr *segments = (const Elf64_Phdr *)identity->segments.bytes;
    uint64_t budget = MOST_NOTE_BYTES;
    for (size_t i = 0; i < identity->segments.size / sizeof *segments; i++) {
        if (segments[i].p_type != PT_NOTE || segments[i].p_filesz > budget ||
            identity->build_id.size)
            continue;
        budget -= segments[i].p_filesz;
        identity->build_id = read_build_id(lists, object->base, &segments[i]);
    }
}

static void name_object(const map_reader *lists, const layout_head *head,
                        const elf_mapping *mapping, trace_object *object)
{
    const char *name = remote_string(lists->remote, head->name);
    object->identity.deleted = text_ends(mapping->path, DELETED);
    object->path = object->identity.deleted ? text_slice(lists->memory, mapping->path,
                                                         strlen(mapping->path) - strlen(DELETED))
                                            : mapping->path;
    object->name = name && *name == '/' ? name : object->path;
    if (!lists->remote->ranges.count)
        object->mapped = text_format(lists->memory, "/proc/%ld/map_files/%llx-%llx",
                                     lists->trace->pid, (unsigned long long)mapping->range.start,
                                     (unsigned long long)mapping->range.end);
}

static bool is_deepbound(const map_reader *lists, uint64_t address, uint32_t space)
{
    const uint64_t global =
        lists->heads[space] + lists->body_offset + offsetof(layout_body, closure);
    uint64_t scope = address + lists->scopes_offset;
    if (word_at(lists, scope) == address + lists->body_offset + offsetof(layout_body, symbolic))
        scope += WORD;
    return word_at(lists, scope) != global && word_at(lists, scope + WORD) == global;
}

/* Adds the object to `*load`, the previous object's dlopen, or starts another load. */
static bool read_object(map_reader *lists, uint64_t address, const layout_head *head,
                        trace_step **load)
{
    const elf_mapping mapping = mapping_of(lists, head);
    layout_body body;
    if (head->real != address || !mapping.path) /* ld.so's stand-in, or the vDSO */
        return true;
    if (!remote_read(lists->remote, address + lists->body_offset, &body, sizeof body))
        return false;
    trace_object *object = trace_add_object(lists->memory, lists->trace);
    if (!object)
        return false;
    object->base = head->base;
    object->loader = map_get(&lists->objects, &body.loader, sizeof body.loader);
    object->is_loader = is_loader(lists, head);
    object->awaits_constructors =
        lists->initialised && !(body.state & lists->initialised) && !object->is_loader;
    object->is_closing = head->previous && !body.loader && !body.open_count && !object->is_loader;
    if (lists->trace->activity)
        lists->trace->activity +=
            2 * hash_bytes((uint64_t[]){address, body.state}, 2 * sizeof address);
    name_object(lists, head, &mapping, object);
    read_identity(lists, &body, object);
    if (!*load || (!object->loader && !object->is_loader)) {
        if (!(*load =
                  trace_add_step(lists->memory, lists->trace, TRACE_LOAD, (uint32_t)head->space)))
            return false;
        (*load)->deepbind = is_deepbound(lists, address, (*load)->space);
    }
    return VEC_PUSH(lists->memory, &(*load)->objects, object) &&
           map_put(lists->memory, &lists->objects, &address, sizeof address, object);
}

static trace_objects read_global_scope(const map_reader *lists, uint32_t space)
{
    trace_objects members = {0};
    const layout_body body = body_at(lists, lists->heads[space]);
    for (uint64_t i = 0; i < body.closure.count && i < TRACE_MOST_OBJECTS; i++) {
        const uint64_t address = word_at(lists, body.closure.members + i * WORD);
        trace_object *member = map_get(&lists->objects, &address, sizeof address);
        if (member)
            VEC_PUSH(lists->memory, &members, member);
    }
    return members;
}

/* Adds the steps by which the global scope grew. ld.so does not keep when a member joined, so that
 * is taken to be as soon as it, and all members before it, had been loaded. */
static void add_global_steps(const map_reader *lists, uint32_t space, size_t first_step)
{
    trace *traced = lists->trace;
    const trace_objects members = read_global_scope(lists, space);
    const size_t count = traced->steps.count - first_step;
    trace_step **loads = ARENA_ARRAY(lists->memory, trace_step *, count);
    if (!loads || !count)
        return;
    memcpy(loads, traced->steps.items + first_step, count * sizeof *loads);
    traced->steps.count = first_step;
    for (size_t i = 0, joined = 0; i < count && VEC_PUSH(lists->memory, &traced->steps, loads[i]);
         i++) {
        const size_t before = joined;
        const size_t newest = loads[i]->objects.items[loads[i]->objects.count - 1]->number;
        while (joined < members.count && members.items[joined]->number <= newest)
            joined++;
        trace_step *step =
            joined > before ? trace_add_step(lists->memory, traced, TRACE_GLOBAL, space) : NULL;
        if (!step)
            continue;
        step->objects = (trace_objects){members.items + before, joined - before, joined - before};
        step->extends = before > 0;
    }
}

/* Each map must point back to the one before it, so a list that loops is caught as it does. */
static bool read_space(map_reader *lists, uint32_t space)
{
    const size_t first_step = lists->trace->steps.count;
    trace_step *load = NULL;
    layout_head head;
    size_t count = 0;
    for (uint64_t address = lists->heads[space], previous = 0; address;
         previous = address, address = head.next)
        if (++count > TRACE_MOST_OBJECTS ||
            !remote_read(lists->remote, address, &head, sizeof head) || head.previous != previous ||
            head.space != space || !read_object(lists, address, &head, &load))
            return false;
    add_global_steps(lists, space, first_step);
    return true;
}

linkmaps_result linkmaps_read(arena *memory, trace *traced, bool only_if_busy)
{
    map_reader lists = {.memory = memory,
                        .trace = traced,
                        .remote = traced->remote,
                        .loader_data = find_loader_data(traced->remote)};
    if (lists.loader_data.path)
        find_heads(&lists);
    const bool has_loader = remote_vector_value(lists.remote, AT_BASE) || !lists.loader_data.path ||
                            text_starts(path_name(lists.loader_data.path), "ld");
    if (!has_loader)
        return LINKMAPS_STATIC;
    if (!lists.heads[0] || !find_layout(&lists))
        return LINKMAPS_ABSENT;
    find_flag(&lists);
    read_activity(&lists);
    if (only_if_busy && !traced->activity)
        return LINKMAPS_READ;
    for (uint32_t space = 0; space < LAYOUT_MOST_SPACES; space++) {
        if (!read_space(&lists, space))
            return LINKMAPS_BROKEN;
        if (!traced->objects.count)
            return LINKMAPS_ABSENT;
    }
    traced->program = traced->objects.items[0]->name;
    return LINKMAPS_READ;
}
