#include "job/compare/ties.h"

#include "base/words.h"

enum {
    MOST_SYMBOLS = 64 /* whose server is looked for */
};

static void tie(arena *memory, map *names, const char *name, const report_finding *finding)
{
    if (!map_get_string(names, name))
        map_put_string(memory, names, name, (void *)(uintptr_t)finding);
}

static void add_finding(arena *memory, ties *known, const report_finding *finding)
{
    const bool is_error = finding->severity == MCALOAD_SEVERITY_ERROR;
    if (is_error && !known->first_error)
        known->first_error = finding;
    tie(memory, &known->headlines, finding->headline, finding);
    VEC_EACH(symbol, &finding->symbols)
        tie(memory, &known->symbols, symbol->name, finding);
    VEC_EACH(path, &finding->files)
        tie(memory, &known->files, path_name(*path), finding);
    VEC_EACH(row, &finding->evidence) {
        const string_vec words = words_split(memory, row->text, " ,:;()");
        VEC_EACH(word, &words) {
            if (!strchr(*word, '/'))
                continue;
            tie(memory, &known->files, path_name(*word), finding);
            if (is_error)
                tie(memory, &known->blamed, path_name(*word), finding);
        }
    }
}

ties ties_find(arena *memory, const record *suspect, const record *other)
{
    ties known = {0};
    map shared = {0};
    VEC_EACH(finding, &other->shown.findings)
        tie(memory, &shared, record_finding_key(memory, finding), finding);
    VEC_EACH(finding, &suspect->shown.findings) {
        const report_finding *twin = map_get_string(&shared, record_finding_key(memory, finding));
        if (finding->severity > (twin ? twin->severity : MCALOAD_SEVERITY_NOTE))
            add_finding(memory, &known, finding);
    }
    const report_finding *error = known.first_error;
    for (size_t i = 0;
         error && !error->relations.count && i < error->symbols.count && i < MOST_SYMBOLS; i++)
        VEC_PUSH(memory, &known.codes, record_name_code(memory, error->symbols.items[i].name));
    return known;
}

const report_finding *ties_of_file(const ties *known, const record_file *file)
{
    return map_get_string(&known->files, path_name(file->path));
}

const report_finding *ties_of_symbol(const ties *known, const char *name)
{
    return map_get_string(&known->symbols, name);
}

const report_finding *ties_of_failure(const ties *known, const record_process *own,
                                      const record_failure *failure)
{
    const report_finding *finding =
        failure->cause ? map_get_string(&known->headlines, failure->cause) : NULL;
    finding = finding ? finding : map_get_string(&known->files, path_name(failure->name));
    return finding || failure->asker == RECORD_NONE
               ? finding
               : ties_of_file(known, &own->files.items[failure->asker]);
}

bool ties_blame(const ties *known, const record_file *file)
{
    return map_get_string(&known->blamed, path_name(file->path)) != NULL;
}

const char *ties_served_by(const ties *known, const record_file *file)
{
    for (size_t i = 0; i < known->codes.count; i++)
        if (record_serves(file, known->codes.items[i]))
            return known->first_error->symbols.items[i].name;
    return NULL;
}
