/* coll_base_rules: which component gets each call, and what a bad rule says. */
#include "job.h"
#include "support.h"

#include <string.h>

#define RULES "coll_base_verbose=10 coll_ml_priority=1 coll_base_rules="
#define FORM "FUNCTION[:FROM-TO]:COMPONENT, as in allreduce:64k-:ml,alltoall:basic"

/* An allreduce and a bcast of each size around 1k and 2k. */
static void call_around_the_bounds(member *self)
{
    static const size_t sizes[] = {1023, 1024, 1025, 2048, 2049};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        uint8_t data[2049];
        memset(data, 1, sizeof data);
        mcaload_coll_allreduce(self->comm, data, data, sizes[i], MCALOAD_COLL_UINT8,
                               MCALOAD_COLL_SUM, NULL);
        data[0] = (uint8_t)self->rank;
        mcaload_coll_bcast(self->comm, data, sizes[i], 1, NULL);
        expect(self, data[0] == 1 && data[sizes[i] - 1] == self->ranks, "wrong at %zu bytes",
               sizes[i]);
    }
}

TEST(the_first_rule_that_covers_a_call_chooses_its_component)
{
    job work = {.ranks = 4,
                .settings = RULES "allreduce:1k-2KiB:ml,allreduce:0x400-:basic,alltoall:basic",
                .body = call_around_the_bounds};
    run_job_on(&work, "sm sm sm sm sm basic sm sm");
    assert_has(work.log, "allreduce on 4 ranks: ml by the rule allreduce:1k-2KiB:ml, then basic by "
                         "the rule allreduce:0x400-:basic, then sm\n");
    assert_has(work.log, "bcast on 4 ranks: sm\n");
    assert_has(work.log, "sm served allreduce: 1 call\n");
    assert_has(work.log, "ml served allreduce: 3 calls\n");
    assert_has(work.log, "basic served allreduce: 1 call\n");
    assert_has(work.log, "sm served bcast: 5 calls\n");
}

TEST(the_usual_stack_serves_where_a_rules_component_declines)
{
    job work = {.ranks = 4,
                .settings = "coll_moody_priority=2 " RULES "allreduce:sm,bcast:-2k:moody",
                .node_of = two_to_a_node,
                .body = call_around_the_bounds};
    run_job_on(&work, "tuned moody tuned tuned tuned tuned tuned tuned");
    assert_has(work.log, "allreduce on 4 ranks: sm declined the rule allreduce:sm, then tuned\n");
    assert_has(work.log, "tuned served allreduce: 5 calls\n");
    assert_has(work.log, "moody served bcast: 2 calls\n");
    assert_has(work.log, "tuned served bcast: 3 calls\n");
    assert_null(strstr(work.log, "mca_coll_ml.so"));
}

static void assert_refused(const char *settings, const char *cause, const char *way_out)
{
    mcaload_framework *framework;
    mcaload_error error;
    assert_int_equal(open_coll(settings, NULL, &framework, &error), MCALOAD_ERR_SETTING);
    assert_null(framework);
    assert_has(error.message, cause);
    assert_has(error.message, way_out);
}

TEST(a_malformed_rule_is_an_error_that_shows_the_form)
{
    static const char *const cases[][2] = {
        {"basic", "is not valid"},
        {"bcast:1-2:", "is not valid"},
        {"bcast:basic,scan:basic", "the functions are barrier|bcast|"},
        {"all:basic", "is not valid"},
        {"bcast:64k:basic", "is not valid"},
        {"bcast::basic", "is not valid"},
        {"bcast:1q-:basic", "is not valid"},
        {"bcast:1--2:basic", "is not valid"},
        {"bcast:1-:basic:sm", "is not valid"},
        {"bcast:64k-", "is not valid"},
        {"bcast:bas\x1b", "\"bcast:bas\\x1b\""},
        {"bcast:-99999999999g:basic", "a size that cannot be read"},
        {"bcast:09-:basic", "a size that cannot be read"},
        {"bcast:basic,bcast:2k-1k:basic",
         "\"bcast:2k-1k:basic\" of coll_base_rules has a range that ends"},
        {"barrier:1-:basic", "a barrier has no size"},
        {"bcast:bassic", "names a component that is not in mca_base_component_path"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(formatted("coll_base_rules=%s", cases[i][0]), cases[i][1], FORM);
}

TEST(a_rule_for_a_component_that_is_never_loaded_is_an_error)
{
    assert_refused("coll_base_rules=allreduce:ml", "priority 0", "set coll_ml_priority to 1");
    assert_refused("coll=^basic coll_base_rules=bcast:basic", "excluded by coll=^basic",
                   "allow it");
}

TEST(a_rule_may_name_each_function)
{
    const char *rules = "", *name;
    for (int i = 0; (name = mcaload_coll_function_name((mcaload_coll_function)i)); i++)
        rules = formatted("%s%s:basic,", rules, name);
    run_job_on(&(job){.ranks = 2, .settings = formatted("coll_base_rules=%s", rules)},
               "basic basic basic basic basic basic basic basic");
}

TEST(the_command_shows_and_checks_the_parameters_of_the_framework)
{
    assert_has(must("mcaload --params coll"), "coll_base_host_buffers = false\n");
    assert_has(must("! mcaload --params coll_base_host_buffers=maybe 2>&1"), "is not a boolean");
    assert_has(must("! mcaload --params coll_base_rules=allreduce:64k:ml 2>&1"), FORM);
}

TEST(an_error_names_where_the_rule_was_set)
{
    assert_has(must("! MCALOAD_MCA_coll_base_rules=' bcast : 1 - : basic ,, gather:x ,' "
                    "mcaload-coll-example 2 2>&1"),
               "MCALOAD_MCA_coll_base_rules: the rule \"gather:x\"");
}

TEST(a_rules_component_that_fails_or_lacks_the_function_is_an_error_on_all_ranks)
{
    job work = {.ranks = 3,
                .settings = "coll_moody_priority=1 " RULES "bcast:moody",
                .odd_settings = "coll_moody_mood=query_fails",
                .odd_rank = 1};
    assert_all_fail(&work, MCALOAD_ERR_COMPONENT, "cannot be used on rank 1");
    work.odd_settings = "coll_moody_mood=enable_fails";
    assert_all_fail(&work, MCALOAD_ERR_COMPONENT, "take it out of coll_base_rules");
    work.odd_settings = "coll_moody_mood=query_declines";
    run_job_on(&work, "sm sm sm sm sm sm sm sm");
    assert_all_fail(&(job){.ranks = 2, .settings = "coll_moody_priority=1 " RULES "gather:moody"},
                    MCALOAD_ERR_COMPONENT, "does not offer that function");
}

TEST(ranks_must_have_the_same_rules)
{
    assert_all_fail(
        &(job){.ranks = 3, .odd_settings = "coll_base_rules=bcast:basic", .odd_rank = 2},
        MCALOAD_ERR_RANKS, "coll_base_rules");
}
