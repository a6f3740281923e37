# Stale pins and damaged files: one line, and the process runs as it would without them.
# shellcheck shell=sh disable=SC2119,SC2154
. "$SOURCE_DIR/tests/pin/prelude.sh"

test_a_rebuilt_referrer_is_reported_once_and_other_pins_apply() {
    own_clash
    library_clash
    pins lib/libhcoll.so.1 lib/libtopo.so.15 plugins/mca_coll_new.so <<'END'
pin libhcoll.so.1 setup -> libhcoll.so.1
pin mca_coll_new.so depth -> libtopo.so.15
END
    echo 'int setup(void) { return 3; } int start(void) { return setup(); }' | lib libhcoll.so.1
    skips "2 2 15" "libhcoll.so.1: it is not the build that was pinned; write pins again" \
        "$HOST" +ml +hcoll hcoll -hcoll +hcoll hcoll +old +new new
}

test_with_no_build_id_a_namesake_that_differs_only_in_data_is_another_file() {
    echo 'int level = 2;' | plugin first
    echo 'int level = 7; int answer(void) { return level; }' >own.c
    plugin own -Wl,--build-id=none <own.c
    echo 'pin mca_coll_own.so level -> mca_coll_own.so' | pins plugins/mca_coll_own.so
    cures 2 7 "$HOST" +first +own own
    sed s/7/8/ own.c | plugin own -Wl,--build-id=none
    skips 2 "not the build" "$HOST" +first +own own
}

test_a_rebuilt_definer_is_not_used() {
    library_clash
    echo 'int pad(void) { return 0; } int depth(void) { return 16; }' | lib libtopo.so.15
    skips "5 5" "to libtopo.so.15: the build that was pinned is not among its dependencies" \
        "$HOST" +old +new new -new +new new
}

# It could be closed while the referrer still points into it.
test_a_definer_that_is_loaded_but_no_dependency_is_not_used() {
    library_clash
    plugin other lib/libtopo.so.15 "$RPATH" </dev/null
    plugin new <user.c
    pin_new
    skips 5 "not among its dependencies" "$HOST" +old +other +new -other new
    skips 5 "not among its dependencies" "$HOST" lazy +old +new +other -other new
}

test_a_missing_symbol_or_version_skips_only_its_pin() {
    library_clash
    for stale in 'gone -> libtopo.so.15' 'depth@V9 -> libtopo.so.15'; do
        printf 'pin mca_coll_new.so %s\n' "$stale" 'depth -> libtopo.so.15' |
            pins plugins/mca_coll_new.so lib/libtopo.so.15
        skips 15 "the reference is not there" "$HOST" +old +new new
    done
    for stale in libtopo.so.15@V9 mca_coll_new.so; do
        echo "pin mca_coll_new.so depth -> $stale" | pins plugins/mca_coll_new.so lib/libtopo.so.15
        skips 5 "the definition is not there" "$HOST" +old +new new
    done
}

test_a_damaged_or_unreadable_file_applies_nothing() {
    library_clash
    sed '$d' pins >short
    sed 1s/2/3/ pins >later
    : >empty
    mkfifo fifo
    while read -r file cause; do
        PINS=$file skips 5 "$cause" "$HOST" +old +new new
    done <<'END'
short short:4: it is cut short
later later:1: its format version is not 1 or 2
empty it is empty
lib/libtopo.so.5 save it as UTF-8
missing cannot read missing, which MCALOAD_PINS names: no such file
lib it is a directory
fifo not a regular file
END
    PINS=$(printf 'a\033[2Jb') skips 5 'a\x1b[2Jb' "$HOST" +old +new new
}

test_a_file_saved_on_windows_reads_the_same_and_no_file_is_no_fault() {
    library_clash
    { printf '\357\273\277'; sed 's/$/ \r/' pins; printf '\r\n'; } >saved
    PINS=saved cures 5 15 "$HOST" +old +new new
    PINS='' cures 5 5 "$HOST" +old +new new
}
