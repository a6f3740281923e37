#include "watch/object.h"

#include "pin/bytes.h"

static size_t body_word, scopes_word;
static uint32_t relocated_flag;

static uint64_t vector_value(char *const *environment, uint64_t type)
{
    while (*environment)
        environment++;
    const Elf64_auxv_t *vector = (const Elf64_auxv_t *)(environment + 1);
    while (vector->a_type != AT_NULL && vector->a_type != type)
        vector++;
    return vector->a_un.a_val;
}

static size_t find_word(watch_object *object, size_t from, uint64_t wanted)
{
    const uint64_t *words = (const uint64_t *)object;
    while (from < LAYOUT_MOST_WORDS && words[from] != wanted)
        from++;
    return from;
}

const layout_body *object_body(watch_object *object)
{
    return (const layout_body *)((const uint64_t *)((const layout_head *)object)->real + body_word);
}

bool object_learn_layout(watch_object *program, watch_object *loader, char *const *environment)
{
    body_word = find_word(program, sizeof(layout_head) / 8, vector_value(environment, AT_PHDR));
    if (body_word == LAYOUT_MOST_WORDS ||
        ((const layout_head *)program)->real != (uintptr_t)program)
        return false;
    const layout_body *body = object_body(program);
    scopes_word = find_word(program, body_word, (uintptr_t)&body->closure);
    /* ld.so has relocated itself, and has no other flag yet that comes before that one. */
    const uint32_t flags = object_body(loader)->state & ~3U;
    relocated_flag = flags & -flags;
    return scopes_word < LAYOUT_MOST_WORDS && (relocated_flag == 4 || relocated_flag == 8) &&
           body->segment_count == vector_value(environment, AT_PHNUM) &&
           !object_is_relocated(program);
}

bool object_is_relocated(watch_object *object)
{
    return __atomic_load_n(&object_body(object)->state, __ATOMIC_ACQUIRE) & relocated_flag;
}

bool object_is_deepbound(watch_object *object, watch_object *head)
{
    const uint64_t *scope = (const uint64_t *)object + scopes_word;
    scope += *scope == (uintptr_t)&object_body(object)->symbolic;
    return scope[1] == (uintptr_t)&object_body(head)->closure && scope[0] != scope[1];
}

const Elf64_Phdr *object_segment(watch_object *object, uint32_t type)
{
    const layout_body *body = object_body(object);
    const Elf64_Phdr *segments = (const Elf64_Phdr *)body->segments;
    for (size_t i = 0; segments && i < body->segment_count; i++)
        if (segments[i].p_type == type)
            return &segments[i];
    return NULL;
}

static bool is_readable(watch_object *object, uint64_t address, uint64_t size)
{
    const layout_body *body = object_body(object);
    const Elf64_Phdr *segments = (const Elf64_Phdr *)body->segments;
    for (size_t i = 0; segments && i < body->segment_count; i++) {
        const uint64_t within = address - segments[i].p_vaddr;
        if (segments[i].p_type == PT_LOAD && (segments[i].p_flags & PF_R) &&
            within < segments[i].p_filesz && size <= segments[i].p_filesz - within)
            return true;
    }
    return false;
}

static uint32_t find_build_id(const char *notes, const Elf64_Phdr *segment, unsigned char *id)
{
    const uint64_t mask = segment->p_align == 8 ? 7 : 3;
    for (uint64_t at = 0; at + sizeof(Elf64_Nhdr) <= segment->p_filesz;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
        const uint64_t content = (at + sizeof *note + note->n_namesz + mask) & ~mask;
        if (content + note->n_descsz > segment->p_filesz)
            break;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            pin_string_after((const char *)(note + 1), "GNU")) {
            const uint32_t size =
                note->n_descsz < WATCH_MOST_BUILD_ID ? note->n_descsz : WATCH_MOST_BUILD_ID;
            for (uint32_t i = 0; i < size; i++)
                id[i] = (unsigned char)notes[content + i];
            return size;
        }
        at = (content + note->n_descsz + mask) & ~mask;
    }
    return 0;
}

uint32_t object_build_id(watch_object *object, unsigned char id[WATCH_MOST_BUILD_ID])
{
    const layout_body *body = object_body(object);
    const Elf64_Phdr *segments = (const Elf64_Phdr *)body->segments;
    uint32_t size = 0;
    for (size_t i = 0; segments && i < body->segment_count && !size; i++)
        if (segments[i].p_type == PT_NOTE &&
            is_readable(object, segments[i].p_vaddr, segments[i].p_filesz))
            size = find_build_id((const char *)(object->l_addr + segments[i].p_vaddr), &segments[i],
                                 id);
    return size;
}
