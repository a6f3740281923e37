#include "truth.h"

#include <string.h>

#define CASE(name) NAIVE ". \"$SOURCE_DIR/tests/check/cases/" name ".sh\"\n"
#define KNOWN CASE("vendor-binds-into-sibling") "mcaload --check plugins --write-baseline known\n"

TEST(a_baseline_is_sorted_text_that_survives_a_move)
{
    must(KNOWN "mkdir moved; mv plugins lib moved");
    assert_string_equal(read_file("known"),
                        "mcaload-baseline 1\n# severity rule file subject\n"
                        "error sibling-capture libhcoll.so.1 ml_barrier_setup\n"
                        "error sibling-capture mca_coll_hcoll.so ml_barrier_setup\n"
                        "error sibling-capture mca_coll_ml.so ml_barrier_setup\n");
    const char *report = must("mcaload --check moved/plugins --baseline known --strict");
    assert_has(report, "1 more accepted by the baseline");
    assert_lacks(report, "sibling-capture");
    assert_lacks(report, "stale");
}

TEST(a_new_file_symbol_or_severity_is_not_hidden)
{
    must(KNOWN "cp plugins/mca_coll_ml.so plugins/mca_coll_new.so");
    ran result = sh("mcaload --check plugins --baseline known");
    assert_status(result, 1);
    assert_has(result.out,
               "not in the baseline: sibling-capture mca_coll_new.so ml_barrier_setup\n");
    assert_has(result.out, "this would pass with");

    must(NAIVE "rm plugins/mca_coll_new.so; sed s/^error/warning/ known >milder");
    assert_status(sh("mcaload --check plugins --baseline milder"), 1);
    must(NAIVE "echo 'int ml_barrier_setup(void) { return 2; } int hcoll_start(void) { return "
               "ml_barrier_setup(); }' | plugin ml");
    result = sh("mcaload --check plugins --baseline known");
    assert_status(result, 1);
    assert_has(result.out, "hcoll_start");
}

TEST(stale_entries_are_reported_with_their_lines)
{
    must(KNOWN "rm plugins/mca_coll_ml.so");
    const char *report = must("mcaload --check plugins --baseline known");
    assert_has(report, "stale: 3 entries of known no longer found");
    assert_has(report, "  line 5: sibling-capture mca_coll_ml.so ml_barrier_setup\n");
    assert_string_equal(
        must("mcaload --check plugins --baseline known --json | jq -c '[.stale[].line]'"),
        "[3,4,5]\n");
}

TEST(what_only_a_probe_finds_is_not_stale_without_one)
{
    must(NAIVE "echo | plugin good; printf 'mcaload-baseline 1\\nerror load-crash mca_coll_good.so "
               "-\\n' >known");
    assert_lacks(must("mcaload --check plugins --baseline known"), "stale");
    assert_has(must("mcaload --check plugins --baseline known --probe"), "stale: 1 entry");
}

TEST(odd_names_and_an_editors_habits_are_read_back)
{
    must(KNOWN "mv plugins/mca_coll_ml.so 'plugins/m l#\\.so'; mcaload --check plugins "
               "--write-baseline known\n"
               "{ printf '\\357\\273\\277# accepted\\n\\n'; sed 's/ /\\t /; s/$/  # why\\r/' "
               "known; } | head -c -1 >edited\n"
               "mcaload --check plugins --baseline edited");
    assert_has(read_file("known"), " m\\x20l\\x23\\x5c.so ");
}

static void assert_refused(const char *content, const char *message)
{
    const ran result = sh("printf '%s' >bad; mcaload --check plugins --baseline bad", content);
    assert_status(result, 2);
    assert_has(result.err, message);
}

TEST(a_bad_baseline_is_refused_with_its_line)
{
    must(KNOWN);
    assert_refused("", "bad: this is not a baseline");
    assert_refused("coll = ^ml\\n", "bad:1: this is not a baseline");
    assert_refused("mcaload-baseline 2\\n", "reads baselines of format 1, not 2");
    assert_refused("mcaload-baseline 1\\n\\nerror shadowed a.so\\n", "bad:3: an entry is");
    assert_refused("mcaload-baseline 1\\nerror shadow a.so x\\n",
                   "bad:2: there is no rule \"shadow\"");
    assert_refused("m\\0c\\0", "UTF-16");
    assert_has(sh("mcaload --check plugins --baseline absent").err, "absent does not exist");
    assert_has(sh("truncate -s 1G bad; mcaload --check plugins --baseline bad").err,
               "limit of 64 MiB");
}

TEST(a_failed_write_keeps_the_old_file)
{
    must(KNOWN "cp known before; cp plugins/mca_coll_ml.so plugins/mca_coll_new.so");
    assert_has(must("(ulimit -f 0; mcaload --check plugins --write-baseline known 2>&1 >/dev/null "
                    "|| echo status $?) | cat"),
               "cannot write the baseline known: File too large; any old one is unchanged, so make "
               "room or choose another place\nstatus 2");
    assert_status(sh("mcaload --check plugins --write-baseline known >/dev/full"), 2);
    assert_status(sh("mcaload --check plugins --write-baseline absent/known"), 2);
    must("cmp known before; [ \"$(ls known*)\" = known ]");
}

TEST(writing_spares_other_files_and_keeps_links_and_modes)
{
    must(KNOWN
         "echo precious >notes; chmod 640 known; ln -s known link; rm plugins/mca_coll_ml.so");
    const ran result = sh("mcaload --check plugins --write-baseline notes");
    assert_status(result, 2);
    assert_has(result.err, "notes exists and is not a baseline");
    assert_string_equal(read_file("notes"), "precious\n");
    must("mcaload --check plugins --write-baseline link; [ -L link ]; [ $(stat -c %%a known) = 640 "
         "]");
    assert_lacks(read_file("known"), "error");
}
