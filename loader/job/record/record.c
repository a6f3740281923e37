#include "job/record/record.h"

#include "base/hash.h"

const char *const record_mode_names[] = {
    [RECORD_UNKNOWN] = "unknown", [RECORD_START] = "start",         [RECORD_GLOBAL] = "global",
    [RECORD_LOCAL] = "local",     [RECORD_NAMESPACE] = "namespace", [RECORD_FAILED] = "failed"};

const char *const record_end_names[] = {[RECORD_RUNNING] = "running",
                                        [RECORD_TOLD_TO_END] = "told-to-end",
                                        [RECORD_SUCCEEDED] = "succeeded",
                                        [RECORD_ENDED_BADLY] = "failed"};

const char *const record_fact_names[] = {[RECORD_HOST] = "host",
                                         [RECORD_SYSTEM] = "system",
                                         [RECORD_GLIBC] = "glibc",
                                         [RECORD_KERNEL] = "kernel",
                                         [RECORD_PROCESSOR] = "processor"};

const record_process *record_main_process(const record *whole)
{
    const record_process *largest = NULL;
    VEC_EACH(each, &whole->processes)
        largest = !largest || each->files.count > largest->files.count ? each : largest;
    return largest;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const record_setting *)a)->name, ((const record_setting *)b)->name);
}

const record_setting *record_find_setting(const record_process *each, const char *name)
{
    return VEC_FIND(&each->settings, &(record_setting){.name = name}, compare_names);
}

void record_sort_settings(record_settings *settings)
{
    VEC_SORT(settings, compare_names);
}

bool record_is_finished(const record *whole)
{
    const bool is_live = text_equal(whole->shown.action, "pid") && whole->processes.count &&
                         !whole->processes.items->stuck;
    return whole->end == RECORD_SUCCEEDED || whole->shown.parts.count || is_live;
}

const char *record_finding_key(arena *memory, const report_finding *finding)
{
    return TEXT_CONCAT(memory, finding->key, " ",
                       finding->relations.count ? path_name(finding->relations.items->landed) : "");
}

const char *record_name_code(arena *memory, const char *name)
{
    const uint64_t hash = hash_bytes(name, strlen(name));
    const unsigned char bytes[RECORD_CODE_DIGITS / 2] = {
        (unsigned char)(hash >> 16), (unsigned char)(hash >> 8), (unsigned char)hash};
    return text_hex(memory, bytes, sizeof bytes);
}

bool record_serves(const record_file *file, const char *code)
{
    for (const char *at = file->serves; at && *code && (at = strstr(at, code)); at++)
        if ((at - file->serves) % RECORD_CODE_DIGITS == 0)
            return true;
    return false;
}
