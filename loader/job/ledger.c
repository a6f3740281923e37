#include "job/ledger.h"

#include "base/clock.h"
#include "job/likeness.h"
#include "job/trace/rank.h"

#include <sys/param.h>

enum {
    SHIFT_MS = 20, /* of folding at a time, so that the job's signals are not held up */
    BUSY_PAUSE_MS = 50,
    BUSY_REST_FACTOR = 10,
    IDLE_PAUSE_MS = 2000, /* a job that starts nothing may still have processes that end */
    IDLE_REST_FACTOR = 200,
    IDLE_CHECK_MS = 200
};

ledger ledger_begin(arena *memory)
{
    return (ledger){.memory = memory, .passed_ms = clock_ms()};
}

ledger_line ledger_line_of(uint64_t place, const trace *traced)
{
    return (ledger_line){.place = place,
                         .start_time = traced->start_time,
                         .dlopen_time = traced->dlopen_time,
                         .pid = (int32_t)traced->pid,
                         .rank = (int32_t)trace_rank(&traced->environment)};
}

/* Returns a key that covers all that the report takes from a process, except for its line. */
static text key_of(arena *memory, const trace *traced, long command)
{
    const char *image = trace_setting(&traced->environment, WATCH_IMAGE_VARIABLE);
    text key = {.memory = memory};
    text_add(&key, "%d %d %s\n%s\n%s\n", traced->shed, traced->has_same_root, image ? image : "",
             traced->mounts ? traced->mounts : "",
             traced->pid == command && traced->executed ? traced->executed : "");
    likeness_of_process(&key, traced);
    return key;
}

static void settle(ledger *book, const recording *recorded, text key, ledger_line line)
{
    bool fresh;
    ledger_line *kept =
        map_obtain(book->memory, &book->kept, key.bytes, key.length, sizeof *kept, &fresh);
    if (!kept)
        return;
    if (fresh || line.place < kept->place) {
        const ledger_line later = *kept;
        *kept = line;
        recording_settle(recorded, line.place, WATCH_KEPT);
        line = later;
    }
    line.like = kept;
    if (!fresh && recording_settle(recorded, line.place, WATCH_FOLDED))
        VEC_PUSH(book->memory, &book->folded, line);
}

static void fold_entry(ledger *book, const recording *recorded, const stalls *stuck, long command,
                       const recording_entry *entry)
{
    arena scratch = {.is_brief = true};
    trace *traced = recording_trace(&scratch, recorded, entry);
    if (traced)
        stalls_mark(stuck, traced);
    const text key = traced ? key_of(&scratch, traced, command) : (text){0};
    /* A process that was stuck is known by its own id and addresses. */
    if (!traced || traced->activity || scratch.failed)
        recording_settle(recorded, entry->first, WATCH_KEPT);
    else
        settle(book, recorded, key, ledger_line_of(entry->first, traced));
    arena_free(&scratch);
}

/* Returns false if the time ran out before the processes did. */
static bool make_pass(ledger *book, recording *recorded, const stalls *stuck, long command)
{
    arena scratch = {.is_brief = true};
    const clock_t start = clock();
    const recording_listing listing = recording_list_ended(&scratch, recorded);
    book->listing_ms = (clock() - start) / (CLOCKS_PER_SEC / 1000);
    const long long end_ms = clock_ms() + SHIFT_MS + 2 * book->listing_ms;
    size_t done = 0;
    for (; !scratch.failed && done < listing.entries.count && clock_ms() < end_ms; done++)
        fold_entry(book, recorded, stuck, command, &listing.entries.items[done]);
    if (done)
        recording_free_folded(recorded, &listing);
    const bool is_complete = scratch.failed || done == listing.entries.count;
    arena_free(&scratch);
    return is_complete;
}

long ledger_fold(ledger *book, recording *recorded, const stalls *stuck, long command)
{
    const uint64_t claimed = recording_claimed(recorded);
    const bool is_busy = claimed != book->claimed;
    const long long rest = is_busy ? MAX(BUSY_PAUSE_MS, BUSY_REST_FACTOR * book->listing_ms)
                                   : MAX(IDLE_PAUSE_MS, IDLE_REST_FACTOR * book->listing_ms);
    if (clock_ms() >= book->passed_ms + rest) {
        if (!make_pass(book, recorded, stuck, command))
            return 1;
        book->claimed = claimed;
        book->passed_ms = clock_ms();
    }
    return is_busy ? BUSY_PAUSE_MS : IDLE_CHECK_MS;
}
