# --baseline and --write-baseline.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/check/prelude.sh"

known() {
    build_case vendor-binds-into-sibling
    check 0 --write-baseline known
}

test_a_baseline_is_sorted_text_that_survives_a_move() {
    known
    mkdir moved
    mv plugins lib moved
    diff - known <<'EOF'
mcaload-baseline 2
error sibling-capture libhcoll.so.1 mca_coll_hcoll.so mca_coll_ml.so
  names ml_barrier_setup
EOF
    expect 0 mcaload --check moved/plugins --baseline known --strict
    has "$out" '1 more accepted by the baseline'
    lacks "$out" sibling-capture stale
}

test_a_new_file_symbol_or_severity_is_not_hidden() {
    known
    cp plugins/mca_coll_ml.so plugins/mca_coll_new.so
    check 1 --baseline known
    has "$stdout" "not in the baseline: sibling-capture mca_coll_new.so ml_barrier_setup$NL"
    has "$out" 'this would pass with'

    rm plugins/mca_coll_new.so
    sed s/^error/warning/ known >milder
    check 1 --baseline milder

    plugin ml <<'EOF'
int ml_barrier_setup(void) { return 2; }
int hcoll_start(void) { return ml_barrier_setup() + 1; }
EOF
    check 1 --baseline known
    has "$out" hcoll_start
}

test_stale_entries_are_reported_with_their_lines() {
    known
    rm plugins/mca_coll_ml.so
    check 0 --baseline known
    has "$out" 'stale: 3 entries of known no longer found'
    has "$stdout" "  line 2: sibling-capture mca_coll_ml.so ml_barrier_setup$NL"
    check 0 --baseline known --json
    equal "$(query '[.stale[].line]')" '[2,2,2]'
}

# definer NAME VALUE SYMBOL... makes a plugin that defines and calls each symbol.
definer() {
    definer_name=$1 definer_value=$2
    shift 2
    for symbol; do
        echo "int $symbol(void) { return $definer_value; }"
        echo "int ${definer_name}_$symbol(void) { return $symbol(); }"
    done | plugin "$definer_name"
}

test_a_known_name_in_another_known_file_is_new() {
    definer a 1 first
    definer b 2 first
    definer c 3 second
    definer d 4 second
    check 0 --write-baseline known
    definer c 3 first second
    check 1 --baseline known
    has "$out" 'not in the baseline: sibling-capture mca_coll_c.so first'
}

# shellcheck disable=SC2046 # the names have no blanks
test_a_long_list_is_hashed_and_still_knows_each_name() {
    definer a 1 $(seq -f f%g 99) spare
    definer b 2 $(seq -f f%g 99)
    check 0 --write-baseline known
    equal "$(wc -l <known)" 13
    # The hash is part of the format.
    has "$(cat known)" '# 99 names, from f1 to f99' "$NL  hashes gCiQ1ewi "

    definer b 2 $(seq -f f%g 2 99)
    check 0 --baseline known
    has "$out" 'line 2: sibling-capture mca_coll_b.so (1 of 99 names)'

    definer b 2 $(seq -f f%g 2 99) spare
    check 1 --baseline known
    has "$out" 'not in the baseline: sibling-capture mca_coll_a.so spare'
    echo '  names spare' >>known
    check 0 --baseline known
}

test_a_baseline_of_any_size_is_read() {
    known
    { head -n 1 known; head -c 70000000 /dev/zero | tr '\0' '#'; echo; tail -n +2 known; } >large
    check 0 --baseline large
}

test_what_release_0_1_wrote_is_read_and_rewritten() {
    known
    cp "$SOURCE_DIR/tests/check/baseline-0.1.txt" old
    check 0 --baseline old --strict
    lacks "$out" stale
    mv plugins/mca_coll_ml.so plugins/mca_coll_new.so
    check 1 --baseline old
    has "$stdout" "  line 5: sibling-capture mca_coll_ml.so ml_barrier_setup$NL"
    mv plugins/mca_coll_new.so plugins/mca_coll_ml.so
    check 0 --baseline old --write-baseline old
    cmp old known
}

test_what_only_a_probe_finds_is_not_stale_without_one() {
    echo | plugin good
    printf 'mcaload-baseline 1\nerror load-crash mca_coll_good.so -\n' >known
    check 0 --baseline known
    lacks "$out" stale
    check 0 --baseline known --probe
    has "$out" 'stale: 1 entry'
}

test_odd_names_and_an_editors_habits_are_read_back() {
    known
    mv plugins/mca_coll_ml.so 'plugins/m l#\.so'
    check 0 --write-baseline known
    { printf '\357\273\277# accepted\n\n'; sed 's/ /\t /; s/$/  # why\r/' known; } | head -c -1 >edited
    check 0 --baseline edited
    sed 's/ /\xc2\xa0/g' known | tr '\n' '\r' >edited
    check 0 --baseline edited
    has "$(cat known)" ' m\x20l\x23\x5c.so '
}

# is_refused CONTENT MESSAGE
is_refused() {
    printf %b "$1" >bad
    refuses "$2" mcaload --check plugins --baseline bad
}

test_a_bad_baseline_is_refused_with_its_line() {
    known
    is_refused '' 'bad: this is not a baseline'
    is_refused 'coll = ^ml\n' 'bad:1: this is not a baseline'
    is_refused 'mcaload-baseline 3\n' 'reads baselines of formats 1 and 2, not 3'
    is_refused 'mcaload-baseline 2\r\n\r\n  names x\n' 'bad:3: an entry is'
    is_refused 'mcaload-baseline 2\nerror shadowed a.so x\n\n' 'bad:2: this entry has no line of'
    is_refused 'mcaload-baseline 2\nerror shadowed a.so\nnames x\nfiles b.so' 'bad:4: an entry'\''s files'
    is_refused 'mcaload-baseline 2\nerror shadowed a.so\nhashes setup' 'bad:3: "setup" is not a hash'
    is_refused 'mcaload-baseline 2\n<<<<<<< HEAD\n' 'bad:2: an entry is'
    is_refused 'mcaload-baseline 1\n\nerror shadowed a.so\n' 'bad:3: an entry is'
    is_refused 'mcaload-baseline 1\nerror shadow a.so x\n' 'bad:2: there is no rule "shadow"'
    is_refused 'm\0c\0' 'save it as UTF-8'
    refuses 'absent does not exist' mcaload --check plugins --baseline absent
    truncate -s 1G bad
    refuses 'holds NUL bytes' mcaload --check plugins --baseline bad
}

test_a_failed_write_keeps_the_old_file() {
    known
    cp known before
    cp plugins/mca_coll_ml.so plugins/mca_coll_new.so
    # Through a pipe, since the limit would stop a message to a file.
    said=$(ulimit -f 0; mcaload --check plugins --write-baseline known 2>&1 >/dev/null || echo status $?)
    has "$said" "cannot write the baseline known: File too large; any old one is unchanged, \
so make room or choose another place${NL}status 2"
    expect 2 onto_full_disk mcaload --check plugins --write-baseline known
    check 2 --write-baseline absent/known
    cmp known before
    equal "$(ls known*)" known
}

test_writing_spares_other_files_and_keeps_links_and_modes() {
    known
    echo precious >notes
    chmod 640 known
    ln -s known link
    rm plugins/mca_coll_ml.so
    check 2 --write-baseline notes
    has "$err" 'notes exists and is not a baseline'
    echo precious | cmp - notes
    check 0 --write-baseline link
    [ -L link ] || fail 'the link was replaced'
    equal "$(stat -c %a known)" 640
    lacks "$(cat known)" error
}
