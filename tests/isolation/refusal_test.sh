# What cannot run its own code is refused with the finding, and selection goes on.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/isolation/prelude.sh"

fallback() { echo 'static int answer(void) { return 7; }' | PRIORITY=1 component basic; }

# is_refused NAME [STEP...] selects after the steps, and sets $reason.
is_refused() {
    refused=$1
    shift
    fallback
    drive "$@" all mapped "mca_coll_$refused"
    has "$out" 'basic answers 7, local' "mca_coll_$refused is gone" "$refused is refused: "
    reason=${out#*"$refused is refused: "}
}

# with_static_tls NAME BYTES
with_static_tls() {
    component "$1" <<EOF
static __thread char room[$2] __attribute__((tls_model("initial-exec")));
static int answer(void) { return ++room[0]; }
EOF
}

test_a_symbol_that_only_a_sibling_brings() {
    echo 'int io_timing(void) { return 3; }' | lib libio.so.1
    returning io io_timing lib/libio.so.1 "$RPATH"
    returning twophase io_timing
    for priority in 20 5; do
        is_refused twophase set coll_io_priority $priority
        has "$reason" io_timing
        case $reason in *'[undefined-symbol]'*) ;; *) has "$reason" '[needs-sibling]' ;; esac
    done
}

test_a_library_that_the_runpath_does_not_reach() {
    echo 'int inner(void) { return 7; }' | lib libinner.so.1
    echo 'int inner(void); int outer(void) { return inner(); }' | lib libouter.so.1 lib/libinner.so.1
    returning deep outer lib/libouter.so.1 "$RPATH"
    is_refused deep
    has "$reason" '[missing-library]' libinner.so.1
}

test_a_version_that_the_installed_library_lacks() {
    echo 'RT_1 { global: rt_old; local: *; };' | tee old.map >new.map
    echo 'RT_2 { global: rt_new; } RT_1;' >>new.map
    echo 'int rt_old(void) { return 1; } int rt_new(void) { return 2; }' >rt.c
    lib libvendor.so.6 -Wl,--version-script=new.map <rt.c
    returning fresh rt_new lib/libvendor.so.6 "$RPATH"
    lib libvendor.so.6 -Wl,--version-script=old.map <rt.c
    is_refused fresh
    has "$reason" '[missing-version]' RT_2
}

test_an_unversioned_reference_that_would_get_an_outdated_function() {
    echo 'V1 { global: dev_list; local: *; }; V2 { global: dev_list; } V1;' >v.map
    lib libdev.so.1 -Wl,--version-script=v.map <<'EOF'
int list_1(void) { return 10; }
int list_2(void) { return 11; }
__asm__(".symver list_1,dev_list@V1; .symver list_2,dev_list@@V2");
EOF
    echo 'int glue;' | lib libglue.so.1 lib/libdev.so.1 "$RPATH"
    returning rdma dev_list lib/libglue.so.1 "$RPATH"
    is_refused rdma
    has "$reason" '[old-version]' dev_list
    drive set mcaload_verify warn use rdma
    has "$out" 'rdma answers 10'
}

# world_of LENGTH: a table that ends in 42, and a component that answers with its last item.
world_of() {
    echo "int world[$1] = {[$1 - 1] = 42};" | lib libcore.so.1
    echo "extern int world[]; static int answer(void) { return world[$1 - 1]; }" |
        component world lib/libcore.so.1 "$RPATH"
}

test_a_table_that_outgrew_the_hosts_copy() {
    world_of 4
    echo 'extern int world[]; int peek(void) { return world[0]; }' |
        program fixed -D_GNU_SOURCE -fno-pic -no-pie "$HERE/scripted_host.c" "$HERE/lasting_steps.c" lib/libcore.so.1 \
            -Wl,-rpath,"$PWD/lib"
    readelf -rW fixed >relocations
    grep -q _COPY relocations || skip 'a machine with copy relocations'
    expect 0 run ./fixed use world
    has "$out" 'world answers 42, local'

    world_of 16
    expect 0 run ./fixed use world
    has "$out" 'world is refused' '[copy-size]'
}

test_static_tls_that_no_longer_fits() {
    with_static_tls big 100000
    is_refused big
    has "$reason" '[static-tls]'
}

test_static_tls_that_a_sibling_used_up() {
    for letter in a b c d e; do with_static_tls tls$letter 900; done
    drive use tlse
    has "$out" 'tlse answers 1'
    is_refused tlse
    has "$reason" '[static-tls]'
}

test_truncated_and_foreign_files_are_skipped_without_a_signal() {
    fallback
    for each in cut foreign narrow; do plain $each; done
    vendor_library
    returning hcoll hcoll_start lib/libhcoll.so.1 "$RPATH"
    truncate -s 4096 plugins/mca_coll_cut.so lib/libhcoll.so.1
    printf '\053\000' | dd of=plugins/mca_coll_foreign.so bs=1 seek=18 conv=notrunc
    printf '\001' | dd of=plugins/mca_coll_narrow.so bs=1 seek=4 conv=notrunc
    for policy in refuse warn off; do
        drive set mcaload_verify $policy all
        has "$out" 'basic answers 7' 'cut is skipped' 'foreign is skipped' 'narrow is skipped'
        in_order "$out" 'hcoll is refused' '[corrupt-file]'
    done
}

test_a_core_library_that_is_not_linked_must_be_global_or_shared() {
    echo 'int core_log(void) { return 4; }' | lib libcore.so.1
    returning tcp core_log
    drive global lib/libcore.so.1 use tcp
    has "$out" 'tcp answers 4, local'
    is_refused tcp local lib/libcore.so.1
    has "$reason" core_log
    drive local lib/libcore.so.1 share libcore.so.1 use tcp
    has "$out" 'tcp answers 4, namespace'
}

test_a_file_without_its_entry_table() {
    plugin hollow <<'EOF'
#include <mcaload/component.h>
MCALOAD_MANIFEST(coll, hollow, "1", 1, 10, "");
EOF
    is_refused hollow
    has "$reason" mcaload_entry_coll_hollow
}

test_a_component_with_its_own_allocator_gets_no_namespace() {
    component greedy <<'EOF'
void free(void *memory) { (void)memory; }
int queue_append(void) { return 1; }
static int answer(void) { return queue_append(); }
EOF
    is_refused greedy
    has "$reason" '[host-capture]' 'defines free'
}

test_bindings_that_went_wrong_after_the_check_are_caught() {
    vendor_library
    # shellcheck disable=SC2119 # its flags are optional
    rival_component
    returning hcoll hcoll_start lib/libhcoll.so.1 "$RPATH"
    fallback
    # The host's log runs between the check and the load, so it can change the process.
    set -- set coll_base_verbose 1 set coll_ml_priority 0 when 'hcoll: loading' plugins/mca_coll_ml.so
    drive "$@" all mapped libhcoll
    in_order "$out" 'hcoll is refused: after loading' ml_barrier_setup
    has "$out" 'basic answers 7' 'libhcoll is gone'

    drive "$@" set mcaload_verify warn use hcoll
    in_order "$out" 'warning: ' 'after loading'
    has "$out" 'hcoll answers 2'
}

test_a_file_that_somebody_else_loaded_wrongly_is_not_trusted() {
    clashing tree
    drive local plugins/mca_coll_tree.so use tree set coll_tree_isolation namespace use tree
    in_order "$out" 'tree is refused' '[host-capture]' 'is loaded already' \
        'set coll_tree_isolation=namespace' 'tree answers 1, namespace'
    drive local plugins/mca_coll_tree.so set mcaload_isolation local use tree
    has "$out" '[host-capture]'
}

# Both builds get queue_append from the host, at one address. Only the second defines it too.
test_a_library_that_is_replaced_after_the_check_is_judged_as_loaded() {
    echo 'int queue_appenx(void) { return 1; } int queue_append(void);
          int vendor(void) { return queue_append(); }' | lib libvendor.so
    returning user vendor lib/libvendor.so "$RPATH"
    fallback
    drive use user
    has "$out" 'user answers 99'
    mv lib/libvendor.so checked.so
    # shellcheck disable=SC2119 # its flags are optional
    captive_library
    mv lib/libvendor.so loaded.so
    mv checked.so lib/libvendor.so
    drive set coll_base_verbose 1 upon 'user: loading' 'mv loaded.so lib/libvendor.so' all
    in_order "$out" 'user is refused: after loading' queue_append
}
