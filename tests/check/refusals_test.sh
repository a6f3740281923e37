# The files that ld.so passes over, refuses or dies of. Each test asks the real loader.
# shellcheck shell=sh disable=SC2016,SC2031,SC2119,SC2154
# shellcheck source=tests/check/model.sh
. "$SOURCE_DIR/tests/check/model.sh"

glibc_minor() { "$(readelf -lW "$NAIVE" | sed -n 's/.*interpreter: \(.*\)]/\1/p')" --version 2>/dev/null |
    sed -n '1s/.* 2\.\([0-9]*\)\.$/\1/p' | grep . || echo 0; }
pointers() { echo 'int puts(const char *); static int a; int *p[] = {&a, &a}; int f(void) { return puts(""); }'; }
needs_lld() { needs_native && { command -v ld.lld >/dev/null || skip lld; }; }

# fatal TEXT: the real loader does not get through the plugin, and the check gives that reason.
fatal() {
    if (export TRACE=1 && naive local "$P") >log 2>&1 && ! grep -q '^@fail' log; then
        fail "the loader takes it"
    fi
    expect 1 subject --check plugins --json
    has "$out" "$1"
}

# The plugin looks in first/ before lib/.
two_copies() {
    value | lib libv.so
    user | plugin p lib/libv.so -Wl,-rpath,'$ORIGIN/../first' "$RPATH"
    mkdir first
}

test_another_class_or_machine_is_passed_over() {
    two_copies
    for damage in '4 \1' '4 \7' '18 \53\0'; do
        cp lib/libv.so first
        poke first/libv.so "${damage% *}" "${damage#* }"
        gets mca_coll_p.so lib/libv.so
    done
}

# In turn: the byte order, the version, the system, its ABI, GNU's ABI, the padding, the type, the
# other version, and the size of a program header.
test_any_other_bad_header_ends_the_search() {
    two_copies
    for damage in '5 \2' '6 \2' '7 \11' '8 \1' '7 \3\11' '12 \1' '16 \1' '20 \2' '54 \60'; do
        cp lib/libv.so first
        poke first/libv.so "${damage% *}" "${damage#* }"
        refuses 1
    done
}

test_text_an_empty_file_or_a_directory_ends_the_search() {
    two_copies
    seq 1000 >first/libv.so
    refuses 1
    : >first/libv.so
    refuses 1
    rm first/libv.so
    mkdir first/libv.so
    refuses 1
}

test_a_program_may_mark_the_padding_of_its_header() {
    needs_native
    echo | host
    poke host 12 '\1'
    echo | plugin p
    refuses 0
}

test_an_executable_or_a_nodlopen_file_is_refused() {
    echo | plugin p -Wl,-z,nodlopen
    echo 'int main(void) { return 0; }' | $CC -xc - -o plugins/mca_coll_q.so
    refuses 3 plugins/*.so plugins/absent.so
}

# note SECTION ALIGNMENT TYPE WORD... prints C that makes a GNU note.
note() {
    printf '__asm__(".section %s,\\"a\\",%%note; .balign %s; .long 4, %s, %s; .asciz \\"GNU\\"; ' \
        "$1" "$2" $((4 * ($# - 3))) "$3"
    shift 3
    printf '.long %s; ' "$@"
    echo '.previous");'
}

test_an_abi_tag_counts_until_glibc_2_36() {
    needs_native
    two_copies
    [ "$(glibc_minor)" -ge 36 ] && winner=first || winner=lib
    for tag in '0 250 0 0' '1 2 0 0'; do
        # shellcheck disable=SC2086
        { value && note .note.ABI-tag 4 1 $tag; } | shared_object first/libv.so
        gets mca_coll_p.so "$winner/libv.so"
    done
    { value && note .note.ABI-tag 4 1 0 3 3 0; } | shared_object first/libv.so
    gets mca_coll_p.so first/libv.so
}

test_an_x86_level_that_the_processor_lacks_is_refused() {
    needs_native
    [ "$(uname -m)" = x86_64 ] || skip x86-64
    for bits in 1 2 4 8 16; do
        note .note.gnu.property 8 5 0xc0008002 4 $bits 0 | plugin p
        predicted local "$P"
    done
    [ "$(glibc_minor)" -lt 33 ] || fatal 'needs a processor of level x86-64-v5'
}

test_rel_and_android_relocations_kill_the_process() {
    needs_lld
    pointers | plugin p -fuse-ld=lld -Wl,-z,rel
    fatal 'has REL relocations'
    pointers | plugin p -fuse-ld=lld -Wl,--pack-dyn-relocs=android
    fatal "has Android's packed relocations"
    pointers | plugin p -fuse-ld=lld -Wl,--pack-dyn-relocs=relr,--use-android-relr-tags
    fatal "has Android's RELR relocations"
}

test_packed_relocations_must_ask_for_their_version() {
    needs_lld
    pointers | plugin p -fuse-ld=lld -Wl,--pack-dyn-relocs=relr
    fatal DT_RELR
    [ "$(glibc_minor)" -ge 36 ] || return 0
    pointers | plugin p -Wl,-z,pack-relative-relocs
    refuses 0
    echo 'static int a; int *p[] = {&a, &a};' | plugin p -nostdlib -fuse-ld=lld -Wl,--pack-dyn-relocs=relr
    has "$(readelf -d "$P")" RELR
    refuses 0
}

test_a_relocation_of_an_unknown_type_is_refused() {
    needs_native
    [ "$(uname -m)" != ppc64le ] || skip "a machine whose types are all listed"
    pointers | plugin p
    table=$(readelf -r "$P" | sed -n "s/.*'.rela.plt' at offset \(0x[0-9a-f]*\).*/\1/p")
    poke "$P" $((table + 8)) '\13\0'
    fatal 'a relocation of type 11'
}

versioned_library() {
    echo 'V1 { global: value; };' >map
    value | lib libv.so -Wl,--version-script=map
    user | plugin p lib/libv.so "$RPATH"
}

test_a_library_with_no_version_table_is_fatal_until_glibc_2_41() {
    needs_native
    versioned_library
    value | lib libv.so -nostdlib
    if [ "$(glibc_minor)" -ge 41 ]; then gets mca_coll_p.so lib/libv.so; else fatal missing-version; fi
}

test_versions_of_a_library_that_is_not_linked_kill_the_process() {
    needs_native
    versioned_library
    retag NEEDED
    fatal 'asks for versions of libv.so without linking it'
}

# The real loader reads the file only at its own root, so it runs in a root made here.
test_ld_so_preload_is_read_under_the_sysroot() {
    needs_native
    mkdir etc
    value | lib libfirst.so
    value | lib libsecond.so
    value | lib libv.so
    user | plugin p lib/libv.so "$RPATH"
    echo | host
    ldd host | grep -o '/[^ ]*' | xargs cp -L --parents -t .
    printf '# /lib/libv.so\n/lib/absent.so:/lib/libfirst.so\t/lib/libsecond.so' >etc/ld.so.preload
    expect 0 mcaload --bindings "$P" --host ./host --sysroot "$PWD"
    has "$out" "$(printf 'value\t-\t%s' "$(pwd -P)/lib/libfirst.so")"

    unshare -r true 2>/dev/null || skip "user namespaces"
    TRACE=1 unshare -r -R . /host local "/$P" 2>plain.log
    has "$(cat plain.log)" "'/lib/absent.so' from /etc/ld.so.preload cannot be preloaded"
    TRACE=1 LD_DEBUG=bindings unshare -r -R . /host local "/$P" 2>loader.log
    has "$(grep "symbol .value'" loader.log)" 'to /lib/libfirst.so'
}

test_a_version_that_was_renamed_in_one_file_is_refused() {
    needs_native
    versioned_library
    sed -i 's/\x00V1\x00/\x00V2\x00/' "$P" lib/libv.so
    gets mca_coll_p.so lib/libv.so
    echo 'V2 { global: value; };' >map
    value | lib libv.so -Wl,--version-script=map
    fatal 'mca_coll_p.so has a version that was renamed V2'
}

test_a_librarys_own_name_is_a_version_of_it() {
    value | lib libv.so -Wl,--default-symver
    user | plugin p lib/libv.so "$RPATH"
    echo 'V1 { global: other; };' >map
    { value && echo 'int other;'; } | lib libv.so -Wl,--version-script=map
    gets mca_coll_p.so lib/libv.so
}

test_versions_of_a_library_that_is_named_by_origin_kill_the_process() {
    needs_native
    value | shared_object lib/libv.so '-Wl,-soname,$ORIGIN/../lib/libv.so' -Wl,--default-symver
    user | plugin p lib/libv.so
    fatal 'a name that ld.so does not expand'
}

# retag TYPE makes the plugin's first dynamic entry of that type a DT_DEBUG.
retag() {
    start=$(readelf -lW "$P" | awk '$1 == "DYNAMIC" { print $2 }')
    index=$(readelf -d "$P" | awk -v type="($1)" '$1 ~ /^0x/ { if ($2 == type) { print n + 0; exit } n++ }')
    poke "$P" $((start + 16 * index)) '\25\0\0\0'
}

test_half_of_the_version_tables_kill_the_process() {
    needs_native
    for type in VERSYM VERNEED; do
        pointers | plugin p
        retag $type
        fatal 'damaged version table'
    done
}

test_an_empty_needed_name_is_the_program() {
    need patchelf
    echo | plugin p
    patchelf --add-needed '' "$P"
    refuses 0
}

test_a_plugin_cannot_link_the_program_by_its_path() {
    needs_native
    need patchelf
    echo | host
    echo | plugin p
    patchelf --add-needed "$PWD/host" "$P"
    fatal 'host is an executable'
}

test_segments_that_share_a_page_are_refused() {
    needs_native
    for size in 16 512; do
        pointers | $CC -shared -fPIC -xc - -o "$P" -Wl,-z,max-page-size=$size,-z,separate-code
        fatal 'is laid out for pages smaller'
    done
}

test_an_optional_library_may_be_junk_but_not_truncated() {
    needs_native
    seq 1000 >lib/libv.so
    echo | plugin p -Wl,-f,libv.so "$RPATH"
    refuses 0
    value | lib libv.so
    truncate -s 1500 lib/libv.so
    fatal 'libv.so is truncated'
}

test_program_headers_may_lie_at_the_end_of_the_file() {
    value | lib libv.so
    user | plugin p lib/libv.so "$RPATH"
    count=$(readelf -h lib/libv.so | awk '/Number of program headers/ { print $NF }')
    dd if=lib/libv.so of=lib/libv.so bs=8 skip=8 seek=$((0x100000 / 8)) count=$((7 * count)) status=none
    poke lib/libv.so 32 '\0\0\20'
    gets mca_coll_p.so lib/libv.so
}

test_a_file_system_that_is_mounted_noexec_is_refused() {
    needs_native
    echo | plugin p
    barred() { unshare -rm sh -c 'mount --bind -o noexec plugins plugins && "$@"' - "$@"; }
    barred true || skip "user namespaces"
    has "$(barred "$NAIVE" local "$P" 2>&1)" 'failed to map segment'
    expect 1 barred mcaload --check plugins
    has "$out" 'mounted noexec'
}
