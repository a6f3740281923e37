#include "harness.h"

#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

static void assert_order(const char *settings, const char *expected)
{
    mcaload_framework *coll = coll_with(settings);
    assert_string_equal(selection_order(coll), expected);
    mcaload_framework_close(coll);
}

TEST(modules_come_by_priority_and_then_by_name)
{
    assert_order("", "tuned:50 han:30 sm:30 basic:10 ");
    assert_order("coll_basic_priority=500 coll_ml_priority=101",
                 "basic:500 ml:101 tuned:50 han:30 sm:30 ");
    assert_order("coll_tuned_answer=30", "han:30 sm:30 tuned:30 basic:10 ");
    assert_order("coll=sm,basic", "sm:30 basic:10 ");
    assert_string_equal(logged(), "");
}

TEST(picking_one_loads_one)
{
    mcaload_framework *coll = coll_with("");
    mcaload_module *module;
    assert_false(is_mapped("mca_coll_"));
    assert_ok(mcaload_select_one(coll, NULL, &module, &error));
    assert_string_equal(read_file("constructed"), "tuned\n");
    const mcaload_module_info *info = mcaload_module_describe(module);
    assert_string_equal(info->name, "tuned");
    assert_string_equal(info->release, "1.0");
    assert_int_equal(info->isolation, MCALOAD_ISOLATION_LOCAL);
    assert_false(info->required);
    mcaload_module_release(module);
    mcaload_framework_close(coll);
    assert_false(is_mapped("mca_coll_"));
}

enum {
    PUPPETS = 5
};
static const char *const names[PUPPETS] = {"basic", "han", "ml", "sm", "tuned"};

static int random_below(unsigned *seed, int bound)
{
    return (rand_r(seed) >> 4) % bound;
}

/* The oracle knows every answer in advance. Names are in order, so the first of a tie wins. */
static int best_of(const int *offers)
{
    int best = -1;
    for (int i = 0; i < PUPPETS; i++)
        if (offers[i] > (best < 0 ? 0 : offers[best]))
            best = i;
    return best;
}

static void compare_with_oracle(mcaload_framework *coll, const int *ceilings, int *offers)
{
    mcaload_selection *selection;
    const char *calls = "";
    assert_ok(mcaload_selection_new(coll, NULL, &selection, &error));
    for (int best = 0; best >= 0;) {
        mcaload_module *module;
        best = best_of(offers);
        assert_ok(mcaload_selection_next(selection, &module, &error));
        assert_string_equal(module ? puppet_of(module)->name() : "", best < 0 ? "" : names[best]);
        const int bar = best < 0 ? 0 : offers[best];
        calls = formatted("%s%s", calls, logged());
        for (int i = 0; i < PUPPETS; i++) {
            const bool could_win = ceilings[i] > bar || (ceilings[i] == bar && i <= best);
            assert_int_equal(count_of(calls, formatted("coll/%s: open\n", names[i])), could_win);
        }
        if (module) {
            assert_int_equal(mcaload_module_describe(module)->priority, bar);
            offers[best] = 0;
        }
        mcaload_module_release(module);
    }
    mcaload_selection_free(selection);
}

TEST(lazy_selection_matches_asking_everyone_and_opens_only_what_could_win)
{
    static const char *const mishaps[] = {"open=decline", "open=fail", "query=decline",
                                          "query=fail"};
    unsigned seed = 1;
    for (int trial = 0; trial < 120; trial++) {
        int ceilings[PUPPETS], offers[PUPPETS];
        const char *settings = "coll_base_verbose=1 mcaload_verify=off";
        for (int i = 0; i < PUPPETS; i++) {
            const int answer = random_below(&seed, 8) - 1, mishap = random_below(&seed, 20);
            ceilings[i] = random_below(&seed, 7) - 1;
            offers[i] = mishap < 4 ? 0 : answer < ceilings[i] ? answer : ceilings[i];
            settings = formatted("%s coll_%s_priority=%d coll_%s_answer=%d coll_%s_%s", settings,
                                 names[i], ceilings[i], names[i], answer, names[i],
                                 mishap < 4 ? mishaps[mishap] : "open=accept");
        }
        mcaload_framework *coll = coll_with(settings);
        compare_with_oracle(coll, ceilings, offers);
        mcaload_framework_close(coll);
    }
}

static const char *files_opened(int watch)
{
    _Alignas(struct inotify_event) char events[1 << 14];
    const char *opened = "";
    const ssize_t size = read(watch, events, sizeof events);
    for (const char *at = events; at < events + size;) {
        const struct inotify_event *event = (const struct inotify_event *)at;
        opened = formatted("%s%s\n", opened, event->len ? event->name : "");
        at += sizeof *event + event->len;
    }
    return opened;
}

TEST(an_excluded_file_is_never_opened_and_priority_0_is_never_mapped)
{
    must("cp -r " STOCK " own");
    const int watch = inotify_init1(IN_NONBLOCK);
    assert_true(inotify_add_watch(watch, "own", IN_OPEN) >= 0);
    mcaload_framework *coll = coll_with("mca_base_component_path=own coll=^han");
    assert_string_equal(selection_order(coll), "tuned:50 sm:30 basic:10 ");
    const char *opened = files_opened(watch);
    assert_has(opened, "mca_coll_ml.so");
    assert_lacks(opened, "mca_coll_han.so");
    assert_lacks(opened, "mca_btl_");
    assert_true(is_mapped("mca_coll_sm.so"));
    assert_false(is_mapped("mca_coll_ml.so"));
    assert_string_equal(read_file("constructed"), "tuned\nsm\nbasic\n");
    mcaload_framework_close(coll);
    close(watch);
}

TEST(a_component_that_is_not_loaded_costs_four_system_calls_and_an_excluded_one_none)
{
    if (sh("strace -o /dev/null true").status != 0)
        skip_without(sh("command -v strace").status ? "strace" : "ptrace");
    must("program host <$FIXTURES/host/pick.c\n"
         "export ASAN_OPTIONS=detect_leaks=0 MCALOAD_MCA_coll=^han\n"
         "MCALOAD_MCA_mca_base_component_path=" STOCK " strace -fy -o calls ./host");
    assert_string_equal(must("grep -c mca_coll_han.so calls || true"), "0\n");
    assert_in_range(atoi(must("grep -c mca_coll_ml.so calls")), 1, 4);
    assert_in_range(atoi(must("grep -c mca_coll_basic.so calls")), 1, 4);
    assert_has(must("grep mca_coll_tuned.so calls"), "mmap(");
    assert_lacks(must("grep mca_coll_ml.so calls"), "mmap(");
}

static void assert_candidate(const mcaload_selection *selection, size_t index, const char *name,
                             mcaload_outcome outcome, const char *reason)
{
    const mcaload_candidate *candidate = mcaload_selection_candidate(selection, index);
    assert_string_equal(candidate->name, name);
    assert_int_equal(candidate->outcome, outcome);
    assert_has(candidate->reason, reason);
}

TEST(every_candidate_has_an_outcome_and_a_reason)
{
    must("mkdir more; echo text >more/mca_coll_junk.so; touch more/mca_coll_old.so");
    mcaload_framework *coll =
        coll_with("mca_base_component_path=more:" STOCK " coll=^old coll_tuned_answer=5 "
                  "coll_han_query=fail coll_basic_priority=2");
    mcaload_selection *selection;
    mcaload_module *module;
    assert_ok(mcaload_selection_new(coll, NULL, &selection, &error));
    assert_ok(mcaload_selection_next(selection, &module, &error));
    assert_candidate(selection, 0, "tuned", MCALOAD_OUTCOME_OUTRANKED, "offered a module");
    assert_candidate(selection, 1, "han", MCALOAD_OUTCOME_FAILED, "query failed: told to\\x0afail");
    assert_candidate(selection, 2, "sm", MCALOAD_OUTCOME_SELECTED, "best");
    assert_candidate(selection, 3, "basic", MCALOAD_OUTCOME_NOT_REACHED, "nothing has needed it");
    assert_candidate(selection, 4, "ml", MCALOAD_OUTCOME_DISABLED, "set coll_ml_priority");
    assert_candidate(selection, 5, "junk", MCALOAD_OUTCOME_FAILED, "ELF");
    assert_candidate(selection, 6, "old", MCALOAD_OUTCOME_EXCLUDED, "coll=^old, from the program");
    assert_null(mcaload_selection_candidate(selection, 7));
    const char *lines = logged();
    assert_has(lines, "warning: coll/junk: skipping");
    assert_has(lines, "warning: coll/han: skipping it: query failed");
    mcaload_module_release(module);
    mcaload_selection_free(selection);
    mcaload_framework_close(coll);
}

TEST(a_failure_is_an_error_only_for_a_component_that_an_include_list_names)
{
    assert_order("coll_tuned_open=fail coll_han_query=nonsense", "sm:30 basic:10 ");
    assert_has(logged(), "query returned 3, which is not an mcaload_result");
    assert_order("coll=tuned,sm coll_tuned_open=decline", "sm:30 ");

    mcaload_framework *coll = coll_with("coll=tuned,sm coll_tuned_open=fail");
    mcaload_selection *selection;
    mcaload_module *module;
    assert_ok(mcaload_selection_new(coll, NULL, &selection, &error));
    for (int i = 0; i < 2; i++)
        assert_fails(mcaload_selection_next(selection, &module, &error), MCALOAD_ERR_COMPONENT,
                     "coll=tuned,sm asks for tuned, which cannot be used: open failed");
    assert_null(module);
    assert_false(is_mapped("mca_coll_"));
    mcaload_selection_free(selection);
    mcaload_framework_close(coll);

    write_file("mca_coll_junk.so", "text");
    coll = coll_with("mca_base_component_path=.:" STOCK " coll=junk,sm");
    assert_fails(mcaload_select_one(coll, NULL, &module, &error), MCALOAD_ERR_COMPONENT,
                 "/mca_coll_junk.so");
    mcaload_framework_close(coll);
}

TEST(finding_nothing_gives_the_reasons)
{
    mcaload_module *module;
    mcaload_framework *coll = coll_with("coll=^tuned,han,sm coll_basic_query=decline");
    assert_fails(mcaload_select_one(coll, NULL, &module, &error), MCALOAD_ERR_NONE,
                 "basic (query declined: told to decline), ml (priority 0");
    mcaload_framework_close(coll);
    coll = coll_with("mca_base_component_path=nowhere");
    assert_fails(mcaload_select_one(coll, NULL, &module, &error), MCALOAD_ERR_NONE,
                 "there is no mca_coll_*.so in \"nowhere\"");
    mcaload_framework_close(coll);
}

TEST(a_component_that_will_not_load_is_refused_and_selection_goes_on)
{
    must("echo 'void absent(void); void call(void) { absent(); }' | plugin needy "
         "$FIXTURES/host/puppet.c -DFRAMEWORK=coll -DNAME=needy -DPRIORITY=90");
    mcaload_framework *coll = coll_with("mca_base_component_path=plugins:" STOCK);
    mcaload_selection *selection;
    mcaload_module *module;
    assert_ok(mcaload_selection_new(coll, NULL, &selection, &error));
    assert_ok(mcaload_selection_next(selection, &module, &error));
    assert_string_equal(puppet_of(module)->name(), "tuned");
    assert_candidate(selection, 0, "needy", MCALOAD_OUTCOME_REFUSED, "absent");
    mcaload_module_release(module);
    mcaload_selection_free(selection);
    mcaload_framework_close(coll);
}

TEST(only_the_interface_versions_that_the_host_takes_are_loaded)
{
    assert_order("mca_base_component_path=" NEWER, "han:30 ");
    assert_has(logged(), "implements version 2 of the coll interface, and this host takes 1");
    assert_string_equal(read_file("constructed"), "han\n");

    mcaload_context *context = context_with("mca_base_component_path=" NEWER);
    mcaload_framework_options options = coll_options;
    options.interface_version = 2;
    for (int oldest = 0; oldest < 2; oldest++) {
        mcaload_framework *coll;
        options.oldest_interface_version = oldest;
        assert_ok(mcaload_framework_open(context, &options, &coll, &error));
        assert_string_equal(selection_order(coll), oldest ? "han:30 sm:30 " : "sm:30 ");
        mcaload_framework_close(coll);
    }
    mcaload_context_free(context);
}

TEST(a_file_that_was_replaced_after_its_manifest_was_read_is_not_called)
{
    must("cp -r " STOCK " own");
    mcaload_framework *coll = coll_with("mca_base_component_path=own coll=^tuned,han");
    must("cp " NEWER "/mca_coll_sm.so own");
    assert_string_equal(selection_order(coll), "basic:10 ");
    assert_has(logged(), "mca_coll_sm.so was replaced while this process ran");
    mcaload_framework_close(coll);
}

TEST(a_relative_path_survives_a_change_of_directory)
{
    must("cp -r " STOCK " own; mkdir elsewhere");
    mcaload_framework *coll = coll_with("mca_base_component_path=own coll=sm");
    assert_int_equal(chdir("elsewhere"), 0);
    assert_string_equal(selection_order(coll), "sm:30 ");
    mcaload_framework_close(coll);
}

TEST(each_step_is_logged_before_it_is_taken)
{
    assert_order("coll=sm coll_base_verbose=1", "sm:30 ");
    const char *at = logged();
    assert_lacks(at, "debug: ");
    const char *const steps[] = {"open", "query", "release", "close"};
    for (size_t i = 0; i < 4; i++) {
        const char *pair = formatted("coll/sm: calling %s\ncoll/sm: %s\n", steps[i], steps[i]);
        assert_has(at, pair);
        at = strstr(at, pair);
    }
    assert_order("coll=sm coll_base_verbose=debug", "sm:30 ");
    assert_has(logged(), "debug: coll_sm_chunk = 64k, from the default");
}
