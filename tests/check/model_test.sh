# One test for each habit of ld.so in finding and binding. Each holds --bindings to the real loader,
# and names the outcome so that the test is known to reach the habit.
# shellcheck shell=sh disable=SC2016,SC2034
# shellcheck source=tests/check/model.sh
. "$SOURCE_DIR/tests/check/model.sh"

test_rpath_is_inherited_unless_the_requester_has_a_runpath() {
    value | lib deep/libv.so
    user | lib libmid.so lib/deep/libv.so
    echo | plugin p lib/libmid.so "$RPATH:\$ORIGIN/../lib/deep" -Wl,--disable-new-dtags
    gets libmid.so lib/deep/libv.so
    user | lib libmid.so lib/deep/libv.so -Wl,-rpath,/nowhere
    refuses 1
}

test_ld_library_path_comes_after_rpath_and_before_runpath() {
    value | lib libv.so
    mkdir other
    cp lib/libv.so other
    user | plugin p lib/libv.so "$RPATH"
    user | plugin old lib/libv.so "$RPATH" -Wl,--disable-new-dtags
    export LD_LIBRARY_PATH='/nowhere;other'
    gets mca_coll_p.so other/libv.so
    gets mca_coll_old.so lib/libv.so plugins/mca_coll_old.so
}

test_the_programs_rpath_serves_every_plugin() {
    value | lib libv.so
    user | plugin p lib/libv.so
    echo | host -Wl,-rpath,'$ORIGIN/lib',--disable-new-dtags
    gets mca_coll_p.so lib/libv.so
}

test_origin_is_the_directory_as_opened() {
    value | lib libv.so
    user | plugin p lib/libv.so "$RPATH"
    mkdir -p view/plugins view/lib
    cp lib/libv.so view/lib
    ln -s "../../$P" view/plugins
    gets mca_coll_p.so view/lib/libv.so "view/$P"
}

test_lib_and_platform_are_the_loaders_own() {
    needs_native
    value | lib libv.so
    user | plugin p lib/libv.so -Wl,-rpath,'${ORIGIN}/../t/$LIB/$PLATFORM'
    for folder in lib lib64 "lib/$(gcc -print-multiarch)"; do
        for platform in haswell x86_64 aarch64 power9 power10; do
            mkdir -p "t/$folder/$platform"
            cp lib/libv.so "t/$folder/$platform"
        done
    done
    refuses 0
    has "$(definer mca_coll_p.so value)" t/lib
}

test_hardware_folders_come_first() {
    needs_native
    value | lib libv.so
    user | plugin p lib/libv.so "$RPATH"
    mkdir lib/tls
    cp lib/libv.so lib/tls
    refuses 0
    for level in x86-64-v2 x86-64-v3 x86-64-v4 x86-64-v9 power9 power10; do
        mkdir -p lib/glibc-hwcaps/$level
        cp lib/libv.so lib/glibc-hwcaps/$level
    done
    refuses 0
    lacks "$(definer mca_coll_p.so value)" v9
}

test_a_looping_link_ends_its_own_list_but_not_the_search() {
    value | lib libv.so
    mkdir loop later
    ln -s libv.so loop/libv.so
    cp lib/libv.so later
    user | plugin p lib/libv.so "$RPATH"
    export LD_LIBRARY_PATH=loop:later
    gets mca_coll_p.so lib/libv.so
    rm lib/libv.so
    refuses 1
}

test_a_directory_that_is_a_looping_link_is_passed_over() {
    value | lib libv.so
    ln -s loop loop
    user | plugin p lib/libv.so -Wl,-rpath,"$PWD/loop:$PWD/lib"
    gets mca_coll_p.so lib/libv.so
}

test_nodefaultlib_hides_the_system_directories() {
    echo | plugin p -lresolv
    refuses 0
    echo | plugin p -lresolv -Wl,-z,nodefaultlib
    refuses 1
}

test_one_inode_is_one_object_whatever_its_name() {
    { value && echo 'int own(void) { return value(); }'; } | shared_object lib/libv.so
    ln lib/libv.so lib/libw.so
    user | plugin p -Llib -lv "$RPATH"
    user | plugin q -Llib -lw "$RPATH"
    gets mca_coll_q.so lib/libv.so "$P" plugins/mca_coll_q.so
}

test_a_filtee_stands_before_its_filter() {
    value | lib libreal.so
    value | lib libv.so -Wl,--filter=libreal.so "$RPATH"
    user | plugin p lib/libv.so "$RPATH"
    gets mca_coll_p.so lib/libreal.so
    value | lib libv.so -Wl,--auxiliary=libabsent.so
    gets mca_coll_p.so lib/libv.so
}

test_dependencies_may_form_a_cycle() {
    value | lib liba.so
    user | lib libb.so lib/liba.so "$RPATH"
    value | lib liba.so lib/libb.so "$RPATH"
    echo | plugin p lib/liba.so "$RPATH"
    gets libb.so lib/liba.so
}

test_section_headers_are_not_needed() {
    value | lib libv.so
    user | plugin p lib/libv.so "$RPATH"
    poke lib/libv.so 40 '\0\0\0\0\0\0\0\0'
    poke lib/libv.so 60 '\0\0\0\0'
    poke "$P" 40 '\377\377\377\177'
    gets mca_coll_p.so lib/libv.so
}

test_one_name_binds_two_ways_past_a_canonical_plt_entry() {
    value | lib libv.so
    echo 'int value(void); void *view(void) { return value; }' |
        host -fno-pic -no-pie lib/libv.so -Wl,-rpath,'$ORIGIN/lib'
    { user && echo 'void *slot = value;'; } | plugin p
    refuses 0
    [ -n "${TARGET_QEMU:-}" ] || equal "$(definer mca_coll_p.so value | xargs)" "host lib/libv.so"
}

test_copied_data_and_thread_local_symbols_bind() {
    echo 'int value = 1; __thread int far, near;' | lib libv.so
    echo 'extern int value; int view(void) { return value; }' |
        host -fno-pic -no-pie lib/libv.so -Wl,-rpath,'$ORIGIN/lib'
    plugin p lib/libv.so <<'EOF'
extern int value;
extern __thread int far, near __attribute__((tls_model("initial-exec")));
int use(void) { return value + far + near; }
EOF
    refuses 0
    equal "$(definer mca_coll_p.so far) $(definer mca_coll_p.so near)" "lib/libv.so lib/libv.so"
    [ -n "${TARGET_QEMU:-}" ] || equal "$(definer mca_coll_p.so value)" host
}

test_a_unique_symbol_crosses_local_and_symbolic() {
    LANGUAGE=c++
    for each in p q; do
        echo 'inline int value; int use() { return value; }' | plugin $each -std=c++17 -Wl,-Bsymbolic
    done
    gets mca_coll_q.so "$P" "$P" plugins/mca_coll_q.so
}
