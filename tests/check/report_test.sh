# --check as a command: input, exit status, text, JSON and cures.
# shellcheck shell=sh disable=SC2016
. "$SOURCE_DIR/tests/check/prelude.sh"

hcoll() { build_case vendor-binds-into-sibling; }

VENDOR='int ml_barrier_setup(void) { return 1; } int hcoll_start(void) { return ml_barrier_setup(); }'
ML='int ml_barrier_setup(void) { return 2; } int mca_coll_ml_probe(void) { return ml_barrier_setup() != 2; }'
ML_USER='int ml_barrier_setup(void); int use(void) { return ml_barrier_setup(); }'
ESCAPE=$(printf '\033')

test_a_capture_is_told_with_its_evidence_and_both_cures() {
    hcoll
    check 1
    has "$stdout" "this would pass with: coll=^ml$NL" \
        'checked 2 plugins, opened RTLD_GLOBAL in any order, no host given

error: libhcoll.so.1 would call into mca_coll_ml.so [sibling-capture]
  symbols  ml_barrier_setup (function); libhcoll.so.1 defines it too
  via      mca_coll_hcoll.so -> libhcoll.so.1
  when     RTLD_GLOBAL, with ml loaded before hcoll; safe under RTLD_LOCAL
  avoid    coll=^ml
           or keep everything, and pin the references: --write-pins FILE
  fix      hide the symbol in both files (-fvisibility=hidden or a version script)
'
    check 0 coll=^ml
    check 0 --mca coll hcoll
    MCALOAD_MCA_coll=^ml check 0
    has "$out" 'excluded coll: ml, by MCALOAD_MCA_coll'
}

test_hiding_in_both_files_cures_but_half_measures_do_not() {
    hcoll
    echo "$VENDOR" | lib libhcoll.so.1 -Wl,-Bsymbolic
    bites global 'wrong answer'
    check 1

    echo 'HCOLL_1 { global: *; };' >v.map
    echo "$VENDOR" | lib libhcoll.so.1 -Wl,--version-script=v.map
    bites global 'hcoll.so got a wrong answer'
    check 1

    echo '{ local: ml_barrier_setup; };' >v.map
    echo "$VENDOR" | lib libhcoll.so.1 -Wl,--version-script=v.map
    echo "$ML" | plugin ml -Wl,--version-script=v.map
    safe global
    check 0 --strict
}

# is_cured CASE ADVICE PATTERN FLAGS: the case's `fix` has the advice, and it is healthy once the
# files that match are built with the flags. A % in those stands for the file's name.
# shellcheck disable=SC1091,SC2046,SC2254,SC2317
is_cured() (
    pattern=$3 cure=$4
    sed '/^\([A-Z_]*=[^ ]* \)*\(bites\|safe\|naive\) /d' "$SOURCE_DIR/tests/check/cases/$1.sh" >case.sh
    afresh() { rm -rf plugins lib host; mkdir plugins lib; }
    afresh
    (. ./case.sh; subject --check plugins --json >report.json || true)
    has "$(jq -r '.findings[0].fix' report.json)" "$2"

    afresh
    flags_for() { case $1 in $pattern) echo "$cure" | sed "s|%|$1|" ;; esac; }
    lib() { name=$1; shift; shared_object "lib/$name" -Wl,-soname,"${name##*/}" "$@" $(flags_for "$name"); }
    plugin() { name=$1; shift; shared_object "plugins/mca_coll_$name.so" "$@" $(flags_for "$name"); }
    . ./case.sh
    export HOSTLIB_LOCAL=1
    safe global
    safe local
    expect 0 subject --check plugins --strict
)

test_the_fix_that_each_finding_suggests_cures_it() {
    for major in 5 15; do echo "TOPO_$major { global: *; };" >libtopo.so.$major.map; done
    echo '{ local: queue_append; memory_hooks; };' >hide.map
    hide=-Wl,--version-script=hide.map
    is_cured two-sonames-across-plugins 'version both files' 'libtopo*' -Wl,--version-script=%.map
    is_cured host-exports-clash 'hide the symbol in mca_coll_tree.so' tree $hide
    is_cured shadowed-by-own-dependency 'hide the symbol in libcommon.so.1' 'libcommon*' $hide
    is_cured plugin-needs-sibling 'against libcommon_io.so.1' twophase "lib/libcommon_io.so.1 $RPATH -z defs"
    is_cured runpath-not-transitive 'link libouter.so.1 with a RUNPATH' 'libouter*' "$RPATH"
    is_cured underlinked-needs-global-host 'against the libraries' tcp "lib/libcore.so.1 $RPATH -z defs"
    is_cured unversioned-ref-gets-compat 'put libdev.so.1 on the link line' rdma lib/libdev.so.1
    is_cured gnu-unique-crosses-local '-fno-gnu-unique and -Wl,-Bsymbolic' 'v?' '-fno-gnu-unique -Wl,-Bsymbolic'
    is_cured executable-stack -z,noexecstack asm -Wl,-z,noexecstack
}

test_a_component_with_a_librarys_name_is_told_its_own() {
    shared_object plugins/libmca_coll_x.so -DFRAMEWORK=coll -DNAME=x -DPRIORITY=5 -I"$FIXTURES/host" \
        <"$FIXTURES/host/puppet.c"
    capture mcaload --check plugins
    has "$stdout" "fix      name the file mca_coll_x.so$NL"
}

test_a_suggested_list_keeps_what_is_excluded_already() {
    hcoll
    echo | plugin sm
    echo | plugin basic
    MCALOAD_MCA_coll=^sm check 1
    has "$out" "avoid    coll=^ml,sm$NL"
    check 1 coll=^sm,mll
    has "$out" "avoid    coll=^ml,sm$NL"
    check 1 coll=ml,hcoll,sm
    has "$out" "avoid    coll=hcoll,sm$NL"
}

test_the_closing_list_covers_faults_that_an_exclusion_uncovers() {
    hcoll
    echo "$ML_USER" | shared_object plugins/user.so
    check 1
    has "$stdout" "this would pass with: coll=^ml, and move user.so out of the directory, or have a pin skip it" \
        "--skip plugins/user.so --write-pins FILE$NL"
}

test_each_kind_of_bad_file_gets_a_finding() {
    echo | plugin good
    at=plugins/mca_coll
    head -c 3000 ${at}_good.so >${at}_cut.so
    head -c 20 ${at}_good.so >${at}_stub.so
    echo text >${at}_text.so
    : >${at}_empty.so
    mkdir ${at}_folder.so
    mkfifo ${at}_fifo.so
    ln -s nowhere ${at}_dangling.so
    ln -s mca_coll_loop.so ${at}_loop.so
    ln -s /dev/zero ${at}_zero.so
    echo | $CC -xc -c - -o ${at}_object.so
    check 1 --verbose
    has "$out" 'cut.so is truncated' 'stub.so is truncated' 'text.so is not an ELF file' \
        'empty.so is empty' 'folder.so is a directory' 'fifo.so is a FIFO' \
        'dangling.so does not exist, or is a dangling link' 'loop.so cannot be read: Too many levels' \
        'zero.so is not a regular file' 'object.so is an object or core file' '10 errors'
}

test_an_unreadable_file_gets_a_finding() {
    echo | plugin secret
    chmod 0 plugins/*
    [ "$(id -u)" != 0 ] || set -- setpriv --bounding-set=-dac_override,-dac_read_search
    expect 1 "$@" mcaload --check plugins
    has "$out" 'mca_coll_secret.so cannot be read: permission denied [corrupt-file]'
}

test_a_job_that_cannot_be_done_exits_2() {
    echo | plugin good
    mkdir empty docs
    echo >docs/README
    echo | lib libgone.so
    echo | host lib/libgone.so
    refuses 'absent: No such file' mcaload --check absent
    refuses 'empty has no plugins' mcaload --check empty
    set -- mcaload --check plugins
    refuses 'docs/ has no plugins' "$@" docs/
    refuses 'cannot find libabsent.so.1' "$@" --host libabsent.so.1
    refuses "docs/README is not an ELF file; give the host's" "$@" --host docs/README
    check 0 --host env
    has "$stdout" "host env$NL"
    refuses '--bindings takes files' mcaload --bindings plugins
    refuses 'host needs libgone.so' "$@" --host host
    refuses 'both executables' "$@" --host host --host /bin/sh
    refuses 'cannot find libabsent.so' "$@" --preload libabsent.so
    refuses 'use global, local or namespace' "$@" --mode lazy
    refuses 'use openmpi, pmix' "$@" --preset mpich
    refuses 'absent is not a directory' "$@" --sysroot absent
    refuses 'did you mean good' "$@" coll=god
    refuses 'standard output' onto_full_disk "$@"
}

test_a_setting_that_changes_nothing_says_so() {
    hcoll
    check 1 coll=^mll
    has "$err" 'did you mean ml?'
    MCALOAD_MCA_coll=^mll check 1
    has "$err" 'did you mean ml?'
    check 1 col=^ml
    has "$err" 'did you mean coll?'
    check 1 coll_ml_priority=0
    has "$err" 'a check counts every plugin that no list excludes'
}

test_an_excluded_file_is_not_opened_and_none_is_opened_twice() {
    [ -z "$SANITIZE" ] || skip 'a build without LeakSanitizer, which does not run under strace'
    strace -o /dev/null true || skip strace
    hcoll
    echo | plugin also lib/libhcoll.so.1 "$RPATH"
    expect 0 strace -y -e trace=openat mcaload --check plugins coll=^ml
    lacks "$err" mca_coll_ml.so
    occurs 1 "$err" 'libhcoll.so.1>'
}

test_a_link_to_a_frameworks_declaration_is_no_plugin() {
    echo "$ML" | plugin ml
    echo 'int core(void) { return 0; }' | lib libcore.so.1
    ln -s ../lib/libcore.so.1 plugins/mca_coll.framework
    check 0
    has "$out" 'checked 1 plugin,'
}

test_links_to_one_library_are_one_plugin_and_other_files_are_counted() {
    echo "$ML" | shared_object plugins/libx.so.1.2.3 -Wl,-soname,libx.so.1
    ln -s libx.so.1.2.3 plugins/libx.so.1
    ln -s libx.so.1 plugins/libx.so
    touch plugins/libx.la plugins/libx.a plugins/README plugins/libx.so.1.debug
    check 0
    lacks "$out" 'passed over'
    check 0 --verbose
    has "$out" 'checked 1 plugin,' '6 files passed over'
    check 0 --json
    equal "$(query '.plugins[].name')" libx.so.1
}

test_a_missing_library_shows_the_search_in_order() {
    build_case runpath-not-transitive
    mkdir other
    cp lib/libinner.so.1 other
    printf '\001' | dd of=other/libinner.so.1 bs=1 seek=4 conv=notrunc
    expect 1 env LD_LIBRARY_PATH=absent:other mcaload --check plugins
    has "$out" '  searched LD_LIBRARY_PATH: no directory absent
           LD_LIBRARY_PATH: skips other/libinner.so.1, which is built for a 32-bit machine, not for'
    check 1
    has "$out" 'RUNPATH of mca_coll_deep.so: not used, since a RUNPATH is not inherited
           ld.so.cache: no entry
           system: not in /'
    has "$out" "via      mca_coll_deep.so -> libouter.so.1 -> libinner.so.1$NL"
}

test_strict_makes_warnings_fail_and_cxx_names_are_readable() {
    build_case gnu-unique-crosses-local
    check 0
    has "$out" 'layout_tag()::tag (data)'
    check 1 --strict
    has "$out" 'this would pass with: coll=^v'
}

test_colour_is_for_terminals_that_want_it() {
    hcoll
    check 1
    lacks "$out" "$ESCAPE"
    capture env TERM=xterm NO_COLOR= script -qc 'mcaload --check plugins' /dev/null
    has "$out" "${ESCAPE}[1;31merror:${ESCAPE}[0m"
    capture env TERM=xterm NO_COLOR=1 script -qc 'mcaload --check plugins' /dev/null
    has "$out" error:
    lacks "$out" "$ESCAPE"
}

# with_odd_name SOURCE FILE
with_odd_name() {
    echo "$1" | shared_object ordinary.so
    LC_ALL=C sed 's/_barrier_/\x1b[2J\xff\t"\\_/' ordinary.so >"$2"
}

is_escaped() {
    has "$1" "[2J\\"
    lacks "$1" "$ESCAPE" "$(printf '\377')"
}

test_hostile_names_stay_text() {
    with_odd_name "$ML" odd.so
    with_odd_name "$ML_USER" "plugins/$(printf 'mca_coll_\033[1m\n\377.so')"
    echo "$ML_USER" | plugin b
    is_escaped "$(mcaload --check plugins --verbose --strict 2>&1)"
    is_escaped "$(mcaload --check plugins --json 2>&1)"
    is_escaped "$(mcaload --bindings plugins/* odd.so 2>&1)"
    check 0 --write-baseline known
    is_escaped "$out$err$(cat known)"
    capture mcaload --check plugins --json
    has "$(query '.findings[0].symbols[].name')" "$(printf 'ml\033[2J\\xff\t"\\_setup')"
}

test_json_has_the_documented_fields() {
    hcoll
    check 1 --json --probe
    for key in $(query '[paths | .[] | strings] | unique[]'); do
        grep -qF "\`$key\`" "$SOURCE_DIR/docs/checking.md" "$SOURCE_DIR/docs/presets.md" ||
            fail "the manual lacks $key"
    done
    equal "$(query '[.schema, .mode, .summary.passed, .would_pass.settings]')" '[1,"global",false,["coll=^ml"]]'
    equal "$(query '.findings[0] | [.rule, .modes, .via, .symbols[0].kind]')" \
        '["sibling-capture",["global"],[["mca_coll_hcoll.so","libhcoll.so.1"]],"function"]'
}

# shellcheck disable=SC2046 # lists of plain words
test_hundreds_that_clash_over_one_name_are_one_short_finding() {
    echo "$ML" | plugin p0
    for stem in p q1x q2x q3x q4x q5x; do
        tee $(seq -f "plugins/mca_coll_$stem%g.so" 50) <plugins/mca_coll_p0.so >/dev/null
    done
    echo "$VENDOR" | plugin unlike
    expect 1 sh -c 'ulimit -n 32; mcaload --check plugins'
    has "$out" '302 files clash in all' '1 error,'
    [ "$(printf %s "$stdout" | wc -l)" -lt 25 ] || fail "this is too long: $out"
    check 1 --json
    check 0 $(query '.would_pass.settings[]')
}

# tree DIRECTORY CODE: two plugins, of which one links a library that the other can capture.
tree() {
    echo "int setup(void) { return 1; } int init(void) { return setup(); } $2" |
        shared_object "$1/libv.so.1" -Wl,-soname,libv.so.1 -Wl,--build-id=0xabcd
    echo 'int init(void); int run(void) { return init(); }' |
        shared_object "$1/plugins/a.so" "$1/libv.so.1" '-Wl,-rpath,$ORIGIN/..'
    echo "int setup(void) { return 2; } int more(void) { return 3; }" | shared_object "$1/plugins/b.so"
}

test_a_finding_keeps_its_key_when_its_prefix_or_severity_changes() {
    tree here ''
    tree elsewhere 'int more(void) { return 4; } int again(void) { return more(); }'
    key() { mcaload --check "$@" --json | jq -r '.findings[] | select(.rule == "sibling-capture") | .key'; }
    first=$(key here/plugins)
    [ ${#first} = 16 ] || fail "the key is $first"
    equal "$(key elsewhere/plugins)" "$first"
    equal "$(key here/plugins --mode local)" "$first"
    mv here/plugins/b.so here/plugins/c.so
    [ "$(key here/plugins)" != "$first" ] || fail 'another captor has the same key'
}

test_the_report_holds_each_files_identity_and_relations() {
    tree t ''
    expect 1 mcaload --check t/plugins --format json
    echo "$out" | sed "s|$PWD/t/||g" >report
    equal "$(jq -c '.findings[0].relations' report)" '[{"user":"libv.so.1","meant":"libv.so.1","landed":"plugins/b.so"}]'
    equal "$(jq -c '.files[] | select(.path == "libv.so.1") | [.soname, .build_id, .size, .loaded_by]' report)" \
        "[\"libv.so.1\",\"abcd\",$(wc -c <t/libv.so.1),\"plugins/a.so\"]"
    equal "$(jq -r '.files[] | select(.path == "plugins/a.so") | .needs[0]' report)" libv.so.1
    refuses 'there is no format "xml"; use one of text, json, junit, sarif, dot' mcaload --check t/plugins --format xml
    refuses 'give only one' mcaload --check t/plugins --format text --json
}

test_a_row_is_not_wrapped_inside_an_option_or_its_quoted_operand() {
    echo "$VENDOR" | shared_object vendor.so
    echo "$ML" | shared_object ml.so
    for directory in plugin1 plugins-1234567 plugins-123456789012345 "the site's own plugins of last year"; do
        mkdir "$directory"
        cp vendor.so ml.so "$directory"
        expect 1 mcaload --check "$directory"
        echo "$stdout" | grep '^  ' >rows
        grep -q -e "--skip .*/[a-z]*[.]so" rows
        equal "$(grep -cE -e '--(skip|write-pins)$' rows || true)" 0
    done
}
