# Open MPI's habits that are kept, and those that differ. Files are in settings_file_test.sh.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/cli/prelude.sh"

# reads_as NAME TEXT SHOWN
reads_as() { prints "$3" value "$1" "$1=$2"; }

test_a_list_includes_or_excludes() {
    prints 'sm basic ' wanted coll=sm,basic
    prints 'tuned han ' wanted coll=^sm,basic
    prints 'tuned han basic ' wanted --mca coll ^sm
    MCALOAD_MCA_coll=^sm prints 'tuned han basic ' wanted
}

test_an_empty_list_a_caret_and_a_comma_mean_all() {
    for list in '' ^ ','; do prints "$ALL" wanted "coll=$list"; done
}

test_extra_carets_order_duplicates_and_empty_items_do_not_matter() {
    prints 'han sm basic ' wanted coll=^^tuned
    prints 'sm basic ' wanted coll=,basic,,sm,basic,
    prints 'tuned basic ' wanted coll=^,han,,sm,han
}

test_an_unknown_included_name_is_an_error() {
    refuses 'asks for tunde, but coll has no such component; did you mean tuned?' wanted coll=sm,tunde
    MCALOAD_MCA_coll=hcoll refuses 'MCALOAD_MCA_coll: coll=hcoll asks for hcoll' wanted
    refuses 'it has basic, han, ml, sm, tuned' wanted coll=hcoll
}

test_each_source_beats_the_weaker_ones_and_is_named() {
    prints 4 value coll_sm_count
    echo coll_sm_count=1 >"$SITE_FILE"
    prints 1 value coll_sm_count
    echo coll_sm_count=2 >"$USER_FILE"
    prints 2 value coll_sm_count
    echo coll_sm_count=3 >right
    echo coll_sm_count=5 >left
    export MCALOAD_MCA_mca_base_param_files=right
    prints 3 value coll_sm_count
    export MCALOAD_MCA_mca_base_param_files=left,right
    prints 5 value coll_sm_count
    export MCALOAD_MCA_coll_sm_count=6
    prints 6 value coll_sm_count
    prints 7 value coll_sm_count coll_sm_count=7

    unset MCALOAD_MCA_mca_base_param_files
    printf '#\ncoll_sm_count=8' >"$OVERRIDE_FILE"
    warns 'coll_sm_count=7 has no effect, since' '8 override-file etc/mcaload-mca-params-override.conf 2
7 command-line
6 environment MCALOAD_MCA_coll_sm_count
5 named-file left 1
3 named-file right 1
2 user-file .mcaload/mca-params.conf 1
1 site-file etc/mcaload-mca-params.conf 1
' json '.parameters[] | select(.name == "coll_sm_count") | (., .shadowed[])
        | "\(.value) \(.source | [.[] | ltrimstr(env.HOME + "/")] | join(" "))\n"' \
        --params coll_sm_count=7 mca_base_param_files=left:right
}

test_a_stronger_list_replaces_a_weaker_one_and_shows_what_it_shadowed() {
    echo coll=^han >"$SITE_FILE"
    echo coll=^sm >"$USER_FILE"
    prints 'tuned han basic ' wanted
    expect 0 mcaload --list
    has "$out" "shadows coll=^han, from $PWD/$SITE_FILE:1"
    expect 0 mcaload --params
    has "$out" "shadows \"^han\", from $PWD/$SITE_FILE:1"
}

test_switching_files_off_leaves_the_override_file() {
    echo coll=^han >"$SITE_FILE"
    echo nonsense >"$USER_FILE"
    echo coll_sm_priority=99 >"$OVERRIDE_FILE"
    prints 'sm tuned han basic ' wanted mca_base_param_files=none
}

test_integers_are_decimal_hex_or_octal_with_powers_of_1024() {
    reads_as coll_sm_count -12 -12
    reads_as coll_sm_count 0x1F '0x1F (31)'
    reads_as coll_sm_count 017 '017 (15)'
    reads_as coll_sm_count 2k '2k (2048)'
    reads_as coll_sm_count 3KB '3KB (3072)'
    reads_as coll_sm_count 1m '1m (1048576)'
    reads_as coll_sm_count '1 MiB' '1 MiB (1048576)'
    reads_as coll_sm_count 2g '2g (2147483648)'
    reads_as coll_sm_count -9223372036854775808 -9223372036854775808
}

test_a_bad_integer_is_an_error_with_its_source_and_what_is_allowed() {
    for bad in abc 12abc 1.5k '' 08 0x 1,024; do
        printf '\ncoll_sm_count = %s' "$bad" >"$USER_FILE"
        refuses "mca-params.conf:2: coll_sm_count = \"$bad\" is not an integer; write one in decimal, hex" wanted
    done
    refuses 'out of range; an integer is from' wanted coll_sm_count=9223372036854775808
    refuses 'out of range' wanted coll_sm_count=8589934592g
    rm "$USER_FILE"
    refuses 'a size is from 0' wanted coll_sm_chunk=-1
    MCALOAD_MCA_coll_sm_priority=2g refuses 'MCALOAD_MCA_coll_sm_priority: ' wanted
}

test_booleans_have_many_spellings_in_any_case() {
    for word in true t yes y enabled TRUE on 1 -7; do reads_as coll_sm_fast $word true; done
    for word in false f no n disabled Off 0; do reads_as coll_sm_fast $word false; done
    refuses 'is not a boolean; write true, yes' wanted coll_sm_fast=maybe
}

test_an_enumeration_goes_by_name_in_any_case() {
    reads_as coll_sm_algorithm tREE Tree
    refuses 'is not one of auto, ring, Tree' wanted coll_sm_algorithm=1
    refuses 'is not one of refuse, warn, off' wanted mcaload_verify=no
}

test_a_components_isolation_defaults_to_the_global_one() {
    prints local value coll_sm_isolation mcaload_isolation=local
    prints auto value coll_sm_isolation mcaload_isolation=local coll_sm_isolation=auto
}

test_verbosity_is_a_number_or_a_level() {
    reads_as coll_base_verbose max 'max (100)'
    refuses 'is not a level' wanted coll_base_verbose=loud
}

test_priority_0_is_never_wanted_even_by_name() {
    prints 'sm basic ml ' wanted coll_tuned_priority=0 coll_han_priority=-1 coll_ml_priority=1
    refuses 'never loaded; set coll_ml_priority to 1 or more' wanted coll=ml
}

test_priorities_above_100_are_kept_and_ties_go_by_name() {
    prints 'sm han basic tuned ' wanted coll_sm_priority=101 coll_han_priority=100 coll_tuned_priority=10
}

test_blanks_in_a_list_are_trimmed() {
    prints 'tuned sm basic ' wanted 'coll=^ han'
    prints 'tuned basic ' wanted 'coll=^sm, han'
    prints 'tuned sm basic ' wanted 'coll= ^han'
    refuses 'write names with commas between them' wanted 'coll=^sm han'
}

test_a_caret_on_each_name_excludes_each() {
    prints 'tuned basic ' wanted coll=^sm,^han
}

test_a_mixed_list_is_an_error_that_shows_both_valid_forms() {
    refuses 'write coll=basic to use only that, or coll=^ml to' wanted coll=basic,^ml
}

test_a_misspelling_is_a_warning_with_the_nearest_name() {
    warns 'did you mean ml?' "$ALL" wanted coll=^ML
    warns 'did you mean ml?' "$ALL" wanted coll=^mll
    warns 'did you mean coll_sm_priority?' "$ALL" wanted coll_sm_priorty=0
    warns 'did you mean coll_sm_chunk?' "$ALL" wanted --mca coll-sm-chunk 1
    warns 'did you mean coll?' "$ALL" wanted col=^sm
    MCALOAD_MCA_COLL=^sm warns 'did you mean coll?' "$ALL" wanted
    mcaload_mca_coll=^sm warns 'did you mean MCALOAD_MCA_coll?' "$ALL" wanted
    warns 'did you mean mcaload_verify?' "$ALL" wanted mcalod_verify=off
    warns 'did you mean coll_base_verbose?' "$ALL" wanted coll_base_verbos=1
    warns 'the component path has no framework pml' "$ALL" wanted pml=ob1
}

test_what_the_command_cannot_know_is_shown_and_not_called_misspelt() {
    reads_as coll_base_width 3 '"3"'
    prints '"1"' value coll_sm_anything coll=^sm coll_sm_anything=1
    prints "$ALL" wanted btl=shared_memory btl_shared_memory_count=1
}

test_a_components_name_may_have_an_underscore() {
    prints btl/shared_memory7 json '.components[] | .framework, "/", .name, .priority' \
        --list btl btl_shared_memory_priority=7
}

test_the_first_directory_with_a_name_wins() {
    han='.components[] | select(.name == "han") | .release, " ", (.hides | length)'
    prints '2.0 1' json "$han" --list "mca_base_component_path=$NEWER:$STOCK"
    prints '1.0 1' json "$han" --list "mca_base_component_path=$STOCK:$NEWER"
    prints "$ALL" wanted --path "$NEWER" --path="$STOCK"
}

test_a_missing_directory_or_dangling_link_in_the_path_is_skipped_and_reported() {
    warns '/gone in mca_base_component_path: No such file' "$ALL" wanted --path "gone:$STOCK"
    ln -s gone link
    warns '/link in mca_base_component' "$ALL" wanted --path "link:$STOCK"
    mkdir first
    ln -s gone first/mca_coll_sm.so
    warns 'first/mca_coll_sm.so: skipping this link' "$ALL" wanted --path "first:$STOCK"
}
