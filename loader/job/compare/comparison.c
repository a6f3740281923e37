#include "job/compare/comparison.h"

#include "base/words.h"
#include "job/compare/classes.h"
#include "job/compare/wording.h"

#define SAY(...) text_format(shown->memory, __VA_ARGS__)

enum {
    MOST_ENDS = 4,
    MOST_NAMES = 3
};

static void add_row(report *shown, const char *label, const char *words)
{
    if (shown->headings.count)
        VEC_PUSH(shown->memory, &shown->headings.items->rows, (report_row){label, words});
}

static void add_remark(report *shown, const char *kind, const report_members *members,
                       const char *line)
{
    VEC_PUSH(shown->memory, &shown->comparison.remarks, (report_remark){kind, line, members});
}

static const char *describe_machine(const report *shown, const record *whole)
{
    string_vec facts = {0};
    for (size_t i = RECORD_HOST + 1; i < RECORD_FACTS; i++)
        if (whole->facts[i])
            VEC_PUSH(shown->memory, &facts,
                     SAY("%s%s",
                         i == RECORD_GLIBC    ? "glibc "
                         : i == RECORD_KERNEL ? "Linux "
                                              : "",
                         whole->facts[i]));
    return words_join(shown->memory, &facts, ", ");
}

/* Adds a class with its differences. Returns them too. */
static differences add_class(report *shown, const record *const records[2],
                             const report_members *members, const char *other_name)
{
    const bool is_pair = shown->comparison.records == 2;
    /* The differences are weighed as causes of side 0's failure. */
    const size_t suspect =
        records[0]->end == RECORD_SUCCEEDED && records[1]->end != RECORD_SUCCEEDED;
    differences found = differences_find(shown->memory, records[suspect], records[!suspect]);
    VEC_KEEP(each, &found.list, is_pair || (*each)->kind < DIFFERENCE_SETTING);
    wording say = {shown->memory, .verbose = shown->verbose};
    say.names[suspect] = members->name;
    say.names[!suspect] = other_name;
    report_class class = {.members = members};
    string_vec names = {0};
    map listed = {0};
    VEC_EACH(each, &found.list) {
        const report_difference told = wording_of(&say, *each);
        VEC_PUSH(shown->memory, &class.differences, told);
        VEC_EACH(name, told.symbols.count ? &told.symbols : &told.files)
            if ((*each)->kind < DIFFERENCE_UNFINISHED &&
                map_add_string(shown->memory, &listed, *name))
                VEC_PUSH(shown->memory, &names, *name);
    }
    if (!is_pair)
        class.line = SAY("%s differ%s: %s", members->words, members->are_several ? "" : "s",
                         words_list(shown->memory, &names, MOST_NAMES));
    VEC_PUSH(shown->memory, &shown->comparison.classes, class);
    shown->failed |= differences_have(&found, DIFFERENCE_SETTING);
    return found;
}

static const report_members *describe_one(tally *counts, size_t number)
{
    roster_set only = {0};
    roster_set_add(counts->members.memory, &only, number);
    return roster_describe(&counts->members, &only);
}

static void compare_two(tally *counts, report *shown)
{
    /* The one that failed is held against the one that works; if that does not decide, the second
     * against the first. */
    const size_t suspect =
        counts->first[0]->end == RECORD_SUCCEEDED || counts->first[1]->end != RECORD_SUCCEEDED;
    const record *const records[] = {counts->first[suspect], counts->first[!suspect]};
    const report_members *const members[] = {describe_one(counts, suspect),
                                             describe_one(counts, !suspect)};
    const char *machines[] = {describe_machine(shown, records[0]),
                              describe_machine(shown, records[1])};
    const bool is_one_kind = text_equal(machines[0], machines[1]);
    for (size_t side = 2; side-- > 0;)
        add_row(shown, "record",
                SAY("%s %s%s", members[side]->words, tally_end_words(shown->memory, records[side]),
                    is_one_kind ? "" : SAY(" (%s)", machines[side])));
    if (is_one_kind && *machines[0])
        add_row(shown, "machine", machines[0]);
    VEC_PUSH(shown->memory, &shown->comparison.classes, (report_class){.members = members[1]});
    const differences found = add_class(shown, records, members[0], members[1]->name);
    add_row(shown, "same",
            SAY("%s%s", words_count(shown->memory, found.same, "file"),
                found.moved ? SAY(", of which %zu moved", found.moved) : ""));
    if (!differences_have(&found, DIFFERENCE_UNFINISHED) && shown->failed)
        shown->conclusion = "both loaded and bound the same, as far as each got";
    else if (!shown->failed)
        shown->conclusion = "both loaded and bound the same";
}

static void add_ends(tally *counts, report *shown)
{
    const size_t count = counts->ends.rows.count;
    for (size_t i = 0; i < count && (shown->verbose || i < MOST_ENDS); i++) {
        const tally_row *row = counts->ends.rows.items[i];
        add_row(shown, "end",
                SAY("%s %s",
                    count > 1 ? roster_describe(&counts->members, &row->holders)->name : "all",
                    row->words));
    }
    if (count > MOST_ENDS && !shown->verbose)
        add_row(shown, "end", SAY("and %zu more, which --verbose shows", count - MOST_ENDS));
}

static void add_unfinished(tally *counts, report *shown, const record_class *class)
{
    roster_set ended = {0}, further = {0};
    roster_set_merge(shown->memory, &ended, &class->unfinished);
    roster_set_merge(shown->memory, &further, &class->members);
    roster_set_remove(&further, &ended);
    /* A rank that is stuck has a remark of its own. */
    VEC_EACH(row, &counts->stalls.rows)
        roster_set_remove(&ended, &(*row)->holders);
    if (!ended.count)
        return;
    /* If none finished, the few that loaded more may be the only ones that were meant to. */
    const bool is_certain = record_is_finished(class->example) || further.count >= ended.count;
    const report_members *members =
        roster_describe(&counts->members, is_certain ? &ended : &further);
    add_remark(shown, is_certain ? "unfinished" : "further", members,
               SAY(is_certain ? "%s never finished loading, and did not get as far as %s"
                              : "only %s got as far as %s before the end",
                   members->words, class->unreached));
    shown->failed = true;
}

static void compare_many(tally *counts, report *shown)
{
    const record_classes classes = classes_sort(counts);
    if (!classes.count)
        return;
    const report_members *usual = roster_describe(&counts->members, &classes.items->members);
    add_row(shown, "alike",
            SAY("%s loaded and bound the same%s", usual->words,
                classes.items->unfinished.count ? ", as far as each got" : ""));
    add_row(shown, "machine", describe_machine(shown, classes.items->example));
    add_ends(counts, shown);
    VEC_PUSH(shown->memory, &shown->comparison.classes, (report_class){.members = usual});
    VEC_EACH(class, &classes) {
        if (class != classes.items)
            add_class(shown, (const record *[]){class->example, classes.items->example},
                      roster_describe(&counts->members, &class->members),
                      usual->are_several && counts->members.jobs.count < 2 ? "the rest"
                                                                           : usual->name);
        add_unfinished(counts, shown, class);
    }
    if (!shown->failed &&
        (counts->ends.rows.count > 1 || classes.items->example->end != RECORD_SUCCEEDED))
        shown->conclusion = "loading shows no difference that would explain how they ended";
}

static void add_absences(tally *counts, report *shown, bool is_whole)
{
    VEC_EACH(row, &counts->stalls.rows) {
        const report_members *members = roster_describe(&counts->members, &(*row)->holders);
        if (counts->members.count > 1)
            add_remark(
                shown, "unfinished", members,
                SAY("%s never finished loading: stuck in %s", members->words, (*row)->words));
    }
    VEC_EACH(each, &counts->members.jobs) {
        const report_members *members =
            is_whole || (*each)->ranks.count > 1 ? roster_missing(&counts->members, *each) : NULL;
        if (members)
            add_remark(shown, "missing", members, SAY("no readable record of %s", members->name));
    }
    shown->failed |= shown->comparison.remarks.count > 0;
    VEC_EACH(each, &counts->members.jobs)
        if (roster_shares_directory(&counts->members, *each)) {
            add_row(shown, "mixed",
                    SAY("%s has the records of several jobs; give each run an empty directory",
                        (*each)->directory));
            break;
        }
}

/* Adds a remark on the rarest value of each variable that is not the same in all. */
static void add_variables(tally *counts, report *shown)
{
    const size_t total = counts->members.count;
    VEC_EACH(slot, &counts->variables) {
        const tally_variable *variable = *slot;
        tally_row unset = {.words = "unset"};
        for (size_t i = 0; i < total && variable->holders.count < total; i++)
            if (!roster_set_has(&variable->holders, i))
                roster_set_add(shown->memory, &unset.holders, i);
        const tally_row *rarest = unset.holders.count ? &unset : NULL, *usual = rarest;
        VEC_EACH(row, &variable->values.rows) {
            rarest = !rarest || (*row)->holders.count <= rarest->holders.count ? *row : rarest;
            usual = !usual || (*row)->holders.count > usual->holders.count ? *row : usual;
        }
        if (rarest == usual)
            continue;
        const report_members *members = roster_describe(&counts->members, &rarest->holders);
        add_remark(shown, "setting", members,
                   SAY("%s is %s in %s, and %s in %s", variable->name, rarest->words, members->name,
                       usual->words,
                       rarest->holders.count + usual->holders.count == total
                           ? "the rest"
                           : SAY("%zu of the rest", usual->holders.count)));
    }
}

/* The gravest come first, and of those the ones that fewest records have. */
static int compare_findings(const void *a, const void *b)
{
    const tally_row *left = *(tally_row *const *)a, *right = *(tally_row *const *)b;
    if (left->finding->severity != right->finding->severity)
        return (int)right->finding->severity - (int)left->finding->severity;
    if (left->holders.count != right->holders.count)
        return left->holders.count < right->holders.count ? -1 : 1;
    return (left->number > right->number) - (left->number < right->number);
}

static void add_findings(tally *counts, report *shown)
{
    VEC_SORT(&counts->findings.rows, compare_findings);
    VEC_EACH(row, &counts->findings.rows) {
        report_finding finding = *(*row)->finding;
        finding.is_in_all = (*row)->holders.count == counts->members.count;
        finding.holders = roster_describe(&counts->members, &(*row)->gravest);
        roster_set_remove(&(*row)->holders, &(*row)->gravest);
        finding.milder =
            (*row)->holders.count ? roster_describe(&counts->members, &(*row)->holders) : NULL;
        /* A job's own words name one process. */
        if (finding.holders->are_several && !(*row)->example->shown.parts.count)
            finding.when = SAY("%s %s", finding.observed ? "observed in" : "predicted for",
                               finding.holders->name);
        if (VEC_PUSH(shown->memory, &shown->findings, finding))
            shown->counts[finding.severity]++;
    }
}

static report begin_one(tally *counts)
{
    const record *whole = counts->first[0];
    report made = whole->shown, *shown = &made;
    made.memory = counts->members.memory;
    const char *rank = whole->rank == RECORD_NONE ? "" : SAY("for rank %ld ", whole->rank);
    add_row(shown, "recorded",
            SAY("%son %s: %s", rank,
                whole->facts[RECORD_HOST] ? whole->facts[RECORD_HOST] : "an unknown host",
                describe_machine(shown, whole)));
    VEC_PUSH(made.memory, &made.comparison.classes,
             (report_class){.members = describe_one(counts, 0)});
    return made;
}

report comparison_report(tally *counts, comparison_style style)
{
    arena *memory = counts->members.memory;
    const size_t count = counts->members.count;
    roster_close(&counts->members);
    report shown = count == 1 ? begin_one(counts) : (report){.memory = memory, .status = -1};
    shown.action = "compare";
    shown.comparison.records = count;
    shown.verbose = counts->members.verbose;
    shown.strict |= style.strict;
    if (count > 1)
        VEC_PUSH(
            memory, &shown.headings,
            (report_heading){.line = text_format(memory, "mcaload: compared %zu records", count)});
    if (count == 2)
        compare_two(counts, &shown);
    add_absences(counts, &shown, style.is_whole);
    if (count > 2) {
        compare_many(counts, &shown);
        add_variables(counts, &shown);
    }
    if (count > 1)
        add_findings(counts, &shown);
    shown.failed |= shown.counts[MCALOAD_SEVERITY_ERROR] ||
                    (shown.strict && shown.counts[MCALOAD_SEVERITY_WARNING]);
    return shown;
}
