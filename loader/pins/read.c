#include "pins/read.h"

#include "base/words.h"

const stored_kind pins_kind = {.noun = "pins file",
                               .magic = PIN_FORMAT_NAME,
                               .option = "--write-pins",
                               .most_bytes = PIN_MOST_BYTES};

mcaload_status pins_parse(arena *memory, const char *path, const char *content, size_t size,
                          ldso_pins **pins, mcaload_error *error)
{
    if (size > PIN_MOST_BYTES)
        return FAIL(error, MCALOAD_ERR_SETTING,
                    "%s is past the limit of %d MiB for pins; is it the right file?", path,
                    PIN_MOST_BYTES >> 20);
    ldso_pins *parsed = ARENA_NEW(memory, ldso_pins);
    char *copy = ARENA_ARRAY(memory, char, size + 1);
    void *room = arena_alloc(memory, pin_set_room(content, size), 1);
    if (!parsed || !copy || !room)
        return FAIL_MEMORY(error);
    memcpy(copy, content, size);
    pin_damage damage;
    if (!pin_set_parse(text_copy(memory, path), copy, size, room, &parsed->set, &damage))
        return FAIL(error, MCALOAD_ERR_SETTING,
                    "%s:%zu: %s; mend it, or write one under another name with --write-pins", path,
                    damage.line, damage.cause);
    *pins = parsed;
    return MCALOAD_OK;
}

mcaload_status pins_read(arena *memory, const char *path, ldso_pins **pins, mcaload_error *error)
{
    file_content content;
    const mcaload_status status = stored_read(memory, &pins_kind, path, &content, error);
    return status ? status : pins_parse(memory, path, content.bytes, content.size, pins, error);
}

ldso_pins *pins_in_force(arena *memory, const char *auditors, const string_vec *paths,
                         mcaload_error *error)
{
    bool is_audited = false;
    const string_vec libraries = words_split(memory, auditors ? auditors : "", ":");
    VEC_EACH(library, &libraries)
        is_audited |= text_equal(path_name(*library), PIN_LIBRARY);
    VEC(pin_set) sets = {0};
    ldso_pins *pins = NULL;
    for (size_t i = 0; is_audited && i < paths->count && i < PIN_MOST_LISTED; i++)
        if (!pins_read(memory, paths->items[i], &pins, error))
            VEC_PUSH(memory, &sets, pins->set);
    void *room =
        sets.count > 1 ? arena_alloc(memory, pin_sets_room(sets.items, sets.count), 1) : NULL;
    if (room)
        pins->set = pin_sets_merge(sets.items, sets.count, room);
    return pins;
}
