# Parameter files: their syntax, their limits and where they are found.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/cli/prelude.sh"

BOM='\0357\0273\0277' NBSP='\0302\0240'

# These take the content of the user's file first, with printf's escapes.
user_file() { printf %b "$1" >"$USER_FILE"; }
excludes_han() { user_file "$1"; prints 'tuned sm basic ' wanted; }
gives_label() { user_file "$1"; prints "\"$2\"" value coll_sm_label; }
is_bad_line() { user_file "$1"; refuses "/.mcaload/mca-params.conf$2" wanted; }

test_the_last_line_of_a_file_wins() {
    excludes_han 'coll = ^sm\n\n\tcoll\t=\t^han  \n'
}

test_there_are_three_kinds_of_comment() {
    excludes_han 'coll = ^han\n# coll = a\n  // coll = b\n/* coll = c\ncoll = d */\n'
    excludes_han '/* caf\0351, in Latin-1 */ coll = ^han\n'
    is_bad_line '\n/* coll = c\ncoll = ^han\n' ':2: this comment is never closed'
}

test_lines_of_options_are_read_and_exported_variables_are_not_parameters() {
    excludes_han '-mca coll ^han\n'
    excludes_han "--mca coll_sm_count -1 -x PATH -x A=\"b c\" -mca coll '^ han' # why$NL"
    excludes_han '-x coll=^sm\n-x A= -mca coll ^han\n-x B = c\n'
    is_bad_line '-mca coll\n' ':1: -mca needs a name and a value'
    is_bad_line '-mca coll -mca btl x\n' ':1: -mca needs a name and a value'
    is_bad_line '-mca coll ^sm, han\n' ':1: "han" is not -mca, --mca or -x; quote a value'
}

test_a_tilde_expands_at_the_start_and_after_a_colon() {
    gives_label 'coll_sm_label = ~/a:~/b:c~/d' "$HOME/a:$HOME/b:c~/d"
}

test_line_ends_a_byte_order_mark_and_a_missing_newline_make_no_difference() {
    excludes_han "$BOM"'coll = ^han\r\n\r\n'
    excludes_han '# old Macintosh\rcoll = ^han\r'
    excludes_han 'coll = ^han'
    gives_label 'coll_sm_label = a\r\n' a
    is_bad_line '#\r\n\r\nnonsense\r\n' ':3: "nonsense" is not a setting'
}

test_quotes_and_trailing_comments_are_dropped() {
    excludes_han 'coll = "^han"\n'
    excludes_han 'coll = ^han  # why\n'
    excludes_han "coll = '^han' // why$NL"
    excludes_han 'coll = ^han /* why\n and why */\n'
    gives_label 'coll_sm_label = " a # b " # c' ' a # b '
    gives_label "coll_sm_label = a#b it's" "a#b it's"
    gives_label 'coll_sm_label = //server/*.so' '//server/*.so'
    gives_label 'coll_sm_label = # nothing' ''
    is_bad_line 'coll = "^han\n' ':1: the quote in "^han is not closed'
    is_bad_line 'coll = "sm","han"\n' ':1: ,"han" follows the closing quote'
    is_bad_line 'coll = ^sm, \\\n han\n' ':1: a backslash does not continue a line'
}

test_smart_quotes_and_non_breaking_spaces_are_read() {
    excludes_han "coll$NBSP=$NBSP^${NBSP}han$NBSP$NL"
    excludes_han 'coll = \0342\0200\0234^han\0342\0200\0235\n'
    excludes_han "-mca${NBSP}coll$NBSP"'\0342\0200\0230^han\0342\0200\0231\n'
}

test_other_encodings_are_refused_with_the_cause() {
    for encoding in UTF-16 UTF-16BE; do
        echo coll=^han | iconv -t $encoding >"$USER_FILE"
        refuses 'save it as UTF-8' wanted
    done
    user_file 'coll=^han\0,sm'
    refuses 'NUL bytes' wanted
    is_bad_line 'coll_sm_label = \0223x\0224\n' ':1: the value of coll_sm_label is not UTF-8'
}

test_a_pasted_shell_line_gets_the_right_spelling() {
    for pasted in 'export OMPI_MCA_coll=^ml' 'MCALOAD_MCA_coll="^ml"' 'setenv OMPI_MCA_coll ^ml'; do
        user_file "$pasted"
        refuses "in a parameter file, write: coll = ^ml$NL" wanted
    done
    is_bad_line '\nexport OMPI_MCA_coll=^ml' ':2: that is a shell command'
    refuses 'the parameter is coll' wanted OMPI_MCA_coll=^ml
}

test_a_file_or_line_past_its_limit_is_refused() {
    { yes '# 16 bytes each' | head -n 65535; printf 'coll = ^han    \n'; } >"$USER_FILE"
    prints 'tuned sm basic ' wanted
    echo >>"$USER_FILE"
    refuses 'past the limit of 1 MiB' wanted
    truncate -s 8G "$USER_FILE"
    refuses 'holds NUL bytes' wanted
    printf 'coll=%65531s\n' ^han >"$USER_FILE"
    prints 'tuned sm basic ' wanted
    printf '\ncoll=%65532s\n' ^han >"$USER_FILE"
    refuses ':2: this line has 65537 bytes, and the limit is 64 KiB' wanted
}

test_a_flood_of_misspellings_is_cut_short() {
    seq -f 'coll_sm_x%g=1' 50000 >"$USER_FILE"
    expect 0 wanted
    equal "$stdout" "$ALL"
    occurs 101 "$stderr" "$NL"
    has "$err" 'there are more warnings'
}

test_what_is_not_a_file_is_reported_and_never_waited_for() {
    mkfifo pipe
    refuses 'not a regular file' wanted mca_base_param_files=pipe
    refuses 'not a regular file' wanted mca_base_param_files=/dev/zero
    refuses 'it is a directory' wanted mca_base_param_files=etc
    refuses 'No such file or directory (the command line names this file' wanted mca_base_param_files=gone
    ln -s /dev/null "$SITE_FILE"
    prints "$ALL" wanted
    ln -s gone "$USER_FILE"
    warns 'a link that leads nowhere' "$ALL" wanted
}

test_only_the_override_file_may_name_other_files() {
    echo coll=^han >further
    echo mca_base_param_files=further >"$USER_FILE"
    warns ':1: mca_base_param_files has no effect in this file' "$ALL" wanted
    mv "$USER_FILE" "$OVERRIDE_FILE"
    prints 'tuned sm basic ' wanted
}

test_a_project_sets_the_prefix_and_the_file_names() {
    program host <"$FIXTURES/host/pick.c"
    set -- ./host my-app etc "$STOCK"
    echo coll=basic | tee "$USER_FILE" >"$OVERRIDE_FILE"
    prints "tuned$NL" env MCALOAD_MCA_coll=sm "$@"
    echo coll=han >etc/my-app-mca-params.conf
    prints "han$NL" "$@"
    mkdir .my-app
    echo coll=sm >.my-app/mca-params.conf
    prints "sm$NL" "$@"
    prints "basic$NL" env MY_APP_MCA_coll=basic "$@"
    echo coll=han >etc/my-app-mca-params-override.conf
    expect 0 "$@"
    equal "$stdout" "han$NL"
}

test_a_moved_library_finds_its_components_and_site_files() {
    program host -Wl,--enable-new-dtags <"$FIXTURES/host/pick.c"
    cp -P "$BUILD_DIR"/lib/libmcaload.so* lib
    echo coll=han >"$SITE_FILE"
    prints "han$NL" env LD_LIBRARY_PATH=lib ./host
    prints "han$NL" env -C / LD_LIBRARY_PATH="$HOME/lib" "$HOME/host"
}

set_uid_works() {
    [ "$(id -u)" = 0 ] && chmod 755 . && cp /usr/bin/test . && chown 65534 test && chmod u+s test &&
        ./test -O test -a -r "$PWD/test" -a -r "$BUILD_DIR/lib/libmcaload.so"
}

test_a_set_uid_or_set_gid_program_ignores_the_environment_and_the_users_files() {
    set_uid_works || skip 'root, set-uid files, and a build tree that others can read'
    umask 022
    program host <"$FIXTURES/host/pick.c"
    echo coll_han_priority=60 >"$SITE_FILE"
    echo coll_sm_priority=70 >"$USER_FILE"
    set -- ./host mcaload "$PWD/etc"
    prints "sm$NL" "$@" "$STOCK"
    prints "basic$NL" env MCALOAD_MCA_coll=basic "$@" "$STOCK"
    chown 65534:65534 host
    for mode in u+s u-s,g+s; do
        chmod $mode host
        prints "han$NL" env MCALOAD_MCA_coll=basic "$@" "$STOCK"
    done
    warns 'a set-uid program needs an absolute path' "han$NL" "$@" "lib/mcaload:$STOCK"
}
