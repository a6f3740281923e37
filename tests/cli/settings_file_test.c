#include "../fixtures/host/settings.h"

#include <unistd.h>

#define BOM "\xef\xbb\xbf"
#define NBSP "\xc2\xa0"

static const char *with_file(const char *content, const char *script)
{
    write_file("given", content);
    return formatted("cp given $USER_FILE; %s", script);
}

#define assert_excludes_han(content) assert_quietly(with_file(content, "wanted"), "tuned sm basic ")
#define assert_label(content, label)                                                               \
    assert_quietly(with_file(content, "value coll_sm_label"), formatted("\"%s\"", label))
#define assert_bad_line(content, message)                                                          \
    assert_refused(with_file(content, "wanted"), "/.mcaload/mca-params.conf" message)

TEST(the_last_line_of_a_file_wins)
{
    assert_excludes_han("coll = ^sm\n\n\tcoll\t=\t^han  \n");
}

TEST(there_are_three_kinds_of_comment)
{
    assert_excludes_han("coll = ^han\n# coll = a\n  // coll = b\n/* coll = c\ncoll = d */\n");
    assert_excludes_han("/* caf\xe9, in Latin-1 */ coll = ^han\n");
    assert_bad_line("\n/* coll = c\ncoll = ^han\n", ":2: this comment is never closed");
}

TEST(lines_of_options_are_read_and_exported_variables_are_not_parameters)
{
    assert_excludes_han("-mca coll ^han\n");
    assert_excludes_han("--mca coll_sm_count -1 -x PATH -x A=\"b c\" -mca coll '^ han' # why\n");
    assert_excludes_han("-x coll=^sm\n-x A= -mca coll ^han\n-x B = c\n");
    assert_bad_line("-mca coll\n", ":1: -mca needs a name and a value");
    assert_bad_line("-mca coll -mca btl x\n", ":1: -mca needs a name and a value");
    assert_bad_line("-mca coll ^sm, han\n", ":1: \"han\" is not -mca, --mca or -x; quote a value");
}

TEST(a_tilde_expands_at_the_start_and_after_a_colon)
{
    assert_label("coll_sm_label = ~/a:~/b:c~/d", formatted("%s/a:%s/b:c~/d", scratch(), scratch()));
}

TEST(line_ends_a_byte_order_mark_and_a_missing_newline_make_no_difference)
{
    assert_excludes_han(BOM "coll = ^han\r\n\r\n");
    assert_excludes_han("# old Macintosh\rcoll = ^han\r");
    assert_excludes_han("coll = ^han");
    assert_label("coll_sm_label = a\r\n", "a");
    assert_bad_line("#\r\n\r\nnonsense\r\n", ":3: \"nonsense\" is not a setting");
}

TEST(quotes_and_trailing_comments_are_dropped)
{
    assert_excludes_han("coll = \"^han\"\n");
    assert_excludes_han("coll = ^han  # why\n");
    assert_excludes_han("coll = '^han' // why\n");
    assert_excludes_han("coll = ^han /* why\n and why */\n");
    assert_label("coll_sm_label = \" a # b \" # c", " a # b ");
    assert_label("coll_sm_label = a#b it's", "a#b it's");
    assert_label("coll_sm_label = //server/*.so", "//server/*.so");
    assert_label("coll_sm_label = # nothing", "");
    assert_bad_line("coll = \"^han\n", ":1: the quote in \"^han is not closed");
    assert_bad_line("coll = \"sm\",\"han\"\n", ":1: ,\"han\" follows the closing quote");
    assert_bad_line("coll = ^sm, \\\n han\n", ":1: a backslash does not continue a line");
}

TEST(smart_quotes_and_non_breaking_spaces_are_read)
{
    assert_excludes_han("coll" NBSP "=" NBSP "^" NBSP "han" NBSP "\n");
    assert_excludes_han("coll = \xe2\x80\x9c^han\xe2\x80\x9d\n");
    assert_excludes_han("-mca" NBSP "coll" NBSP "\xe2\x80\x98^han\xe2\x80\x99\n");
}

TEST(other_encodings_are_refused_with_the_cause)
{
    assert_refused("echo coll=^han | iconv -t UTF-16 >$USER_FILE; wanted", "is UTF-16");
    assert_refused("echo coll=^han | iconv -t UTF-16BE >$USER_FILE; wanted", "is UTF-16");
    assert_refused("printf 'coll=^han\\0,sm' >$USER_FILE; wanted", "NUL bytes");
    assert_bad_line("coll_sm_label = \x93x\x94\n", ":1: the value of coll_sm_label is not UTF-8");
}

TEST(a_pasted_shell_line_gets_the_right_spelling)
{
    const char *const pasted[] = {"export OMPI_MCA_coll=^ml", "MCALOAD_MCA_coll=\"^ml\"",
                                  "setenv OMPI_MCA_coll ^ml"};
    for (size_t i = 0; i < sizeof pasted / sizeof *pasted; i++)
        assert_refused(with_file(pasted[i], "wanted"), "in a parameter file, write: coll = ^ml\n");
    assert_bad_line("\nexport OMPI_MCA_coll=^ml", ":2: that is a shell command");
    assert_refused("wanted OMPI_MCA_coll=^ml", "the parameter is coll");
}

TEST(a_file_or_line_past_its_limit_is_refused)
{
    assert_quietly("{ yes '# 16 bytes each' | head -n 65535; printf 'coll = ^han    \\n'; } "
                   ">$USER_FILE; wanted",
                   "tuned sm basic ");
    assert_refused("echo >>$USER_FILE; wanted", "has 1048577 bytes, and the limit");
    assert_refused("truncate -s 8G $USER_FILE; wanted", "the limit for a parameter file is 1 MiB");
    assert_quietly("printf 'coll=%65531s\\n' ^han >$USER_FILE; wanted", "tuned sm basic ");
    assert_refused("printf '\\ncoll=%65532s\\n' ^han >$USER_FILE; wanted",
                   ":2: this line has 65537 bytes, and the limit is 64 KiB");
}

TEST(a_flood_of_misspellings_is_cut_short)
{
    const ran flooded = sh(SETUP "seq -f 'coll_sm_x%%g=1' 50000 >$USER_FILE; wanted");
    assert_string_equal(flooded.out, ALL);
    assert_int_equal(count_of(flooded.err, "\n"), 101);
    assert_has(flooded.err, "there are more warnings");
}

TEST(what_is_not_a_file_is_reported_and_never_waited_for)
{
    assert_refused("mkfifo pipe; wanted mca_base_param_files=pipe", "must be a regular file");
    assert_refused("wanted mca_base_param_files=/dev/zero", "must be a regular file");
    assert_refused("wanted mca_base_param_files=etc", "etc: this is a directory");
    assert_refused("wanted mca_base_param_files=gone",
                   "No such file or directory (the command line names this file");
    assert_quietly("ln -s /dev/null $SITE_FILE; wanted", ALL);
    assert_warns("ln -s gone $USER_FILE; wanted", ALL, "a link that leads nowhere");
}

TEST(only_the_override_file_may_name_other_files)
{
    assert_warns("echo coll=^han >more; echo mca_base_param_files=more >$USER_FILE; wanted", ALL,
                 ":1: mca_base_param_files has no effect in this file");
    assert_quietly("mv $USER_FILE $OVERRIDE_FILE; wanted", "tuned sm basic ");
}

TEST(a_project_sets_the_prefix_and_the_file_names)
{
    assert_quietly("program host <$FIXTURES/host/pick.c\n"
                   "pick() { ./host my-app etc $STOCK; }\n"
                   "echo coll=basic | tee $USER_FILE >$OVERRIDE_FILE; MCALOAD_MCA_coll=sm pick\n"
                   "echo coll=han >etc/my-app-mca-params.conf; pick\n"
                   "mkdir .my-app; echo coll=sm >.my-app/mca-params.conf; pick\n"
                   "MY_APP_MCA_coll=basic pick\n"
                   "echo coll=han >etc/my-app-mca-params-override.conf; pick 2>/dev/null",
                   "tuned\nhan\nsm\nbasic\nhan\n");
}

TEST(a_moved_library_finds_its_components_and_site_files)
{
    assert_quietly("program host -Wl,--enable-new-dtags <$FIXTURES/host/pick.c\n"
                   "cp -P $BUILD_DIR/lib/libmcaload.so* lib; echo coll=han >$SITE_FILE\n"
                   "LD_LIBRARY_PATH=lib ./host; cd /; LD_LIBRARY_PATH=$HOME/lib $HOME/host",
                   "han\nhan\n");
}

TEST(a_set_uid_or_set_gid_program_ignores_the_environment_and_the_users_files)
{
    const char *possible = "chmod 755 .; cp /usr/bin/test .; chown 65534 test; chmod u+s test\n"
                           "./test -O test -a -r $PWD/test -a -r $BUILD_DIR/lib/libmcaload.so";
    if (geteuid() != 0 || sh("%s", possible).status != 0) {
        print_message("needs root, set-uid files, and a build tree that others can read\n");
        skip();
    }
    assert_quietly("umask 022; program host <$FIXTURES/host/pick.c\n"
                   "echo coll_han_priority=60 >$SITE_FILE; echo coll_sm_priority=70 >$USER_FILE\n"
                   "pick() { ./host mcaload $PWD/etc $STOCK; }\n"
                   "pick; export MCALOAD_MCA_coll=basic; pick\n"
                   "chown 65534:65534 host; chmod u+s host; pick; chmod u-s,g+s host; pick",
                   "sm\nbasic\nhan\nhan\n");
    assert_warns("./host mcaload $PWD/etc lib/mcaload:$STOCK", "han\n",
                 "a set-uid program needs an absolute path");
}
