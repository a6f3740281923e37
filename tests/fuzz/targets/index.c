#include "../target.h"

#include "base/hash.h"
#include "catalog/index_format.h"
#include "catalog/validate.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Hardly any damage would get past the checksum, so it is made to fit. */
static void mend_checksum(char *bytes, size_t size)
{
    char digits[17];
    const size_t length = sizeof digits - 1;
    char *end = memchr(bytes, '\n', size);
    if (!end || (size_t)(end - bytes) < length)
        return;
    (void)snprintf(digits, sizeof digits, "%016" PRIx64,
                   hash_bytes(end + 1, size - (size_t)(end + 1 - bytes)));
    memcpy(end - length, digits, length);
}

/* What is read can be looked up and validated, and comes back the same once it is written. */
static void use(arena *memory, const index_content *content)
{
    const text printed = index_format_print(memory, content);
    index_content reread;
    if (index_format_parse(memory, printed.bytes, printed.length, &reread) ||
        reread.entries.count != content->entries.count)
        abort();
    for (size_t i = 0; i < content->entries.count; i++) {
        const manifest *described = &content->entries.items[i].described;
        if (!manifest_equal(described, &reread.entries.items[i].described))
            abort();
        manifest_validate(memory, described);
    }
}

FUZZ_TARGET(index)
{
    arena memory = {0};
    index_content content;
    char *copy = arena_alloc_unset(&memory, size);
    if (!copy)
        return false;
    memcpy(copy, bytes, size);
    mend_checksum(copy, size);
    const char *defect = index_format_parse(&memory, copy, size, &content);
    if (defect)
        fuzz_require_printable(defect);
    else
        use(&memory, &content);
    const bool sound = !defect;
    arena_free(&memory);
    return sound;
}
