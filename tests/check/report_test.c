/* --check as a command: input, exit status, text, JSON and cures. */
#include "truth.h"

#include <string.h>

#define HCOLL NAIVE ". \"$SOURCE_DIR/tests/check/cases/vendor-binds-into-sibling.sh\"\n"
#define VENDOR                                                                                     \
    "echo 'int ml_barrier_setup(void) { return 1; } int hcoll_start(void) { return "               \
    "ml_barrier_setup(); }' | "
#define ML                                                                                         \
    "echo 'int ml_barrier_setup(void) { return 2; } int mca_coll_ml_probe(void) { return "         \
    "ml_barrier_setup() != 2; }' | "

TEST(a_capture_is_told_with_its_evidence_and_both_cures)
{
    must(HCOLL);
    const ran result = sh("mcaload --check plugins");
    assert_status(result, 1);
    assert_has(
        result.out,
        "checked 2 plugins, opened RTLD_GLOBAL in any order, no host given\n\n"
        "error: libhcoll.so.1 would call into mca_coll_ml.so [sibling-capture]\n"
        "  symbols  ml_barrier_setup (function); libhcoll.so.1 defines it too\n"
        "  via      mca_coll_hcoll.so -> libhcoll.so.1\n"
        "  when     RTLD_GLOBAL, with ml loaded before hcoll; safe under RTLD_LOCAL\n"
        "  avoid    coll=^ml\n"
        "  fix      hide the symbol in both files (-fvisibility=hidden or a version script)\n");
    assert_has(result.out, "this would pass with: coll=^ml\n");
    must("mcaload --check plugins coll=^ml; mcaload --check plugins --mca coll hcoll\n"
         "MCALOAD_MCA_coll=^ml mcaload --check plugins | grep 'excluded coll: ml, by "
         "MCALOAD_MCA_coll'");
}

TEST(hiding_in_both_files_cures_but_half_measures_do_not)
{
    must(HCOLL VENDOR "lib libhcoll.so.1 -Wl,-Bsymbolic\nbites global 'wrong answer'");
    assert_status(sh("mcaload --check plugins"), 1);
    must(NAIVE "echo 'HCOLL_1 { global: *; };' >v.map\n" VENDOR
               "lib libhcoll.so.1 -Wl,--version-script=v.map\n"
               "bites global 'hcoll.so got a wrong answer'");
    assert_status(sh("mcaload --check plugins"), 1);
    must(NAIVE
         "echo '{ local: ml_barrier_setup; };' >v.map\n" VENDOR
         "lib libhcoll.so.1 -Wl,--version-script=v.map\n" ML
         "plugin ml -Wl,--version-script=v.map\nsafe global; mcaload --check --strict plugins");
}

/* Builds a case again with further flags for the files that the pattern matches, as its `fix` says.
 */
static void assert_cured(const char *name, const char *advice, const char *pattern,
                         const char *flags)
{
    const char *source = formatted("sed '/^\\([A-Z_]*=[^ ]* \\)*\\(bites\\|safe\\|naive\\) /d' "
                                   "\"$SOURCE_DIR/tests/check/cases/%s.sh\"",
                                   name);
    assert_has(must("rm -rf plugins lib host\n" NAIVE "%s >case.sh; . ./case.sh\n"
                    "subject --check plugins --json | jq -r '.findings[0].fix'",
                    source),
               advice);
    must("rm -rf plugins lib host\n" NAIVE "cured() { case $1 in %s) echo \"%s\" ;; esac; }\n"
         "lib() { name=$1; shift; shared_object lib/$name -Wl,-soname,${name##*/} \"$@\" $(cured "
         "$name); }\n"
         "plugin() { name=$1; shift; shared_object plugins/mca_coll_$name.so \"$@\" $(cured "
         "$name); }\n"
         ". ./case.sh; export HOSTLIB_LOCAL=1; safe global; safe local; subject --check plugins "
         "--strict",
         pattern, flags);
}

TEST(the_fix_that_each_finding_suggests_cures_it)
{
    must("for major in 5 15; do echo \"TOPO_$major { global: *; };\" >libtopo.so.$major.map; done\n"
         "echo '{ local: queue_append; memory_hooks; };' >hide.map");
    assert_cured("two-sonames-across-plugins", "version both files", "libtopo*",
                 "-Wl,--version-script=$1.map");
    assert_cured("host-exports-clash", "hide the symbol in mca_coll_tree.so", "tree",
                 "-Wl,--version-script=hide.map");
    assert_cured("shadowed-by-own-dependency", "hide the symbol in libcommon.so.1", "libcommon*",
                 "-Wl,--version-script=hide.map");
    assert_cured("plugin-needs-sibling", "against libcommon_io.so.1", "twophase",
                 "lib/libcommon_io.so.1 $RPATH -z defs");
    assert_cured("runpath-not-transitive", "link libouter.so.1 with a RUNPATH", "libouter*",
                 "$RPATH");
    assert_cured("underlinked-needs-global-host", "against the libraries", "tcp",
                 "lib/libcore.so.1 $RPATH -z defs");
    assert_cured("unversioned-ref-gets-compat", "put libdev.so.1 on the link line", "rdma",
                 "lib/libdev.so.1");
    assert_cured("gnu-unique-crosses-local", "-fno-gnu-unique and -Wl,-Bsymbolic", "v?",
                 "-fno-gnu-unique -Wl,-Bsymbolic");
    assert_cured("executable-stack", "-z,noexecstack", "asm", "-Wl,-z,noexecstack");
}

TEST(a_component_with_a_librarys_name_is_told_its_own)
{
    must("shared_object plugins/libmca_coll_x.so -DFRAMEWORK=coll -DNAME=x -DPRIORITY=5 "
         "-I$FIXTURES/host <$FIXTURES/host/puppet.c");
    assert_has(sh("mcaload --check plugins").out, "fix      name the file mca_coll_x.so\n");
}

TEST(a_suggested_list_keeps_what_is_excluded_already)
{
    must(HCOLL "echo | plugin sm; echo | plugin basic");
    assert_has(sh("MCALOAD_MCA_coll=^sm mcaload --check plugins").out, "avoid    coll=^ml,sm\n");
    assert_has(sh("mcaload --check plugins coll=^sm,mll").out, "avoid    coll=^ml,sm\n");
    assert_has(sh("mcaload --check plugins coll=ml,hcoll,sm").out, "avoid    coll=hcoll,sm\n");
}

TEST(the_closing_list_covers_faults_that_an_exclusion_uncovers)
{
    must(HCOLL "echo 'int ml_barrier_setup(void); int use(void) { return ml_barrier_setup(); }' | "
               "plugin user\n"
               "mv plugins/mca_coll_user.so plugins/user.so");
    assert_has(sh("mcaload --check plugins").out,
               "this would pass with: coll=^ml, and move user.so out of the directory\n");
}

TEST(each_kind_of_bad_file_gets_a_finding)
{
    must(NAIVE "echo | plugin good; cd plugins\n"
               "head -c 3000 mca_coll_good.so >mca_coll_cut.so; head -c 20 mca_coll_good.so "
               ">mca_coll_stub.so\n"
               "echo text >mca_coll_text.so; : >mca_coll_empty.so; mkdir mca_coll_folder.so; "
               "mkfifo mca_coll_fifo.so\n"
               "ln -s nowhere mca_coll_dangling.so; ln -s mca_coll_loop.so mca_coll_loop.so; ln -s "
               "/dev/zero mca_coll_zero.so\n"
               "echo | $CC -xc -c - -o mca_coll_object.so");
    const ran result = sh("mcaload --check plugins --verbose");
    assert_status(result, 1);
    static const char *const said[] = {"cut.so is truncated",
                                       "stub.so is truncated",
                                       "text.so is not an ELF file",
                                       "empty.so is empty",
                                       "folder.so is a directory",
                                       "fifo.so is a FIFO",
                                       "dangling.so does not exist, or is a dangling link",
                                       "loop.so cannot be read: Too many levels",
                                       "zero.so is not a regular file",
                                       "object.so is an object or core file"};
    for (size_t i = 0; i < sizeof said / sizeof *said; i++)
        assert_has(result.out, said[i]);
    assert_has(result.out, "10 errors");
}

TEST(an_unreadable_file_gets_a_finding)
{
    must(NAIVE "echo | plugin secret; chmod 0 plugins/*");
    const ran result =
        sh("[ $(id -u) != 0 ] || drop='setpriv --bounding-set=-dac_override,-dac_read_search'\n"
           "$drop mcaload --check plugins");
    assert_status(result, 1);
    assert_has(result.out, "mca_coll_secret.so cannot be read: permission denied [corrupt-file]");
}

static void assert_trouble(const char *arguments, const char *message)
{
    const ran result = sh("mcaload --check %s", arguments);
    assert_status(result, 2);
    assert_has(result.err, message);
    assert_string_equal(result.out, "");
}

TEST(a_job_that_cannot_be_done_exits_2)
{
    must(NAIVE "echo | plugin good; mkdir empty docs; echo >docs/README; echo | lib libgone.so\n"
               "echo | host lib/libgone.so");
    assert_trouble("absent", "absent: No such file");
    assert_trouble("empty", "empty has no plugins");
    assert_trouble("plugins docs/", "docs/ has no plugins");
    assert_trouble("plugins --host libabsent.so.1", "cannot find libabsent.so.1");
    assert_trouble("plugins --host docs/README", "docs/README is not an ELF file; give the host's");
    assert_has(must("mcaload --check plugins --host env"), "host env\n");
    assert_has(sh("mcaload --bindings plugins").err, "--bindings takes files");
    assert_trouble("plugins --host host", "host needs libgone.so");
    assert_trouble("plugins --host host --host /bin/sh", "both executables");
    assert_trouble("plugins --preload libabsent.so", "cannot find libabsent.so");
    assert_trouble("plugins --mode lazy", "use global, local or namespace");
    assert_trouble("plugins --preset mpich", "use openmpi, pmix");
    assert_trouble("plugins --sysroot absent", "absent is not a directory");
    assert_trouble("plugins coll=god", "did you mean good");
    assert_trouble("plugins >/dev/full", "standard output");
}

TEST(a_setting_that_changes_nothing_says_so)
{
    must(HCOLL);
    assert_has(sh("mcaload --check plugins coll=^mll").err, "did you mean ml?");
    assert_has(sh("MCALOAD_MCA_coll=^mll mcaload --check plugins").err, "did you mean ml?");
    assert_has(sh("mcaload --check plugins col=^ml").err, "did you mean coll?");
    const ran result = sh("mcaload --check plugins coll_ml_priority=0");
    assert_status(result, 1);
    assert_has(result.err, "a check counts every plugin that no list excludes");
}

TEST(an_excluded_file_is_not_opened_and_none_is_opened_twice)
{
    if (*SANITIZE || sh("strace -o /dev/null true").status)
        skip(); /* LeakSanitizer does not run under strace */
    must(HCOLL "echo | plugin also lib/libhcoll.so.1 \"$RPATH\"");
    const char *calls =
        must("strace -y -e trace=openat,mmap mcaload --check plugins coll=^ml 2>&1 >/dev/null");
    assert_lacks(calls, "mca_coll_ml.so");
    assert_int_equal(count_of(calls, "libhcoll.so.1>, 0)"), 1);
}

TEST(links_to_one_library_are_one_plugin_and_other_files_are_counted)
{
    must(NAIVE ML "shared_object plugins/libx.so.1.2.3 -Wl,-soname,libx.so.1; cd plugins\n"
                  "ln -s libx.so.1.2.3 libx.so.1; ln -s libx.so.1 libx.so; touch libx.la libx.a "
                  "README libx.so.1.debug");
    assert_lacks(must("mcaload --check plugins"), "passed over");
    const char *report = must("mcaload --check plugins --verbose");
    assert_has(report, "checked 1 plugin,");
    assert_has(report, "6 files passed over");
    assert_string_equal(must("mcaload --check plugins --json | jq -r '.plugins[].name'"),
                        "libx.so.1\n");
}

TEST(a_missing_library_shows_the_search_in_order)
{
    must(NAIVE ". \"$SOURCE_DIR/tests/check/cases/runpath-not-transitive.sh\"; mkdir other; cp "
               "lib/libinner.so.1 other\n"
               "printf '\\001' | dd of=other/libinner.so.1 bs=1 seek=4 conv=notrunc");
    assert_has(sh("LD_LIBRARY_PATH=absent:other mcaload --check plugins").out,
               "  searched LD_LIBRARY_PATH: no directory absent\n"
               "           LD_LIBRARY_PATH: skips other/libinner.so.1, which is built for a 32-bit "
               "machine, not for");
    const char *report = sh("mcaload --check plugins").out;
    assert_has(report, "RUNPATH of mca_coll_deep.so: not used, since a RUNPATH is not inherited\n"
                       "           ld.so.cache: no entry\n           system: not in /");
    assert_has(report, "via      mca_coll_deep.so -> libouter.so.1 -> libinner.so.1\n");
}

TEST(strict_makes_warnings_fail_and_cxx_names_are_readable)
{
    must(NAIVE ". \"$SOURCE_DIR/tests/check/cases/gnu-unique-crosses-local.sh\"");
    assert_has(must("mcaload --check plugins"), "layout_tag()::tag (data)");
    const ran result = sh("mcaload --check plugins --strict");
    assert_status(result, 1);
    assert_has(result.out, "this would pass with: coll=^v");
}

TEST(colour_is_for_terminals_that_want_it)
{
    must(HCOLL);
    assert_lacks(sh("mcaload --check plugins").out, "\033");
    assert_has(sh("TERM=xterm NO_COLOR= script -qc 'mcaload --check plugins' /dev/null").out,
               "\033[1;31merror:\033[0m");
    const char *plain =
        sh("TERM=xterm NO_COLOR=1 script -qc 'mcaload --check plugins' /dev/null").out;
    assert_has(plain, "error:");
    assert_lacks(plain, "\033");
}

TEST(hostile_names_stay_text)
{
    must(NAIVE ML "plugin a\n"
                  "LC_ALL=C sed 's/_barrier_/\\x1b[2J\\xff\\t\"\\\\_/' plugins/mca_coll_a.so "
                  ">odd.so; rm plugins/*\n"
                  "echo 'int ml_barrier_setup(void); int use(void) { return ml_barrier_setup(); }' "
                  "| plugin b\n"
                  "LC_ALL=C sed 's/_barrier_/\\x1b[2J\\xff\\t\"\\\\_/' plugins/mca_coll_b.so "
                  ">\"plugins/$(printf 'mca_coll_\\033[1m\\n\\377.so')\"");
    static const char *const actions[] = {"--check plugins --verbose --strict",
                                          "--check plugins --json", "--bindings plugins/* odd.so",
                                          "--check plugins --write-baseline known; cat known"};
    for (size_t i = 0; i < sizeof actions / sizeof *actions; i++) {
        const char *all = sh("{ mcaload %s; } 2>&1", actions[i]).out;
        assert_has(all, "[2J\\");
        assert_null(strpbrk(all, "\033\377"));
    }
    assert_has(must("mcaload --check plugins --json | jq -r '.findings[0].symbols[].name'"),
               "ml\033[2J\\xff\t\"\\_setup");
}

TEST(json_has_the_documented_fields)
{
    must(HCOLL
         "mcaload --check plugins --json --probe >report.json || true\n"
         "for key in $(jq -r '[paths | .[] | strings] | unique[]' report.json); do\n"
         "    grep -qF \"\\`$key\\`\" \"$SOURCE_DIR/docs/checking.md\" || { echo $key; exit 1; }\n"
         "done");
    assert_string_equal(
        must("jq -c '[.schema, .mode, .summary.passed, .would_pass.settings,"
             " (.findings[0] | .rule, .modes, .via, .symbols[0].kind)]' report.json"),
        "[1,\"global\",false,[\"coll=^ml\"],\"sibling-capture\",[\"global\"],"
        "[[\"mca_coll_hcoll.so\",\"libhcoll.so.1\"]],\"function\"]\n");
}

TEST(hundreds_that_clash_over_one_name_are_one_short_finding)
{
    must(NAIVE ML
         "plugin p0; cd plugins; tee $(seq -f mca_coll_p%%g.so 50) <mca_coll_p0.so >/dev/null\n"
         "for i in 1 2 3 4 5; do tee $(seq -f mca_coll_q${i}x%%g.so 50) <mca_coll_p0.so "
         ">/dev/null; done");
    const ran result = sh("ulimit -n 32; mcaload --check plugins");
    assert_status(result, 1);
    assert_has(result.out, "301 files clash in all");
    assert_has(result.out, "1 error,");
    assert_true(count_of(result.out, "\n") < 25);
    must("mcaload --check plugins $(mcaload --check plugins --json | jq -r "
         "'.would_pass.settings[]')");
}
