/* Ranks of one program that loaded different files. */
#include "rules/engine/phrase.h"

#include <string.h>

extern const rule rule_rank_mismatch;

/* One file, and the ranks that loaded it. */
typedef struct copy {
    const observed_file *file;
    rank_set ranks;
} copy;

/* The files of one name in the ranks of one program. */
typedef struct library {
    const rank_set *program_ranks;
    VEC(copy) copies;
} library;

typedef struct library_table {
    map ranks_by_program, by_name;
    VEC(library *) list;
} library_table;

static bool is_same_file(const observed_file *a, const observed_file *b)
{
    const elf_span left = a->build_id, right = b->build_id;
    if (!left.size || left.size != right.size)
        return left.size == right.size && text_equal(a->path, b->path);
    return memcmp(left.bytes, right.bytes, left.size) == 0;
}

static void add_ranks(arena *memory, library *named, const observed_file *file,
                      const rank_set *ranks)
{
    size_t at = 0;
    while (at < named->copies.count && !is_same_file(named->copies.items[at].file, file))
        at++;
    if (at < named->copies.count || VEC_PUSH(memory, &named->copies, (copy){.file = file}))
        ranks_merge(memory, &named->copies.items[at].ranks, ranks);
}

static void add_loads(arena *memory, library_table *table, const observed_ranks *loads)
{
    const char *program = path_name(loads->program);
    rank_set *ranks =
        map_obtain(memory, &table->ranks_by_program, program, strlen(program), sizeof *ranks, NULL);
    if (!ranks)
        return;
    ranks_merge(memory, ranks, loads->ranks);
    VEC_EACH(file, &loads->files) {
        const char *key = text_format(memory, "%s/%s", program, path_name(file->path));
        bool fresh;
        library *named =
            map_obtain(memory, &table->by_name, key, strlen(key), sizeof *named, &fresh);
        if (!named || (fresh && !VEC_PUSH(memory, &table->list, named)))
            return;
        named->program_ranks = ranks;
        add_ranks(memory, named, file, loads->ranks);
    }
}

/* Adds a case for each copy that some ranks lack. It is a note if they have no other copy. */
static void add_cases(rules_pass *pass, const library *named)
{
    const bool several = named->copies.count > 1;
    VEC_EACH(each, &named->copies) {
        if (each->ranks.count >= named->program_ranks->count)
            continue;
        const char *path = each->file->path, *ranks = ranks_phrase(pass->memory, &each->ranks);
        ldso_file *file = ldso_file_blank(pass->process->world, path);
        rules_add_case(pass, &rule_rank_mismatch, several ? "" : ranks,
                       (rule_case){.object = rules_new_object(pass, file, path, NULL),
                                   .remark = ranks,
                                   .verdict = several ? VERDICT_USUAL : VERDICT_HARMLESS,
                                   .observed = true});
    }
}

static void detect(rules_pass *pass)
{
    library_table table = {0};
    if (pass->process->observed)
        VEC_EACH(loads, &pass->process->observed->ranks)
            add_loads(pass->memory, &table, loads);
    VEC_EACH(named, &table.list)
        add_cases(pass, *named);
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    const char *names = phrase_list(pass, &finding->names, 3);
    finding->headline = first->verdict == VERDICT_USUAL
                            ? SAY("ranks loaded different files for %s", names)
                            : SAY("only %s loaded %s", first->remark, names);
    for (size_t i = 0;
         i < finding->cases.count && phrase_has_room(pass, finding, "files", i, PHRASE_MOST_ROWS);
         i++)
        phrase_add_row(pass, finding, "files", "%s, in %s",
                       phrase_path(pass, first[i].object->path), first[i].remark);
    finding->avoid = SAY(
        "unless that is meant, give every rank the same environment; --why %s shows each search",
        pick_file(first));
    finding->fix = "link the program with a RUNPATH to the libraries that it is built for";
}

const rule rule_rank_mismatch = {.name = "rank-mismatch",
                                 .summary = "Ranks of one program loaded different files.",
                                 .severity = MCALOAD_SEVERITY_WARNING,
                                 .on_process = detect,
                                 .explain = explain};
