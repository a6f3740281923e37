#include "harness.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

static const char *label_of(const mcaload_module *module)
{
    const mcaload_services *host = puppet_of(module)->host;
    return host->text(host, "label");
}

static mcaload_module *pick_from(mcaload_framework *coll)
{
    mcaload_module *module;
    assert_ok(mcaload_select_one(coll, NULL, &module, &error));
    mcaload_framework_close(coll);
    return module;
}

static void assert_calls_are_paired(const char *calls)
{
    assert_int_equal(count_of(calls, ": open\n"), count_of(calls, ": close\n"));
    assert_int_equal(count_of(calls, ": query\n"), count_of(calls, ": release\n"));
}

/* The selection is left holding tuned's module, which it has not given out. */
static void let_go_in_order(int permutation)
{
    mcaload_context *context = context_with("coll_base_verbose=1 coll_tuned_answer=1");
    mcaload_framework *coll = coll_in(context);
    mcaload_selection *selection;
    mcaload_module *modules[2];
    assert_ok(mcaload_selection_new(coll, NULL, &selection, &error));
    for (int i = 0; i < 2; i++)
        assert_ok(mcaload_selection_next(selection, &modules[i], &error));
    int left[] = {0, 1, 2, 3, 4};
    for (int count = 5; count; permutation /= count--) {
        const int which = left[permutation % count];
        left[permutation % count] = left[count - 1];
        if (which < 2) {
            assert_string_equal(puppet_of(modules[which])->name(), which ? "sm" : "han");
            assert_string_equal(label_of(modules[which]), "plain");
            mcaload_module_release(modules[which]);
        } else if (which == 2) {
            mcaload_selection_free(selection);
        } else if (which == 3) {
            mcaload_framework_close(coll);
        } else {
            mcaload_context_free(context);
        }
    }
    const char *calls = logged();
    assert_int_equal(count_of(calls, ": release\n"), 3);
    assert_calls_are_paired(calls);
    assert_lacks(strstr(calls, ": close\n"), ": release\n");
    assert_false(is_mapped("mca_coll_"));
}

TEST(every_order_of_letting_go_is_safe_and_unloads_everything)
{
    for (int permutation = 0; permutation < 120; permutation++)
        let_go_in_order(permutation);
    mcaload_module_release(NULL);
    mcaload_selection_free(NULL);
    mcaload_framework_close(NULL);
    mcaload_context_free(NULL);
}

TEST(two_contexts_share_a_file_and_keep_their_own_settings)
{
    mcaload_module *first = pick_from(coll_with("coll_tuned_label=first"));
    mcaload_module *second = pick_from(coll_with("coll_tuned_label=second"));
    assert_string_equal(read_file("constructed"), "tuned\n");
    assert_string_equal(label_of(first), "first");
    mcaload_module_release(first);
    assert_string_equal(label_of(second), "second");
    assert_string_equal(puppet_of(second)->name(), "tuned");
    mcaload_module_release(second);
    assert_false(is_mapped("mca_coll_"));
}

TEST(a_framework_keeps_the_settings_that_it_opened_with)
{
    mcaload_context *context = context_with("coll_tuned_label=before");
    mcaload_framework *early = coll_in(context);
    assert_ok(mcaload_context_set(context, "coll_tuned_label", "after", &error));
    mcaload_module *modules[] = {pick_from(early), pick_from(coll_in(context))};
    assert_string_equal(label_of(modules[0]), "before");
    assert_string_equal(label_of(modules[1]), "after");
    mcaload_module_release(modules[0]);
    mcaload_module_release(modules[1]);
    mcaload_context_free(context);
}

TEST(a_built_in_hides_the_file_of_its_name_and_obeys_the_same_settings)
{
    mcaload_context *context = context_with("coll_sm_label=inside");
    for (int i = 0; i < 2; i++)
        assert_ok(mcaload_context_add_builtin(context, &mcaload_entry_coll_sm, &error));
    mcaload_module *module = pick_from(coll_in(context));
    assert_int_equal(mcaload_module_describe(module)->priority, 70);
    assert_int_equal(mcaload_module_describe(module)->isolation, MCALOAD_ISOLATION_BUILTIN);
    assert_string_equal(label_of(module), "inside");
    assert_false(is_mapped("mca_coll_"));
    mcaload_module_release(module);

    assert_fails(mcaload_context_set(context, "coll_sm_chunk", "big", &error), MCALOAD_ERR_SETTING,
                 "is not an integer");
    assert_ok(mcaload_context_set(context, "coll", "^sm", &error));
    module = pick_from(coll_in(context));
    assert_string_equal(puppet_of(module)->name(), "tuned");
    mcaload_module_release(module);
    mcaload_context_free(context);
}

TEST(a_host_with_only_built_ins_needs_no_directory)
{
    const mcaload_context_options options = {
        .size = sizeof options, .component_path = "/nonexistent", .log = record_line};
    mcaload_context *context;
    logged();
    assert_ok(mcaload_context_new(&options, &context, &error));
    assert_ok(mcaload_context_add_builtin(context, &mcaload_entry_coll_sm, &error));
    mcaload_module_release(pick_from(coll_in(context)));
    assert_string_equal(logged(), "");
    mcaload_context_free(context);
}

static mcaload_result offer_the_state(void *state, const void *request, mcaload_answer *answer,
                                      mcaload_reason *reason)
{
    (void)request;
    (void)reason;
    answer->module = state;
    return MCALOAD_ACCEPT;
}

MCALOAD_MANIFEST(coll, bare, "1", 1, 99, "Has nothing but a query");
MCALOAD_PARAM_INT(coll, bare, depth, "7", "");
MCALOAD_ENTRY(coll, bare, NULL, offer_the_state, NULL, NULL);
MCALOAD_ENTRY(coll, undescribed, NULL, offer_the_state, NULL, NULL);
MCALOAD_MANIFEST(coll, careless, "1", 1, 99, "Has a default that does not parse");
MCALOAD_PARAM_SIZE(coll, careless, depth, "-1", "");
MCALOAD_ENTRY(coll, careless, NULL, offer_the_state, NULL, NULL);

TEST(only_query_is_required_of_a_component)
{
    mcaload_context *context = context_with("");
    assert_ok(mcaload_context_add_builtin(context, &mcaload_entry_coll_bare, &error));
    mcaload_module *module = pick_from(coll_in(context));
    const mcaload_services *host = mcaload_module_get(module);
    assert_int_equal(host->number(host, "depth"), 7);
    assert_string_equal(host->text(host, "width"), "");
    assert_has(logged(), "error: coll/bare asked for the parameter \"width\"");
    mcaload_module_release(module);
    mcaload_context_free(context);
}

TEST(an_unsound_built_in_is_refused)
{
    static const mcaload_component twin = {sizeof twin, "coll", "sm", .query = offer_the_state};
    static const mcaload_component mute = {sizeof mute, "coll", "bare", .query = NULL};
    mcaload_context *context = context_with("");
    assert_fails(mcaload_context_add_builtin(context, &mcaload_entry_coll_undescribed, &error),
                 MCALOAD_ERR_USAGE, "manifest");
    assert_fails(mcaload_context_add_builtin(context, &mcaload_entry_coll_careless, &error),
                 MCALOAD_ERR_USAGE, "the parameter depth has the default \"-1\"");
    assert_fails(mcaload_context_add_builtin(context, &mute, &error), MCALOAD_ERR_USAGE,
                 "no query");
    assert_ok(mcaload_context_add_builtin(context, &mcaload_entry_coll_sm, &error));
    assert_fails(mcaload_context_add_builtin(context, &twin, &error), MCALOAD_ERR_USAGE,
                 "already has another built-in coll/sm");
    mcaload_context_free(context);
}

enum {
    THREADS = 6,
    ROUNDS = 10
};

typedef struct crowd {
    mcaload_context *context;
    mcaload_framework *coll;
    pthread_barrier_t together;
    atomic_int tickets, right_answers;
} crowd;

static void run_crowd(crowd *all, void *(*body)(void *))
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&all->together, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, body, all), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&all->together);
}

static void count_if_picked(crowd *all, mcaload_framework *coll, const void *request,
                            const char *name)
{
    const mcaload_selection_options options = {.size = sizeof options, .request = request};
    mcaload_module *module;
    if (mcaload_select_one(coll, &options, &module, NULL) == MCALOAD_OK)
        all->right_answers += strcmp(puppet_of(module)->name(), name) == 0;
    mcaload_module_release(module);
}

static void *use_everything(void *data)
{
    crowd *all = data;
    char name[32];
    (void)snprintf(name, sizeof name, "coll_base_from%d", all->tickets++);
    pthread_barrier_wait(&all->together);
    for (int i = 0; i < ROUNDS; i++) {
        mcaload_framework *own = NULL;
        count_if_picked(all, all->coll, NULL, "tuned");
        if (mcaload_context_add_builtin(all->context, &mcaload_entry_coll_sm, NULL) ||
            mcaload_context_set(all->context, i ? "coll_sm_answer" : name, "1", NULL) ||
            mcaload_framework_open(all->context, &coll_options, &own, NULL))
            return NULL;
        count_if_picked(all, own, NULL, "tuned");
        mcaload_framework_close(own);
    }
    return NULL;
}

TEST(threads_may_share_a_context_and_a_framework)
{
    crowd all = {.context = context_with("coll_base_verbose=1 coll_sm_answer=1")};
    all.coll = coll_in(all.context);
    run_crowd(&all, use_everything);
    mcaload_framework_close(all.coll);
    assert_int_equal(all.right_answers, THREADS * ROUNDS * 2);
    assert_calls_are_paired(logged());
    assert_false(is_mapped("mca_coll_"));

    /* No thread's setting was lost to another's. */
    mcaload_framework_close(coll_in(all.context));
    assert_int_equal(count_of(logged(), "there is no parameter coll_base_from"), THREADS);
    mcaload_context_free(all.context);
}

static void meet(void *data)
{
    pthread_barrier_wait(&((crowd *)data)->together);
}

static void meet_inside_open(void *data, mcaload_log_level level, const char *line)
{
    record_line(NULL, level, line);
    if (strcmp(line, "coll/tuned: open") == 0)
        meet(data);
}

static void *meet_inside_query(void *data)
{
    crowd *all = data;
    count_if_picked(all, all->coll, &(puppet_request){meet, all}, "tuned");
    return NULL;
}

TEST(all_threads_can_be_inside_one_component_at_once)
{
    crowd all = {0};
    const mcaload_context_options options = {
        .size = sizeof options, .component_path = STOCK, .log = meet_inside_open, .log_data = &all};
    assert_ok(mcaload_context_new(&options, &all.context, &error));
    assert_ok(mcaload_context_set(all.context, "coll_base_verbose", "1", &error));
    all.coll = coll_in(all.context);
    logged();
    run_crowd(&all, meet_inside_query);
    assert_int_equal(all.right_answers, THREADS);
    assert_int_equal(count_of(logged(), ": close\n"), THREADS - 1);
    mcaload_framework_close(all.coll);
    assert_int_equal(count_of(logged(), ": close\n"), 1);
    mcaload_context_free(all.context);
}

static void select_again(void *data)
{
    crowd *all = data;
    if (mcaload_context_set(all->context, "coll", "sm", NULL) == MCALOAD_OK)
        count_if_picked(all, all->coll, NULL, "tuned");
}

TEST(a_component_may_call_back_into_the_library)
{
    crowd all = {.context = context_with("")};
    all.coll = coll_in(all.context);
    count_if_picked(&all, all.coll, &(puppet_request){select_again, &all}, "tuned");
    assert_int_equal(all.right_answers, 2);
    mcaload_framework_close(all.coll);
    mcaload_context_free(all.context);
}
