/* Settings as a host and its components meet them. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

TEST(a_component_gets_typed_values)
{
    mcaload_framework *coll = coll_with("coll=sm coll_sm_count=-0x10 coll_sm_fast=On "
                                        "coll_sm_algorithm=TREE coll_sm_label=~/x");
    mcaload_module *module;
    assert_ok(mcaload_select_one(coll, NULL, &module, &error));
    const mcaload_services *host = puppet_of(module)->host;
    assert_true(mcaload_module_describe(module)->required);
    assert_true(host->number(host, "count") == -16);
    assert_int_equal(host->number(host, "chunk"), 65536);
    assert_int_equal(host->number(host, "fast"), 1);
    assert_int_equal(host->number(host, "algorithm"), 2);
    assert_string_equal(host->text(host, "algorithm"), "Tree");
    assert_string_equal(host->text(host, "label"), formatted("%s/x", scratch()));
    mcaload_module_release(module);
    mcaload_framework_close(coll);
}

static mcaload_status open_with_param(mcaload_context *context, mcaload_param declared,
                                      mcaload_framework **coll, mcaload_error *error)
{
    mcaload_framework_options options = coll_options;
    options.params = &declared;
    options.param_count = 1;
    return mcaload_framework_open(context, &options, coll, error);
}

TEST(a_framework_declares_parameters_of_its_own)
{
    char name[] = "width";
    const mcaload_param width = {name, "1", .type = MCALOAD_TYPE_SIZE};
    mcaload_context *context = context_with("coll_base_width=2k coll_base_widht=1");
    mcaload_framework *coll, *none;
    assert_ok(open_with_param(context, width, &coll, &error));
    assert_has(logged(), "no parameter coll_base_widht; did you mean coll_base_width?");

    assert_ok(mcaload_context_set(context, "coll_base_width", "wide", &error));
    assert_fails(open_with_param(context, width, &none, &error), MCALOAD_ERR_SETTING,
                 "the program: coll_base_width = \"wide\" is not an integer");
    assert_null(none);

    name[0] = 'x';
    const mcaload_services *own = mcaload_framework_services(coll);
    assert_int_equal(own->number(own, "width"), 2048);
    assert_int_equal(own->number(own, "verbose"), 0);
    mcaload_framework_close(coll);
    mcaload_context_free(context);
}

TEST(bad_declarations_and_arguments_are_usage_errors)
{
    const mcaload_param bad[] = {
        {"verbose", "1", .type = MCALOAD_TYPE_INT}, {"a b", "1", .type = MCALOAD_TYPE_INT},
        {NULL, "1", .type = MCALOAD_TYPE_INT},      {"a", NULL, .type = MCALOAD_TYPE_STRING},
        {"a", "x", .type = MCALOAD_TYPE_BOOL},      {"a", "x", .type = MCALOAD_TYPE_ENUM},
        {"a", "1", .type = (mcaload_param_type)0}};
    mcaload_context *context = context_with(""), *none;
    mcaload_framework *coll;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_fails(open_with_param(context, bad[i], &coll, &error), MCALOAD_ERR_USAGE,
                     "the parameter coll_base_");
    mcaload_framework_options options = coll_options;
    options.name = "my_coll";
    assert_fails(mcaload_framework_open(context, &options, &coll, &error), MCALOAD_ERR_USAGE,
                 "\"my_coll\" cannot name a framework");
    assert_int_equal(mcaload_framework_open(context, NULL, &coll, NULL), MCALOAD_ERR_USAGE);
    assert_int_equal(mcaload_context_set(context, "coll", NULL, NULL), MCALOAD_ERR_USAGE);
    const mcaload_context_options escaping = {.size = sizeof escaping, .project = "../x"};
    assert_fails(mcaload_context_new(&escaping, &none, &error), MCALOAD_ERR_USAGE, "a project");
    mcaload_context_free(context);
}

TEST(a_failed_call_changes_nothing)
{
    const char *const bad[][2] = {{"coll", "basic,^ml"},      {"coll_sm_priority", "high"},
                                  {"coll_base_verbose", "x"}, {"mcaload_isolation", "deep"},
                                  {"coll_sm_isolation", ""},  {"mca_base_param_files", "bad"},
                                  {"OMPI_MCA_coll", "han"},   {"", "x"}};
    write_file("bad", "coll_sm_priority = 1\nnonsense\n");
    mcaload_context *context = context_with("coll=sm");
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_fails(mcaload_context_set(context, bad[i][0], bad[i][1], &error),
                     MCALOAD_ERR_SETTING, bad[i][0]);
    mcaload_framework *coll = coll_in(context);
    assert_string_equal(selection_order(coll), "sm:30 ");
    assert_string_equal(logged(), "");
    mcaload_framework_close(coll);
    mcaload_context_free(context);
}

TEST(a_bad_file_fails_the_context)
{
    mcaload_context *context;
    must("mkdir .mcaload; printf '\\n\\ncoll ^ml' >.mcaload/mca-params.conf");
    assert_fails(mcaload_context_new(NULL, &context, &error), MCALOAD_ERR_SETTING,
                 "mca-params.conf:3: ");
    assert_null(context);
}

TEST(the_program_beats_the_environment_and_yields_to_the_override_file)
{
    must("mkdir etc; echo coll_sm_priority=1 >etc/mcaload-mca-params-override.conf\n"
         "echo coll_han_priority=2 >more");
    setenv("MCALOAD_MCA_coll", "tuned", 1);
    mcaload_framework *coll =
        coll_with("coll=han,sm coll_sm_priority=99 mca_base_param_files=more");
    unsetenv("MCALOAD_MCA_coll");
    assert_string_equal(selection_order(coll), "han:2 sm:1 ");
    assert_int_equal(count_of(logged(), "warning: the program: coll_sm_priority=99 has no effect"),
                     1);
    mcaload_framework_close(coll);
}

TEST(a_host_hears_of_misspellings_but_not_of_frameworks_that_it_may_open_later)
{
    mcaload_framework_close(coll_with("col=^sm coll=^han,mll coll_han_anything=1 pml=x btl_y=z"));
    assert_string_equal(logged(),
                        "warning: the program: coll=^han,mll excludes mll, but coll has no "
                        "such component; did you mean ml?\n"
                        "warning: the program: there is no parameter col; did you mean "
                        "coll?\n");
}

static const mcaload_param_info *param_named(mcaload_framework *coll, const char *name)
{
    const mcaload_param_info *info;
    size_t index = 0;
    do
        assert_ok(mcaload_framework_param(coll, index++, &info, &error));
    while (info && strcmp(info->name, name) != 0);
    return info;
}

TEST(a_host_lists_the_parameters_with_value_and_source)
{
    must("mkdir etc; printf '\\ncoll_sm_chunk = 2k\\n' >etc/mcaload-mca-params.conf");
    setenv("MCALOAD_MCA_coll", "^han", 1);
    mcaload_framework *coll = coll_with("coll_sm_algorithm=tree");
    unsetenv("MCALOAD_MCA_coll");
    const mcaload_param_info *info;
    assert_ok(mcaload_framework_param(coll, 0, &info, &error));
    assert_string_equal(formatted("%s=%s %s", info->name, info->value, info->source),
                        "coll=^han MCALOAD_MCA_coll");
    assert_null(info->component);

    info = param_named(coll, "coll_sm_chunk");
    assert_string_equal(formatted("%s %s %s", info->component, info->declared.name, info->value),
                        "sm chunk 2k");
    assert_int_equal(info->number, 2048);
    assert_int_equal(info->declared.type, MCALOAD_TYPE_SIZE);
    assert_has(info->source, "etc/mcaload-mca-params.conf:2");
    assert_string_equal(param_named(coll, "coll_sm_algorithm")->source, "the program");

    info = param_named(coll, "coll_tuned_priority");
    assert_string_equal(info->declared.default_value, "50");
    assert_null(info->source);
    assert_non_null(param_named(coll, "coll_ml_priority"));
    assert_null(param_named(coll, "coll_han_priority"));
    assert_false(is_mapped("mca_coll_"));
    assert_fails(mcaload_framework_param(NULL, 0, &info, &error), MCALOAD_ERR_USAGE, "a framework");
    mcaload_framework_close(coll);
}

TEST(what_the_program_set_can_be_unset)
{
    setenv("MCALOAD_MCA_coll", "tuned,sm", 1);
    mcaload_context *context = context_with("coll=han,sm coll_sm_priority=99");
    unsetenv("MCALOAD_MCA_coll");
    mcaload_framework *before = coll_in(context);
    const char *const names[] = {"coll", "coll_sm_priority", "coll", "coll_ml_priority"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        assert_ok(mcaload_context_unset(context, names[i], &error));
    mcaload_framework *after = coll_in(context);
    assert_string_equal(selection_order(before), "sm:99 han:30 ");
    assert_string_equal(selection_order(after), "tuned:50 sm:30 ");
    assert_string_equal(param_named(after, "coll")->source, "MCALOAD_MCA_coll");
    assert_fails(mcaload_context_unset(context, "a b", &error), MCALOAD_ERR_SETTING, "a b");
    assert_fails(mcaload_context_unset(context, NULL, &error), MCALOAD_ERR_USAGE, "a name");
    mcaload_framework_close(before);
    mcaload_framework_close(after);
    mcaload_context_free(context);
}

TEST(unsetting_the_list_of_files_forgets_what_they_set)
{
    write_file("more", "coll = han\n");
    mcaload_context *context = context_with("mca_base_param_files=more");
    assert_ok(mcaload_context_unset(context, "mca_base_param_files", &error));
    mcaload_framework *coll = coll_in(context);
    assert_null(param_named(coll, "coll")->source);
    mcaload_framework_close(coll);
    mcaload_context_free(context);
}
