#include "audit/maps.h"

#include "audit/arch.h"
#include "audit/start.h"
#include "audit/tables.h"

enum {
    LARGEST_MAP = 4096
};

static size_t body_word, scopes_word;
static uint32_t relocated_flag;

static size_t find_word(audit_map *object, size_t from, uint64_t wanted)
{
    const uint64_t *words = (const uint64_t *)object;
    while (from < LAYOUT_MOST_WORDS && words[from] != wanted)
        from++;
    return from;
}

static const layout_head *head_of(audit_map *object)
{
    return (const layout_head *)object;
}

const layout_body *map_body(audit_map *object)
{
    return (const layout_body *)((const uint64_t *)head_of(object)->real + body_word);
}

bool map_find_layout(audit_map *program, audit_map *loader)
{
    body_word = find_word(program, sizeof(layout_head) / 8, start_value(AT_PHDR));
    if (body_word == LAYOUT_MOST_WORDS || !map_is_real(program))
        return false;
    const layout_body *body = map_body(program);
    scopes_word = find_word(program, body_word, (uintptr_t)&body->closure);
    relocated_flag = layout_relocated_flag(map_body(loader));
    return scopes_word < LAYOUT_MOST_WORDS && relocated_flag &&
           body->segment_count == start_value(AT_PHNUM) && !map_is_relocated(program);
}

audit_map *map_head(audit_map *object)
{
    while (object->l_prev)
        object = object->l_prev;
    return object;
}

bool map_is_relocated(audit_map *object)
{
    return __atomic_load_n(&map_body(object)->state, __ATOMIC_ACQUIRE) & relocated_flag;
}

bool map_is_initialised(audit_map *object)
{
    return __atomic_load_n(&map_body(object)->state, __ATOMIC_ACQUIRE) &
           layout_initialised_flag(relocated_flag);
}

bool map_is_deepbound(audit_map *object, audit_map *head)
{
    const uint64_t *scope = (const uint64_t *)object + scopes_word;
    scope += *scope == (uintptr_t)&map_body(object)->symbolic;
    return scope[1] == (uintptr_t)&map_body(head)->closure && scope[0] != scope[1];
}

bool map_is_real(audit_map *object)
{
    return head_of(object)->real == (uintptr_t)object;
}

const char *map_first_name(audit_map *object)
{
    return (const char *)((const layout_name *)head_of(object)->names)->name;
}

bool map_answers_to(audit_map *object, const char *name)
{
    for (const layout_name *alias = (const layout_name *)head_of(object)->names; alias;
         alias = (const layout_name *)alias->next)
        if (string_equal((const char *)alias->name, name))
            return true;
    return string_equal(object->l_name, name);
}

const Elf64_Phdr *map_segment(audit_map *object, uint32_t type, const Elf64_Phdr *previous)
{
    const layout_body *body = map_body(object);
    const Elf64_Phdr *segments = (const Elf64_Phdr *)body->segments;
    const size_t count = segments ? body->segment_count : 0;
    for (size_t i = previous ? (size_t)(previous - segments) + 1 : 0; i < count; i++)
        if (segments[i].p_type == type)
            return &segments[i];
    return NULL;
}

bool map_keeps_slot(audit_map *object, const Elf64_Rela *relocation)
{
    const uint64_t type = ELF64_R_TYPE(relocation->r_info);
    if (!ELF64_R_SYM(relocation->r_info) || relocation->r_offset % sizeof(uint64_t))
        return false;
    const Elf64_Phdr *relro =
        type == ARCH_WORD_RELOCATION ? map_segment(object, PT_GNU_RELRO, NULL) : NULL;
    return type == ARCH_GOT_RELOCATION || type == ARCH_PLT_RELOCATION ||
           (relro && relocation->r_offset - relro->p_vaddr < relro->p_memsz);
}

uintptr_t *map_find_words(audit_map *object, const uintptr_t *values, size_t count)
{
    const uintptr_t end = head_of(object)->names;
    if (end - (uintptr_t)object > LARGEST_MAP)
        return NULL;
    for (uintptr_t *words = (uintptr_t *)(uintptr_t)(map_body(object) + 1);
         (uintptr_t)(words + count) <= end; words++) {
        size_t same = 0;
        while (same < count && words[same] == values[same])
            same++;
        if (same == count)
            return words;
    }
    return NULL;
}

static bool is_readable(audit_map *object, const Elf64_Phdr *part)
{
    for (const Elf64_Phdr *load = NULL; (load = map_segment(object, PT_LOAD, load));) {
        const uint64_t within = part->p_vaddr - load->p_vaddr;
        if ((load->p_flags & PF_R) && within < load->p_filesz &&
            part->p_filesz <= load->p_filesz - within)
            return true;
    }
    return false;
}

note_contents map_find_note(audit_map *object, uint32_t type)
{
    note_contents found = {0};
    for (const Elf64_Phdr *at = NULL; !found.bytes && (at = map_segment(object, PT_NOTE, at));)
        if (is_readable(object, at))
            found = note_find((const unsigned char *)(object->l_addr + at->p_vaddr), at, type);
    return found;
}

map_definition map_look_up(const layout_scope *scope, const char *name, const char *version)
{
    audit_map *const *members = (audit_map *const *)scope->members;
    for (size_t i = 0; members && i < scope->count; i++) {
        audit_map *member = (audit_map *)head_of(members[i])->real;
        const dynamic_tables tables = tables_read(member);
        const Elf64_Sym *symbol = tables_resolve(&tables, name, version);
        if (symbol)
            return (map_definition){member, symbol};
    }
    return (map_definition){0};
}
