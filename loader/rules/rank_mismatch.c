/* Ranks of one program that loaded different files. */
#include "rules/engine/phrase.h"

#include <string.h>

extern const rule rule_rank_mismatch;

enum {
    OTHER_FILE,
    NOT_IN_ALL
};

typedef struct copy {
    const observed_file *seen;
    rank_set ranks;
} copy;

/* The files of one name in the ranks of one program. */
typedef struct library {
    const rank_set *program_ranks;
    VEC(copy) copies;
} library;

typedef struct census {
    arena *memory;
    map programs, by_name;
    VEC(library *) libraries;
} census;

static bool is_same_file(const observed_file *a, const observed_file *b)
{
    const elf_span left = a->build_id, right = b->build_id;
    if (!left.size || left.size != right.size)
        return left.size == right.size && text_equal(a->path, b->path);
    return memcmp(left.bytes, right.bytes, left.size) == 0;
}

static void count_object(census *all, const observed_ranks *loads, const rank_set *program_ranks,
                         const observed_file *object)
{
    const char *key =
        text_format(all->memory, "%s/%s", path_name(loads->program), path_name(object->path));
    library *named = map_get_string(&all->by_name, key);
    if (!named) {
        if (!(named = ARENA_NEW(all->memory, library)) ||
            !VEC_PUSH(all->memory, &all->libraries, named))
            return;
        named->program_ranks = program_ranks;
        map_put_string(all->memory, &all->by_name, key, named);
    }
    size_t at = 0;
    while (at < named->copies.count && !is_same_file(named->copies.items[at].seen, object))
        at++;
    if (at < named->copies.count || VEC_PUSH(all->memory, &named->copies, (copy){.seen = object}))
        ranks_merge(all->memory, &named->copies.items[at].ranks, loads->ranks);
}

static void count_loads(census *all, const observed_ranks *loads)
{
    const char *program = path_name(loads->program);
    rank_set *ranks = map_get_string(&all->programs, program);
    if (!ranks && !(ranks = ARENA_NEW(all->memory, rank_set)))
        return;
    map_put_string(all->memory, &all->programs, program, ranks);
    ranks_merge(all->memory, ranks, loads->ranks);
    VEC_EACH(object, &loads->files)
        count_object(all, loads, ranks, object);
}

static void record_library(rules_pass *pass, const library *named)
{
    const bool several = named->copies.count > 1;
    VEC_EACH(one, &named->copies) {
        ldso_object *object = one->ranks.count < named->program_ranks->count
                                  ? ARENA_NEW(pass->memory, ldso_object)
                                  : NULL;
        if (!object)
            continue;
        *object = (ldso_object){.file = ldso_file_blank(pass->process->world, one->seen->path),
                                .path = one->seen->path};
        const char *ranks = ranks_phrase(pass->memory, &one->ranks);
        rules_add_case(pass, &rule_rank_mismatch, several ? "" : ranks,
                       (rule_case){.object = object,
                                   .remark = ranks,
                                   .modes = IN_ANY_MODE,
                                   .verdict = several ? VERDICT_USUAL : VERDICT_HARMLESS,
                                   .kind = several ? OTHER_FILE : NOT_IN_ALL,
                                   .observed = true});
    }
}

static void detect(rules_pass *pass)
{
    census counted = {.memory = pass->memory};
    if (pass->process->observed)
        VEC_EACH(loads, &pass->process->observed->ranks)
            count_loads(&counted, loads);
    VEC_EACH(named, &counted.libraries)
        record_library(pass, *named);
}

static void word_rank_mismatch(rules_pass *pass, rule_finding *finding)
{
    const rule_case *cases = finding->cases.items;
    const string_vec names = phrase_pick(pass, finding, pick_file);
    finding->headline =
        cases->kind == OTHER_FILE
            ? SAY("ranks loaded different files for %s", phrase_list(pass, &names, 3))
            : SAY("only %s loaded %s", cases->remark, phrase_list(pass, &names, 3));
    for (size_t i = 0;
         i < finding->cases.count && phrase_has_room(pass, finding, "files", i, PHRASE_MOST_ROWS);
         i++)
        phrase_add_row(pass, finding, "files", "%s, in %s",
                       phrase_path(pass, cases[i].object->path), cases[i].remark);
    finding->avoid = SAY(
        "unless that is meant, give every rank the same environment; --why %s shows each search",
        pick_file(cases));
    finding->fix = "link the program with a RUNPATH to the libraries that it is built for";
}

const rule rule_rank_mismatch = {.name = "rank-mismatch",
                                 .summary = "Ranks of one program loaded different files.",
                                 .severity = MCALOAD_SEVERITY_WARNING,
                                 .on_process = detect,
                                 .word = word_rank_mismatch};
