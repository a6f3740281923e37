/* Open MPI's habits that are kept, and those that differ. Files are in settings_file_test.c. */
#include "../fixtures/host/settings.h"

TEST(a_list_includes_or_excludes)
{
    assert_quietly("wanted coll=sm,basic", "sm basic ");
    assert_quietly("wanted coll=^sm,basic", "tuned han ");
    assert_quietly("wanted --mca coll ^sm", "tuned han basic ");
    assert_quietly("MCALOAD_MCA_coll=^sm wanted", "tuned han basic ");
}

TEST(an_empty_list_a_caret_and_a_comma_mean_all)
{
    assert_quietly("wanted coll=; wanted coll=^; wanted coll=,", ALL ALL ALL);
}

TEST(extra_carets_order_duplicates_and_empty_items_do_not_matter)
{
    assert_quietly("wanted coll=^^tuned", "han sm basic ");
    assert_quietly("wanted coll=,basic,,sm,basic,", "sm basic ");
    assert_quietly("wanted coll=^,han,,sm,han", "tuned basic ");
}

TEST(an_unknown_included_name_is_an_error)
{
    assert_refused("wanted coll=sm,tunde",
                   "asks for tunde, but coll has no such component; did you mean tuned?");
    assert_refused("MCALOAD_MCA_coll=hcoll wanted", "MCALOAD_MCA_coll: coll=hcoll asks for hcoll");
    assert_refused("wanted coll=hcoll", "it has basic, han, ml, sm, tuned");
}

TEST(each_source_beats_the_weaker_ones_and_is_named)
{
    assert_quietly("value coll_sm_count\n"
                   "echo coll_sm_count=1 >$SITE_FILE; value coll_sm_count\n"
                   "echo coll_sm_count=2 >$USER_FILE; value coll_sm_count\n"
                   "echo coll_sm_count=3 >right; echo coll_sm_count=5 >left\n"
                   "export MCALOAD_MCA_mca_base_param_files=right; value coll_sm_count\n"
                   "export MCALOAD_MCA_mca_base_param_files=left,right; value coll_sm_count\n"
                   "export MCALOAD_MCA_coll_sm_count=6; value coll_sm_count\n"
                   "value coll_sm_count coll_sm_count=7",
                   "4123567");
    assert_warns("printf '#\\ncoll_sm_count=8' >$OVERRIDE_FILE\n"
                 "MCALOAD_MCA_coll_sm_count=6 mcaload --params --json coll_sm_count=7 "
                 "mca_base_param_files=left:right | jq -j '.parameters[] "
                 "| select(.name == \"coll_sm_count\") | (., .shadowed[]) "
                 "| \"\\(.value) \\(.source | [.[]] | join(\" \"))\\n\"' | sed \"s|$PWD/||\"",
                 "8 override-file etc/mcaload-mca-params-override.conf 2\n"
                 "7 command-line\n"
                 "6 environment MCALOAD_MCA_coll_sm_count\n"
                 "5 named-file left 1\n"
                 "3 named-file right 1\n"
                 "2 user-file .mcaload/mca-params.conf 1\n"
                 "1 site-file etc/mcaload-mca-params.conf 1\n",
                 "coll_sm_count=7 has no effect, since");
}

TEST(a_stronger_list_replaces_a_weaker_one_and_shows_what_it_shadowed)
{
    assert_quietly("echo coll=^han >$SITE_FILE; echo coll=^sm >$USER_FILE; wanted",
                   "tuned han basic ");
    const char *site = formatted("from %s/etc/mcaload-mca-params.conf:1", scratch());
    assert_has(must(SETUP "mcaload --list"), formatted("shadows coll=^han, %s", site));
    assert_has(must(SETUP "mcaload --params"), formatted("shadows \"^han\", %s", site));
}

TEST(switching_files_off_leaves_the_override_file)
{
    assert_quietly("echo coll=^han >$SITE_FILE; echo nonsense >$USER_FILE\n"
                   "echo coll_sm_priority=99 >$OVERRIDE_FILE; wanted mca_base_param_files=none",
                   "sm tuned han basic ");
}

TEST(integers_are_decimal_hex_or_octal_with_powers_of_1024)
{
    assert_quietly("for n in -12 0x1F 017 2k 3KB 1m '1 MiB' 2g -9223372036854775808; do\n"
                   "value coll_sm_count coll_sm_count=\"$n\"; echo; done",
                   "-12\n0x1F (31)\n017 (15)\n2k (2048)\n3KB (3072)\n1m (1048576)\n"
                   "1 MiB (1048576)\n2g (2147483648)\n-9223372036854775808\n");
}

TEST(a_bad_integer_is_an_error_with_its_source_and_what_is_allowed)
{
    const char *const bad[] = {"abc", "12abc", "1.5k", "", "08", "0x", "1,024"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_refused(formatted("printf '\\ncoll_sm_count = %s' >$USER_FILE; wanted", bad[i]),
                       formatted("mca-params.conf:2: coll_sm_count = \"%s\" is not an integer; "
                                 "write one in decimal, hex",
                                 bad[i]));
    assert_refused("wanted coll_sm_count=9223372036854775808", "out of range; an integer is from");
    assert_refused("wanted coll_sm_count=8589934592g", "out of range");
    assert_refused("rm $USER_FILE; wanted coll_sm_chunk=-1", "a size is from 0");
    assert_refused("MCALOAD_MCA_coll_sm_priority=2g wanted", "MCALOAD_MCA_coll_sm_priority: ");
}

TEST(booleans_have_many_spellings_in_any_case)
{
    assert_quietly("for b in true t yes y enabled TRUE on 1 -7; do\n"
                   "value coll_sm_fast coll_sm_fast=$b; done | sed s/true/T/g",
                   "TTTTTTTTT");
    assert_quietly("for b in false f no n disabled Off 0; do\n"
                   "value coll_sm_fast coll_sm_fast=$b; done | sed s/false/F/g",
                   "FFFFFFF");
    assert_refused("wanted coll_sm_fast=maybe", "is not a boolean; write true, yes");
}

TEST(an_enumeration_goes_by_name_in_any_case)
{
    assert_quietly("value coll_sm_algorithm coll_sm_algorithm=tREE", "Tree");
    assert_refused("wanted coll_sm_algorithm=1", "is not one of auto, ring, Tree");
    assert_refused("wanted mcaload_verify=no", "is not one of refuse, warn, off");
}

TEST(a_components_isolation_defaults_to_the_global_one)
{
    assert_quietly("value coll_sm_isolation mcaload_isolation=local", "local");
    assert_quietly("value coll_sm_isolation mcaload_isolation=local coll_sm_isolation=auto",
                   "auto");
}

TEST(verbosity_is_a_number_or_a_level)
{
    assert_quietly("value coll_base_verbose coll_base_verbose=max", "max (100)");
    assert_refused("wanted coll_base_verbose=loud", "is not a level");
}

TEST(priority_0_is_never_wanted_even_by_name)
{
    assert_quietly("wanted coll_tuned_priority=0 coll_han_priority=-1 coll_ml_priority=1",
                   "sm basic ml ");
    assert_refused("wanted coll=ml", "never loaded; set coll_ml_priority to 1 or more");
}

TEST(priorities_above_100_are_kept_and_ties_go_by_name)
{
    assert_quietly("wanted coll_sm_priority=101 coll_han_priority=100 coll_tuned_priority=10",
                   "sm han basic tuned ");
}

TEST(blanks_in_a_list_are_trimmed)
{
    assert_quietly("wanted 'coll=^ han'; wanted 'coll=^sm, han'; wanted 'coll= ^han'",
                   "tuned sm basic tuned basic tuned sm basic ");
    assert_refused("wanted 'coll=^sm han'", "write names with commas between them");
}

TEST(a_caret_on_each_name_excludes_each)
{
    assert_quietly("wanted coll=^sm,^han", "tuned basic ");
}

TEST(a_mixed_list_is_an_error_that_shows_both_valid_forms)
{
    assert_refused("wanted coll=basic,^ml", "write coll=basic to use only that, or coll=^ml to");
}

TEST(a_misspelling_is_a_warning_with_the_nearest_name)
{
    assert_warns("wanted coll=^ML", ALL, "did you mean ml?");
    assert_warns("wanted coll=^mll", ALL, "did you mean ml?");
    assert_warns("wanted coll_sm_priorty=0", ALL, "did you mean coll_sm_priority?");
    assert_warns("wanted --mca coll-sm-chunk 1", ALL, "did you mean coll_sm_chunk?");
    assert_warns("wanted col=^sm", ALL, "did you mean coll?");
    assert_warns("MCALOAD_MCA_COLL=^sm wanted", ALL, "did you mean coll?");
    assert_warns("mcaload_mca_coll=^sm wanted", ALL, "did you mean MCALOAD_MCA_coll?");
    assert_warns("wanted mcalod_verify=off", ALL, "did you mean mcaload_verify?");
    assert_warns("wanted coll_base_verbos=1", ALL, "did you mean coll_base_verbose?");
    assert_warns("wanted pml=ob1", ALL, "the component path has no framework pml");
}

TEST(what_the_command_cannot_know_is_shown_and_not_called_misspelt)
{
    assert_quietly("value coll_base_width coll_base_width=3", "\"3\"");
    assert_quietly("value coll_sm_anything coll=^sm coll_sm_anything=1", "\"1\"");
    assert_quietly("wanted btl=shared_memory btl_shared_memory_count=1", ALL);
}

TEST(a_components_name_may_have_an_underscore)
{
    assert_quietly("mcaload --list btl --json btl_shared_memory_priority=7 "
                   "| jq -j '.components[] | .framework, \"/\", .name, .priority'",
                   "btl/shared_memory7");
}

TEST(the_first_directory_with_a_name_wins)
{
    assert_quietly("for path in $NEWER:$STOCK $STOCK:$NEWER; do\n"
                   "mcaload --list --json mca_base_component_path=$path | jq -j '.components[] "
                   "| select(.name == \"han\") | .release, \" \", (.hides | length), \" \"'; done",
                   "2.0 1 1.0 1 ");
    assert_quietly("wanted --path $NEWER --path=$STOCK", ALL);
}

TEST(a_missing_directory_or_dangling_link_in_the_path_is_skipped_and_reported)
{
    assert_warns("wanted --path gone:$STOCK", ALL,
                 "/gone in mca_base_component_path: No such file");
    assert_warns("ln -s gone link; wanted --path link:$STOCK", ALL, "/link in mca_base_component");
    assert_warns("mkdir first; ln -s gone first/mca_coll_sm.so; wanted --path first:$STOCK", ALL,
                 "first/mca_coll_sm.so: skipping this link");
}
