/* Components that require other frameworks, and optional extensions. */
#include "ranks.h"

#include <pthread.h>
#include <string.h>

#define VERBOSE "coll_base_verbose=1 btl_base_verbose=1 topo_base_verbose=1 "

static const mcaload_module *required_by(const mcaload_module *module, const char *framework)
{
    const mcaload_services *host = puppet_of(module)->host;
    return host->required(host, framework);
}

static const mcaload_module *topo_under(const mcaload_module *han)
{
    return required_by(required_by(han, "btl"), "topo");
}

/* The calls that the puppets have logged, as "topo/fine: open,". */
static const char *calls(void)
{
    write_file("log", logged());
    return must("grep -E ': (open|release|close)$' log | tr '\\n' ,");
}

TEST(frameworks_open_on_demand_in_order_and_close_in_reverse)
{
    mcaload_framework *coll = coll_with(IN_STACK VERBOSE);
    must("test ! -e constructed");
    mcaload_module *han = first_module(coll);
    assert_string_equal(read_file("constructed"), "fine\nucx\nhan\n");
    assert_string_equal(calls(), "topo/fine: open,btl/ucx: open,coll/han: open,");
    mcaload_framework_close(coll);
    mcaload_module_release(han);
    assert_string_equal(calls(), "coll/han: release,coll/han: close,btl/ucx: release,"
                                 "btl/ucx: close,topo/fine: release,topo/fine: close,");
    assert_false(is_mapped("mca_topo_"));
}

TEST(the_order_of_closing_is_the_same_in_whatever_order_the_host_lets_go)
{
    enum {
        THINGS = 6,
        ORDERS = 720,
        STRIDE = 7
    };
    for (int order = 0; order < ORDERS; order += STRIDE) {
        mcaload_context *context = context_with(IN_STACK VERBOSE "mcaload_verify=off");
        mcaload_framework *frameworks[] = {framework_in(context, "topo"),
                                           framework_in(context, "btl"), coll_in(context)};
        mcaload_module *modules[] = {first_module(frameworks[0]), first_module(frameworks[1]),
                                     first_module(frameworks[2])};
        mcaload_context_free(context);
        int left[THINGS] = {0, 1, 2, 3, 4, 5};
        for (int count = THINGS, rest = order; count; rest /= count--) {
            const int thing = left[rest % count];
            left[rest % count] = left[count - 1];
            if (thing < 3)
                mcaload_framework_close(frameworks[thing]);
            else
                mcaload_module_release(modules[thing - 3]);
        }
        const char *log = logged();
        const char *han = strstr(log, "coll/han: close\n"), *ucx = strstr(log, "btl/ucx: close\n");
        assert_true(han && han < strstr(log, "btl/ucx: release\n"));
        assert_true(ucx && ucx < strstr(log, "topo/fine: release\n"));
        assert_int_equal(count_of(log, ": close\n"), 3);
    }
}

TEST(a_component_gets_the_module_that_the_host_holds_and_not_the_best)
{
    mcaload_context *context = context_with(IN_STACK "topo=flat");
    mcaload_framework *topo = framework_in(context, "topo");
    mcaload_module *own = first_module(topo);
    assert_ok(mcaload_context_unset(context, "topo", &error));
    mcaload_framework *coll = coll_in(context);
    mcaload_module *han = first_module(coll);
    assert_ptr_equal(topo_under(han), own);
    assert_false(is_mapped("mca_topo_fine"));
    mcaload_module_release(own);
    mcaload_framework_close(topo);
    assert_string_equal(puppet_of(topo_under(han))->name(), "flat");
    mcaload_module_release(han);
    mcaload_framework_close(coll);
    mcaload_context_free(context);
}

TEST(what_is_opened_on_demand_follows_the_settings_of_the_program)
{
    mcaload_framework *coll = coll_with(IN_STACK "topo_flat_priority=90 topo_flat_count=17");
    mcaload_module *han = first_module(coll);
    const puppet_module *topo = puppet_of(topo_under(han));
    assert_string_equal(topo->name(), "flat");
    assert_int_equal(topo->host->number(topo->host, "count"), 17);
    mcaload_module_release(han);
    mcaload_framework_close(coll);
}

TEST(components_share_one_module_and_the_host_gets_it_too_if_it_asks_later)
{
    mcaload_context *context = context_with(IN_STACK VERBOSE);
    mcaload_framework *coll = coll_in(context);
    mcaload_selection *selection;
    mcaload_module *han, *ml;
    assert_ok(mcaload_selection_new(coll, NULL, &selection, &error));
    assert_ok(mcaload_selection_next(selection, &han, &error));
    assert_ok(mcaload_selection_next(selection, &ml, &error));
    assert_ptr_equal(required_by(ml, "topo"), topo_under(han));
    mcaload_framework *topo = framework_in(context, "topo");
    mcaload_module *own = first_module(topo);
    assert_ptr_equal(own, topo_under(han));
    assert_int_equal(count_of(logged(), "topo/fine: query\n"), 1);
    mcaload_module *second = first_module(topo);
    assert_ptr_not_equal(second, own);
    mcaload_module *modules[] = {own, second, han, ml};
    for (int i = 0; i < 4; i++)
        mcaload_module_release(modules[i]);
    mcaload_selection_free(selection);
    mcaload_framework_close(topo);
    mcaload_framework_close(coll);
    mcaload_context_free(context);
}

TEST(a_host_that_has_changed_a_parameter_since_gets_a_module_of_its_own)
{
    mcaload_context *context = context_with(IN_STACK);
    mcaload_framework *coll = coll_in(context);
    mcaload_module *han = first_module(coll);
    assert_ok(mcaload_context_set(context, "topo_fine_count", "9", &error));
    mcaload_framework *topo = framework_in(context, "topo");
    mcaload_module *own = first_module(topo);
    assert_int_equal(puppet_of(own)->host->number(puppet_of(own)->host, "count"), 9);
    mcaload_module_release(own);
    mcaload_module_release(han);
    mcaload_framework_close(topo);
    mcaload_framework_close(coll);
    mcaload_context_free(context);
}

TEST(a_module_is_reached_from_another_namespace)
{
    mcaload_framework *coll = coll_with(IN_STACK VERBOSE "mcaload_isolation=namespace");
    mcaload_module *han = first_module(coll);
    assert_int_equal(mcaload_module_describe(han)->isolation, MCALOAD_ISOLATION_NAMESPACE);
    assert_int_equal(mcaload_module_describe(topo_under(han))->isolation,
                     MCALOAD_ISOLATION_NAMESPACE);
    assert_has(logged(), "btl/ucx: fine\n");
    mcaload_module_release(han);
    mcaload_framework_close(coll);
}

/* The first candidate of that name, after a whole selection. */
static void assert_left_out(mcaload_framework *coll, const char *name, mcaload_outcome outcome,
                            const char *reason)
{
    mcaload_selection *selection;
    mcaload_module *module;
    assert_ok(mcaload_selection_new(coll, NULL, &selection, &error));
    assert_ok(mcaload_selection_next(selection, &module, &error));
    assert_string_equal(puppet_of(module)->name(), "basic");
    const mcaload_candidate *each;
    for (size_t i = 0; strcmp((each = mcaload_selection_candidate(selection, i))->name, name) != 0;)
        i++;
    assert_int_equal(each->outcome, outcome);
    assert_has(each->reason, reason);
    assert_lacks(read_file("constructed"), name);
    mcaload_module_release(module);
    mcaload_selection_free(selection);
    mcaload_framework_close(coll);
}

TEST(a_component_is_not_loaded_if_its_requirement_cannot_be_met)
{
    assert_left_out(coll_with(IN_STACK "topo=^fine topo_flat_priority=0"), "han",
                    MCALOAD_OUTCOME_UNMET,
                    "it requires the framework btl, which has no wanted component: ucx (it "
                    "requires the framework topo");
    assert_string_equal(read_file("constructed"), "basic\n");
    assert_left_out(coll_with(IN_STACK "topo_fine_open=decline topo_flat_query=decline"), "ml",
                    MCALOAD_OUTCOME_DECLINED,
                    "coll/ml requires topo: no topo component can be used: fine (open declined");
}

TEST(an_include_list_that_cannot_be_met_is_an_error)
{
    mcaload_module *module;
    mcaload_framework *coll = coll_with(IN_STACK "coll=ml topo=^fine,flat");
    assert_fails(mcaload_select_one(coll, NULL, &module, &error), MCALOAD_ERR_COMPONENT,
                 "it requires the framework topo");
    mcaload_framework_close(coll);
    coll = coll_with(IN_STACK "topo=fine topo_fine_open=fail");
    assert_fails(mcaload_select_one(coll, NULL, &module, &error), MCALOAD_ERR_COMPONENT,
                 "btl/ucx requires topo: the program: topo=fine asks for fine");
    mcaload_framework_close(coll);
}

TEST(a_framework_that_the_host_opened_from_another_directory_meets_a_requirement)
{
    must("mkdir only && cp " STACK "/mca_coll_ml.so only");
    mcaload_context *context = context_with(IN_STACK);
    mcaload_framework *topo = framework_in(context, "topo");
    assert_ok(mcaload_context_set(context, "mca_base_component_path", "only", &error));
    mcaload_framework *coll = coll_in(context);
    assert_string_equal(selection_order(coll), "ml:30 ");
    mcaload_framework_close(topo);
    mcaload_framework_close(coll);
    mcaload_context_free(context);
}

TEST(a_cycle_is_an_error_that_shows_it_even_through_an_open_framework)
{
    mcaload_context *context = context_with("mca_base_component_path=" STACK ":" LOOP);
    mcaload_framework *coll, *topo;
    assert_fails(mcaload_framework_open(context, &coll_options, &coll, &error),
                 MCALOAD_ERR_COMPONENT,
                 "cycle: coll/han requires btl, btl/ucx requires topo, topo/back requires coll; "
                 "leave one of these out, with topo=^back or btl=^ucx or coll=^han");
    assert_ok(mcaload_context_set(context, "topo", "^back", &error));
    coll = coll_in(context);
    assert_ok(mcaload_context_unset(context, "topo", &error));
    assert_ok(mcaload_context_set(context, "coll", "basic", &error));
    const mcaload_framework_options options = {
        .size = sizeof options, .name = "topo", .interface_version = 1};
    assert_fails(mcaload_framework_open(context, &options, &topo, &error), MCALOAD_ERR_COMPONENT,
                 "cycle: topo/back requires coll, coll/han requires btl");
    mcaload_framework_close(coll);
    mcaload_context_free(context);
}

TEST(asking_for_a_framework_that_is_not_required_logs_an_error)
{
    mcaload_framework *coll = coll_with(IN_STACK);
    mcaload_module *han = first_module(coll);
    assert_null(required_by(han, "topo"));
    assert_has(logged(), "error: coll/han asked for a module of \"topo\"");
    mcaload_module_release(han);
    mcaload_framework_close(coll);
}

/* ---- Ranks and threads ---- */

static void assert_order(const rank *ranks, const char *order)
{
    for (int i = 0; i < RANKS; i++) {
        assert_int_equal(ranks[i].status, MCALOAD_OK);
        assert_string_equal(ranks[i].order, order);
    }
}

TEST(ranks_all_fall_back_if_one_cannot_use_the_best_required_component)
{
    rank ranks[RANKS] = {{.coll = coll_with(IN_STACK VERBOSE)},
                         {.coll = coll_with(IN_STACK VERBOSE "topo_fine_open=decline")},
                         {.coll = coll_with(IN_STACK VERBOSE)}};
    select_together(ranks, 9);
    assert_order(ranks, "han:50 ml:30 basic:10 ");
    const char *log = logged();
    assert_int_equal(count_of(log, "coll/ml: flat\n"), 2 * RANKS);
    assert_lacks(log, ": fine\n");
}

/* A rank whose host has selected a topo module by itself. */
static mcaload_framework *coll_beside(const char *settings, mcaload_module **own)
{
    mcaload_context *context = context_with(settings);
    mcaload_framework *topo = framework_in(context, "topo"), *coll = coll_in(context);
    if (own)
        *own = first_module(topo);
    else
        mcaload_module_release(first_module(topo));
    mcaload_framework_close(topo);
    mcaload_context_free(context);
    return coll;
}

TEST(ranks_take_the_component_that_one_of_them_holds_already)
{
    mcaload_module *own;
    rank ranks[RANKS] = {{.coll = coll_beside(IN_STACK VERBOSE, NULL)},
                         {.coll = coll_beside(IN_STACK VERBOSE "topo_fine_answer=5", &own)},
                         {.coll = coll_with(IN_STACK VERBOSE)}};
    select_together(ranks, 9);
    assert_order(ranks, "han:50 ml:30 basic:10 ");
    assert_int_equal(count_of(logged(), "coll/ml: flat\n"), 2 * RANKS);
    mcaload_module_release(own);
}

TEST(ranks_that_hold_different_modules_all_leave_the_component_out)
{
    mcaload_module *own[RANKS];
    rank ranks[RANKS] = {{.coll = coll_beside(IN_STACK, &own[0])},
                         {.coll = coll_beside(IN_STACK "topo_fine_open=decline", &own[1])},
                         {.coll = coll_beside(IN_STACK, &own[2])}};
    select_together(ranks, 9);
    assert_order(ranks, "basic:10 ");
    for (int i = 0; i < RANKS; i++)
        mcaload_module_release(own[i]);
}

TEST(a_difference_in_a_required_framework_is_named_on_all_ranks)
{
    static const char *const cases[][2] = {{"topo_flat_count=5", "ranks differ in topo_flat_count"},
                                           {"btl_ucx_ratio=0.25", "ranks differ in btl_ucx_ratio"},
                                           {"topo=^fine,flat", "it requires the framework btl"}};
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) {
        rank ranks[RANKS] = {{.coll = coll_with(IN_STACK "btl_ucx_ratio=5e-1")},
                             {.coll = coll_with(formatted("%s%s", IN_STACK, cases[at][0]))},
                             {.coll = coll_with(IN_STACK)}};
        select_together(ranks, 9);
        for (int i = 0; i < RANKS; i++) {
            assert_int_equal(ranks[i].status, MCALOAD_ERR_RANKS);
            assert_has(ranks[i].error.message, cases[at][1]);
        }
    }
}

TEST(ranks_that_all_declare_a_required_framework_compare_its_own_parameters)
{
    static const mcaload_param depth = {"depth", "1", .type = MCALOAD_TYPE_INT};
    const mcaload_framework_options options = {sizeof options, "topo", 1, .params = &depth,
                                               .param_count = 1};
    rank ranks[RANKS] = {0};
    mcaload_framework *topo[RANKS];
    for (int i = 0; i < RANKS; i++) {
        mcaload_context *context = context_with(i ? IN_STACK : IN_STACK "topo_base_depth=2");
        assert_ok(mcaload_framework_open(context, &options, &topo[i], &error));
        ranks[i].coll = coll_in(context);
        mcaload_context_free(context);
    }
    select_together(ranks, 9);
    for (int i = 0; i < RANKS; i++) {
        assert_has(ranks[i].error.message, "ranks differ in topo_base_depth");
        mcaload_framework_close(topo[i]);
    }
}

static pthread_barrier_t all_hold;

/* Opens a framework of its own in the shared context, and returns the topo that its han got. */
static void *select_and_wait(void *context)
{
    mcaload_framework *coll = NULL;
    mcaload_module *han = NULL;
    mcaload_framework_open(context, &coll_options, &coll, NULL);
    mcaload_select_one(coll, NULL, &han, NULL);
    void *topo = han ? mcaload_module_get(topo_under(han)) : NULL;
    pthread_barrier_wait(&all_hold);
    mcaload_module_release(han);
    mcaload_framework_close(coll);
    return topo;
}

TEST(threads_that_first_need_a_framework_at_once_end_with_one_module)
{
    enum {
        THREADS = 4
    };
    mcaload_context *context = context_with(IN_STACK);
    pthread_barrier_init(&all_hold, NULL, THREADS);
    for (int round = 0; round < 20; round++) {
        pthread_t threads[THREADS];
        void *topo[THREADS];
        for (int i = 0; i < THREADS; i++)
            assert_int_equal(pthread_create(&threads[i], NULL, select_and_wait, context), 0);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], &topo[i]);
        assert_non_null(topo[0]);
        for (int i = 1; i < THREADS; i++)
            assert_ptr_equal(topo[i], topo[0]);
    }
    mcaload_context_free(context);
}
