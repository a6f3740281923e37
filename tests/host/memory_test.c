/* Linked with the library's objects and --wrap, so that only mcaload's own allocations fail. */
#include "ranks.h"

#include <string.h>

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);

static _Thread_local int countdown; /* the allocation that takes it to 0 fails */
static int first_countdown;
static bool struck;

static bool must_fail(void)
{
    return countdown > 0 && --countdown == 0 && (struck = true);
}

void *__wrap_malloc(size_t size)
{
    return must_fail() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return must_fail() ? NULL : __real_calloc(count, size);
}

static void start_counting(void)
{
    countdown = first_countdown;
}

static void starve_one_rank(const char *settings, const char *order)
{
    for (first_countdown = 1, struck = true; struck; first_countdown++) {
        rank ranks[RANKS] = {{.coll = coll_with(settings)},
                             {.coll = coll_with(settings), .before = start_counting},
                             {.coll = coll_with(settings)}};
        struck = false;
        select_together(ranks, 9);
        const bool failed = ranks[1].status != MCALOAD_OK;
        assert_int_equal(ranks[1].status, failed && struck ? MCALOAD_ERR_MEMORY : MCALOAD_OK);
        for (int i = 0; i < RANKS; i += 2) {
            assert_int_equal(ranks[i].status, failed ? MCALOAD_ERR_RANKS : MCALOAD_OK);
            if (failed)
                assert_has(ranks[i].error.message, "out of memory");
            else
                assert_string_equal(ranks[i].order, order);
        }
    }
    assert_true(first_countdown > 5);
}

TEST(a_rank_that_runs_out_of_memory_leaves_no_other_waiting)
{
    starve_one_rank("coll=tuned,han coll_tuned_query=decline mcaload_verify=off", "han:30 ");
    starve_one_rank(IN_STACK "mcaload_verify=off", "han:50 ml:30 basic:10 ");
}

static mcaload_status open_and_close(void)
{
    static const mcaload_param style = {"style", "a", "a,b", "", MCALOAD_TYPE_ENUM, false};
    const mcaload_context_options options = {
        .size = sizeof options, .component_path = STOCK ":missing", .log = record_line};
    mcaload_framework_options framework = coll_options;
    framework.params = &style;
    framework.param_count = 1;
    mcaload_context *context;
    mcaload_framework *coll = NULL;
    mcaload_status status = mcaload_context_new(&options, &context, NULL);
    status = status ? status : mcaload_context_add_builtin(context, &mcaload_entry_coll_sm, NULL);
    status = status ? status : mcaload_context_set(context, "coll_base_style", "b", NULL);
    status = status ? status : mcaload_framework_open(context, &framework, &coll, NULL);
    countdown = 0;
    if (status == MCALOAD_OK)
        assert_string_equal(selection_order(coll), "sm:70 basic:5 ");
    mcaload_framework_close(coll);
    mcaload_context_free(context);
    return status;
}

TEST(reading_settings_and_manifests_survives_the_failure_of_each_allocation)
{
    must("mkdir .mcaload");
    write_file(".mcaload/mca-params.conf",
               "coll = \"^tuned, han, ml, mll\" # why\n-mca coll_basic_priority 5\ncol = x\n");
    for (first_countdown = 1, struck = true; struck; first_countdown++) {
        struck = false;
        start_counting();
        const mcaload_status status = open_and_close();
        assert_int_equal(status, struck ? MCALOAD_ERR_MEMORY : MCALOAD_OK);
        logged();
    }
    assert_true(first_countdown > 5);
}
