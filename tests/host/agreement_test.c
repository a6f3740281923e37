#include "ranks.h"

#include <string.h>

typedef struct job {
    rank ranks[RANKS];
} job;

static job run(const char *first, const char *second, const char *third, int most)
{
    job made = {
        {{.coll = coll_with(first)}, {.coll = coll_with(second)}, {.coll = coll_with(third)}}};
    select_together(made.ranks, most);
    return made;
}

static void assert_all_get(job done, const char *order, int rounds)
{
    for (int i = 0; i < RANKS; i++) {
        assert_int_equal(done.ranks[i].status, MCALOAD_OK);
        assert_string_equal(done.ranks[i].order, order);
        assert_int_equal(done.ranks[i].rounds, rounds);
    }
}

static void assert_all_hear(job done, const char *what, const char *one, const char *other)
{
    for (int i = 0; i < RANKS; i++) {
        assert_int_equal(done.ranks[i].status, MCALOAD_ERR_RANKS);
        assert_string_equal(done.ranks[i].error.message, done.ranks[0].error.message);
    }
    assert_has(done.ranks[0].error.message, what);
    assert_has(done.ranks[0].error.message, one);
    assert_has(done.ranks[0].error.message, other);
}

TEST(ranks_that_agree_spend_one_round_and_one_for_each_component_reached)
{
    assert_all_get(run("", "", "", 1), "tuned:50 ", 2);
    assert_all_get(run("", "", "", 9), "tuned:50 han:30 sm:30 basic:10 ", 5);
}

TEST(only_what_all_ranks_hold_is_given_out_at_its_lowest_priority)
{
    assert_all_get(run("coll_tuned_answer=20", "coll_han_open=fail", "coll_basic_query=decline", 9),
                   "sm:30 tuned:20 ", 5);
}

TEST(ranks_may_differ_in_spelling_paths_verbosity_and_isolation)
{
    must("cp -r " STOCK " own");
    assert_all_get(run("coll_sm_chunk=0x10000 coll=^ml coll_sm_fast=OFF",
                       "mca_base_component_path=own coll_ml_count=9",
                       "coll_base_verbose=9 mcaload_isolation=local mcaload_verify=warn", 1),
                   "tuned:50 ", 2);
}

TEST(a_differing_parameter_is_named_with_both_values)
{
    assert_all_hear(run("", "coll_tuned_label=fancy", "", 1), "ranks differ in coll_tuned_label",
                    "\"plain\" (from the default)", "\"fancy\" (from the program)");
    assert_all_hear(run("coll_basic_priority=99", "", "", 1), "coll_basic_priority", "\"99\"",
                    "\"10\"");
    assert_all_hear(run("", "", "coll_sm_algorithm=tree", 1), "coll_sm_algorithm", "Tree", "auto");
}

TEST(a_difference_is_found_among_more_parameters_than_one_round_holds)
{
    const char *all_five = "coll_ml_priority=1";
    assert_all_hear(run(all_five, all_five, "coll_ml_priority=1 coll_tuned_priority=7", 1),
                    "coll_tuned_priority", "\"7\"", "\"50\"");
}

TEST(three_different_values_give_two_of_them_whole)
{
    const job done = run("coll_han_label=alpha", "coll_han_label=omega", "coll_han_label=gamma", 1);
    const char *message = done.ranks[0].error.message;
    assert_all_hear(done, "coll_han_label", "on some", "on others");
    assert_int_equal(count_of(message, "\"alpha\"") + count_of(message, "\"omega\"") +
                         count_of(message, "\"gamma\""),
                     2);
}

TEST(a_component_that_some_ranks_lack_is_named_with_the_cause)
{
    must("cp -r " STOCK " own; rm own/mca_coll_tuned.so");
    assert_all_hear(run("", "coll=^han", "", 1), "the component coll/han", "release 1.0",
                    "excluded by coll=^han");
    assert_all_hear(run("", "", "mca_base_component_path=own", 1), "the component coll/tuned",
                    "/mca_coll_tuned.so", "not installed");
    assert_all_hear(run("coll_ml_priority=1", "", "", 1), "the component coll/ml", "release 1.0",
                    "priority 0");
    assert_all_hear(run("", "mca_base_component_path=" NEWER ":" STOCK, "", 1),
                    "the component coll/han", "release 1.0", "release 2.0");
}

TEST(a_frameworks_own_parameters_count_unless_they_are_per_rank)
{
    static const mcaload_param params[] = {
        {"spin", "1", .type = MCALOAD_TYPE_INT, .per_rank = true},
        {"width", "1", .type = MCALOAD_TYPE_INT}};
    mcaload_framework_options options = coll_options;
    options.params = params;
    options.param_count = 2;
    job done = {0};
    for (int i = 0; i < RANKS; i++) {
        mcaload_context *context =
            context_with(formatted("coll_base_spin=%d coll_base_width=%d", i, i / 2));
        assert_ok(mcaload_framework_open(context, &options, &done.ranks[i].coll, &error));
        mcaload_context_free(context);
    }
    select_together(done.ranks, 1);
    assert_all_hear(done, "ranks differ in coll_base_width", "\"0\"", "\"1\"");
}

TEST(a_requested_component_that_fails_on_one_rank_fails_all_with_its_reason)
{
    const job done = run("coll=sm", "coll=sm coll_sm_query=fail", "coll=sm", 1);
    for (int i = 0; i < RANKS; i++) {
        assert_int_equal(done.ranks[i].status, i == 1 ? MCALOAD_ERR_COMPONENT : MCALOAD_ERR_RANKS);
        assert_has(done.ranks[i].error.message, "asks for sm, which cannot be used: query failed");
    }
}

TEST(a_rank_whose_framework_did_not_open_can_release_the_others)
{
    job done = {{{.coll = coll_with("")}, {.coll = NULL}, {.coll = coll_with("")}}};
    select_together(done.ranks, 1);
    assert_int_equal(done.ranks[1].status, MCALOAD_ERR_USAGE);
    assert_int_equal(done.ranks[2].status, MCALOAD_ERR_RANKS);
    assert_has(done.ranks[0].error.message, "another rank failed: there is no open framework");
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the callback's type */
static bool fail_in_time(void *data, int64_t *values, size_t count)
{
    (void)values;
    (void)count;
    return (*(int *)data)-- > 0;
}

TEST(a_failing_agree_callback_is_an_error)
{
    mcaload_framework *coll = coll_with("");
    for (int rounds = 0; rounds < 2; rounds++) {
        int left = rounds;
        const mcaload_selection_options options = {
            .size = sizeof options, .agree = fail_in_time, .agree_data = &left};
        mcaload_module *module;
        assert_fails(mcaload_select_one(coll, &options, &module, &error), MCALOAD_ERR_RANKS,
                     "the agree callback failed");
        assert_int_equal(left, -1);
    }
    mcaload_framework_close(coll);
}
