#include "../target.h"

#include "audit/pin/format.h"

#include <stdlib.h>
#include <string.h>

/* Both blocks are of exactly the size that the parser asks for, so a sanitizer sees any excess. */
FUZZ_TARGET(pins)
{
    char *content = malloc(size + 1);
    void *room = calloc(pin_set_room((const char *)bytes, size), 1);
    if (!content || !room)
        abort();
    memcpy(content, bytes, size);
    pin_set set;
    pin_damage damage;
    const bool sound = pin_set_parse("pins", content, size, room, &set, &damage);
    if (!sound && set.pin_count)
        abort();
    for (const pin_entry *pin = set.pins; pin && pin < set.pins + set.pin_count; pin++)
        if (pin_set_find(&set, pin->referrer, pin->symbol, pin->reference_version) != pin ||
            !pin->definer->incoming ||
            !pin_set_match(&set, "", pin->definer->name, pin->definer->identity))
            abort();
    const pin_set twice[] = {set, set};
    void *merged_room = calloc(pin_sets_room(twice, 2), 1);
    if (!merged_room)
        abort();
    const pin_set merged = pin_sets_merge(twice, 2, merged_room);
    if (merged.pin_count != set.pin_count || merged.file_count != set.file_count ||
        merged.verbs != set.verbs)
        abort();
    free(merged_room);
    free(room);
    free(content);
    return sound;
}
