#include "../target.h"

#include "job/compare/comparison.h"
#include "job/record/document.h"
#include "job/record/read.h"
#include "report/formats.h"

static bool add(tally *counts, const char *bytes, size_t size)
{
    arena own = {0};
    mcaload_error error = {""};
    record *whole = ARENA_NEW(&own, record);
    const bool sound =
        record_parse(&own, "r", text_slice(&own, bytes, size), size, whole, &error) == RECORD_READ;
    fuzz_require_printable(error.message);
    if (sound)
        tally_add(counts, "r", false, whole, own);
    else
        arena_free(&own);
    return sound;
}

/* The input is up to four records with a form feed between them, which are compared. */
FUZZ_TARGET(record)
{
    if (document_open_library(NULL))
        abort();
    arena memory = {0};
    tally counts = {.members = {.memory = &memory, .verbose = size % 2}};
    const char *rest = text_slice(&memory, (const char *)bytes, size);
    bool sound = true;
    for (int i = 0; i < 4 && *rest; i++) {
        const size_t length = strcspn(rest, "\f");
        sound &= add(&counts, rest, length);
        rest += length + (rest[length] != '\0');
    }
    sound &= counts.members.count > 0;
    if (counts.members.count) {
        const report shown = comparison_report(&counts, (comparison_style){0});
        for (size_t i = 0; report_format_at(i); i++) {
            text content = {.memory = &memory};
            FILE *stream = text_open(&content);
            report_format_at(i)->render(&shown, stream);
            fclose(stream);
            fuzz_require_printable(text_string(&content));
        }
    }
    tally_free(&counts);
    arena_free(&memory);
    return sound;
}
