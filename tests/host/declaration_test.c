/* What a host declares and offers: frameworks in notes, real parameters, and extensions. */
#include "harness.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

MCALOAD_FRAMEWORK(coll, 1, 0);
MCALOAD_PARAM_REAL(coll, base, share, "0.75", "A real");
MCALOAD_RANGE(coll, base, share, "0.5", "");
MCALOAD_DEPRECATED(coll, base, share, coll_base_part);
MCALOAD_FRAMEWORK(topo, 2, 1);
MCALOAD_PARAM_INT(topo, base, depth, "1", "An integer");
MCALOAD_FRAMEWORK(btl, 1, 0);
MCALOAD_UNSHARED(btl);

static mcaload_status open_declared(const char *settings, mcaload_framework **coll,
                                    mcaload_error *error)
{
    mcaload_context *context = context_with(settings);
    const mcaload_status status =
        mcaload_framework_open(context, &mcaload_options_coll, coll, error);
    mcaload_context_free(context);
    return status;
}

TEST(a_declared_framework_has_the_parameters_of_its_notes)
{
    mcaload_framework *coll;
    assert_ok(open_declared("coll_base_part=2.5", &coll, &error));
    assert_string_equal(
        logged(), "warning: the program: coll_base_part is deprecated; write coll_base_share\n");
    const mcaload_services *own = mcaload_framework_services(coll);
    assert_true(own->real(own, "share") == 2.5);
    const mcaload_param_info *info;
    assert_ok(mcaload_framework_param(coll, 2, &info, &error));
    assert_string_equal(info->name, "coll_base_share");
    assert_true(info->real == 2.5 && !info->maximum);
    assert_string_equal(info->minimum, "0.5");
    mcaload_framework_close(coll);
    assert_fails(open_declared("coll_base_share=0.4", &coll, &error), MCALOAD_ERR_SETTING,
                 "coll_base_share = \"0.4\" is out of range; it must be at least 0.5");
}

TEST(a_parameter_of_both_the_notes_and_the_options_is_refused)
{
    const mcaload_param share = {"share", "1", .type = MCALOAD_TYPE_REAL};
    mcaload_framework_options options = mcaload_options_coll;
    options.params = &share;
    options.param_count = 1;
    mcaload_context *context = context_with("");
    mcaload_framework *coll;
    assert_fails(mcaload_framework_open(context, &options, &coll, &error), MCALOAD_ERR_USAGE,
                 "coll_base_share is declared twice");
    mcaload_context_free(context);
}

TEST(a_required_framework_is_opened_as_the_same_file_declares_it)
{
    mcaload_framework *coll;
    assert_fails(open_declared(IN_STACK "topo_base_depth=deep", &coll, &error), MCALOAD_ERR_SETTING,
                 "topo_base_depth = \"deep\" is not an integer");
    assert_ok(open_declared(IN_STACK "coll_base_verbose=1", &coll, &error));
    assert_has(
        logged(),
        "coll/han: left out: it requires the framework btl, whose modules each serve one request");
    assert_string_equal(selection_order(coll), "ml:30 basic:10 ");
    mcaload_framework_close(coll);
}

TEST(a_real_has_a_decimal_point_in_any_locale)
{
    write_file(
        "comma",
        "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n");
    sh("echo '<code_set_name> ASCII\nCHARMAP\n<U002C> \\\\x2c\nEND CHARMAP' >map; localedef -c -f "
       "./map -i ./comma ./xx");
    setenv("LOCPATH", scratch(), 1);
    assert_non_null(setlocale(LC_NUMERIC, "xx"));
    assert_true(strtod("1,5", NULL) == 1.5);
    mcaload_framework *coll;
    assert_ok(open_declared("coll_base_share=1.5", &coll, &error));
    setlocale(LC_NUMERIC, "C");
    const mcaload_services *own = mcaload_framework_services(coll);
    assert_true(own->real(own, "share") == 1.5);
    mcaload_framework_close(coll);
}

static const void *host_extension(void *data, const char *name)
{
    return strcmp(name, "host.clock/1") == 0 ? data : NULL;
}

TEST(a_host_and_a_component_ask_each_other_for_extensions_by_name)
{
    int clock;
    const mcaload_context_options options = {.size = sizeof options,
                                             .component_path = STACK,
                                             .extension = host_extension,
                                             .extension_data = &clock};
    mcaload_context *context;
    assert_ok(mcaload_context_new(&options, &context, &error));
    mcaload_framework *coll = coll_in(context);
    mcaload_context_free(context);
    mcaload_module *han = first_module(coll);
    assert_ptr_equal(mcaload_module_extension(han, "puppet.self/1"), puppet_of(han));
    assert_null(mcaload_module_extension(han, "puppet.self/2"));
    assert_null(mcaload_module_extension(han, NULL));
    const mcaload_services *host = puppet_of(han)->host;
    assert_ptr_equal(host->extension(host, "host.clock/1"), &clock);
    assert_null(host->extension(host, "host.clock/2"));
    assert_ptr_equal(host->module_extension(host->required(host, "btl"), "puppet.self/1"),
                     mcaload_required(host, "btl"));
    mcaload_module_release(han);
    mcaload_framework_close(coll);
}

TEST(a_host_with_no_extensions_answers_null)
{
    mcaload_framework *coll = coll_with("");
    const mcaload_services *own = mcaload_framework_services(coll);
    assert_null(own->extension(own, "host.clock/1"));
    mcaload_framework_close(coll);
}
