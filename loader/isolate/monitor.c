#include "isolate/monitor.h"

#include "isolate/unload.h"
#include "model/runtime.h"

static void add_power(file_powers *powers, const char *import)
{
    static const char *const openers[] = {"dlopen", "dlmopen"};
    /* The starts of names: text is made writable, mapped over, or written through /proc. */
    static const char *const writers[] = {
        "mprotect", "pkey_mprotect", "mmap",   "mremap", "madvise",
        "syscall",  "open",          "__open", "fopen",  "dl"};
    for (size_t i = 0; i < COUNT_OF(openers); i++)
        powers->opens_files |= text_equal(import, openers[i]);
    for (size_t i = 0; !powers->writes_text && i < COUNT_OF(writers); i++)
        powers->writes_text = *import == *writers[i] && text_starts(import, writers[i]);
}

file_powers monitor_powers_of(const ldso_scope *scope)
{
    file_powers powers = {0};
    VEC_EACH(object, scope) {
        const elf_object *elf = &(*object)->file->elf;
        if (powers.opens_files || runtime_is_c(elf) || runtime_is_sanitizer(elf))
            continue;
        const size_t end = elf->hash.bloom ? elf->hash.first : elf->hash.end;
        for (size_t i = 1; i < end && i < elf->symbol_room; i++)
            if (elf->symbols[i].st_shndx == SHN_UNDEF)
                add_power(&powers, elf_symbol_name(elf, &elf->symbols[i]));
    }
    return powers;
}

static bool has_powers(file_powers powers)
{
    return powers.opens_files || powers.writes_text;
}

static bool is_watched(const load_entry *record, const isolate_policy *policy)
{
    return record && policy->verify != VERIFY_OFF;
}

void monitor_begin(monitor *watch, load_entry *record, const isolate_policy *policy)
{
    *watch = (monitor){0};
    if (!is_watched(record, policy))
        return;
    watch->span = (side_effects_span){
        .record = record, .policy = policy, .is_first = !record->brought.count, .certain = true};
    const file_powers powers = records_join_powers(record);
    if (has_powers(powers))
        watch->span.before = side_effects_snapshot(&watch->memory, powers);
}

/* A file that was loaded within the span answers only for the time since. */
static isolate_result judge_file(arena *memory, side_effects_span span, load_entry *record,
                                 mcaload_error *error)
{
    if (!has_powers(record->powers))
        return ISOLATE_OPENED;
    const process_look last = record_last_look(record, memory);
    if (!span.certain || last.loaded.loads > span.before.loaded.loads)
        span.before = last;
    span.record = record;
    return side_effects_judge(memory, &span, error);
}

/* The libraries that were opened for a file run when it does. They come first, so that each is
 * blamed for its own doing. */
static isolate_result judge_all(arena *memory, const side_effects_span *span, mcaload_error *error)
{
    const load_entries files =
        span->is_first ? (load_entries){0} : records_use_owned(memory, span->record);
    bool sound = true;
    VEC_EACH(library, &files) {
        if (judge_file(memory, *span, *library, sound ? error : NULL) != ISOLATE_OPENED)
            sound = false;
        unload_release(*library, span->policy, false);
    }
    const isolate_result own = judge_file(memory, *span, span->record, sound ? error : NULL);
    if (!memory->failed)
        return sound ? own : ISOLATE_REFUSED;
    error_write(error, "out of memory");
    return ISOLATE_NO_MEMORY;
}

isolate_result monitor_end(monitor *watch, const char *step, mcaload_error *error)
{
    const load_entry *record = watch->span.record;
    watch->span.step = step;
    const isolate_result result = record && record->brought.count
                                      ? judge_all(&watch->memory, &watch->span, error)
                                      : ISOLATE_OPENED;
    arena_free(&watch->memory);
    return result;
}

isolate_result monitor_catch_up(load_entry *record, const isolate_policy *policy,
                                mcaload_error *error)
{
    arena memory = {0};
    const side_effects_span span = {.record = record, .policy = policy, .step = "calls into it"};
    const isolate_result result =
        is_watched(record, policy) ? judge_all(&memory, &span, error) : ISOLATE_OPENED;
    arena_free(&memory);
    return result;
}
