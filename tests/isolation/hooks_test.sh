# A function of the C library has room for one hook, and its owner keeps it.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/isolation/prelude.sh"

# hooking NAME MARK [FLAG...] makes lib/libNAME.so; see fixtures/hooking.c.
hooking() {
    hooking_name=$1 mark=$2
    shift 2
    lib "lib$hooking_name.so" -O2 -DMARK="$mark" "$@" <"$HERE/hooking.c"
}

test_a_hook_that_is_taken_is_given_back() {
    hooking hosts 11
    hooking thief 22
    returning linked vendor lib/libthief.so "$RPATH"
    opener nested QUERY lib/libthief.so
    for isolation in auto namespace; do
        for name in linked nested; do
            drive local lib/libhosts.so set mcaload_isolation $isolation use $name use $name call vendor
            occurs 2 "$out" "$name is refused"
            has "$out" 'took the hook that another library had placed on gethostid [hook-conflict]' \
                'vendor gives 11'
        done
    done
}

test_the_first_to_hook_is_used_and_stays_and_the_second_is_refused() {
    hooking one 11
    hooking two 22
    returning one vendor lib/libone.so "$RPATH"
    returning two vendor lib/libtwo.so "$RPATH"
    for isolation in auto namespace; do
        drive set mcaload_isolation $isolation use one use two drop one mapped libone use one
        in_order "$out" 'warning: coll/one' 'changed gethostid' 'one answers 11' 'two is refused' \
            '[hook-conflict]' 'libone is mapped' 'one answers 11'
    done
}

test_a_hook_that_is_taken_in_a_later_call_is_found_on_request() {
    hooking hosts 11
    hooking thief 22 -DLATE
    returning late vendor lib/libthief.so "$RPATH"
    drive local lib/libhosts.so use late verify late drop late mapped libthief
    in_order "$out" 'late answers 22' 'late is at fault' '[hook-conflict]' 'libthief is mapped'
}

test_the_hosts_hook_is_no_fault_of_a_component() {
    hooking hosts 11
    echo 'int vendor(void) { return 1; }' | lib libvendor.so
    opener shim OPEN lib/libvendor.so
    drive local lib/libhosts.so use shim verify shim
    equal "$out" "shim answers 1, local: nothing captures its references${NL}shim is sound"
}

# Makes lib/libwatch.so on the system's UCX, and the component `ucx` on a private copy of it. Each
# says how many of five unmaps its UCX heard of.
two_copies_of_ucx() {
    need_no_sanitizer
    cat >watch.c <<'EOF'
#include <sys/mman.h>
#include <ucm/api/ucm.h>
static int heard;
static void *watched;
static void hear(ucm_event_type_t type, ucm_event_t *event, void *data)
{
    heard += event->vm_unmapped.address == watched;
}
__attribute__((constructor)) static void start(void)
{
    ucm_set_event_handler(UCM_EVENT_VM_UNMAPPED, 0, hear, NULL);
}
__attribute__((destructor)) static void stop(void)
{
    ucm_unset_event_handler(UCM_EVENT_VM_UNMAPPED, hear, NULL);
}
static int answer(void)
{
    heard = 0;
    for (int i = 0; i < 5; i++)
        munmap(watched = mmap(NULL, 1 << 16, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1 << 16);
    watched = NULL;
    return heard;
}
EOF
    echo 'int unmaps(void) { return answer(); }' | lib libwatch.so -include watch.c -lucs -lucm ||
        skip libucx-dev
    mkdir private
    for part in libucs.so.0 libucm.so.0; do
        cp "$($CC -print-file-name=$part)" private
        # Another build id makes it another build.
        offset=$(readelf -SW private/$part | sed -n 's/.*build-id *NOTE *[0-9a-f]* \([0-9a-f]*\).*/\1/p')
        [ -n "$offset" ] || skip 'a UCX with a build id'
        printf other | dd of=private/$part bs=1 seek=$((0x$offset + 16)) conv=notrunc
    done
    component ucx private/libucs.so.0 private/libucm.so.0 -Wl,-rpath,"$PWD/private" <watch.c
}

test_a_second_ucx_is_refused_before_it_runs() {
    two_copies_of_ucx
    set -- local lib/libwatch.so call unmaps
    drive "$@" set coll_ucx_isolation namespace use ucx mapped private/ call unmaps
    in_order "$out" 'unmaps gives 5' 'ucx is refused' 'would be a second UCX' '[hook-conflict]' \
        'private/ is gone' 'unmaps gives 5'

    # With one copy for the whole process, as it advises, both hear of each.
    capture searching "$PWD/private" host "$@" set coll_ucx_isolation namespace use ucx call unmaps
    in_order "$out" 'ucx answers 5, namespace' 'unmaps gives 5'
}

test_two_namespaces_do_not_get_a_ucx_each_but_a_group_shares_one() {
    two_copies_of_ucx
    for name in a b; do
        { cat watch.c; echo "MCALOAD_ISOLATE(coll, $name, auto, \"ucx\");"; } |
            component $name -lucs -lucm
    done
    export MCALOAD_MCA_mcaload_isolation=namespace
    drive set coll_b_isolation_group '' use a use b ask a
    in_order "$out" 'a answers 5' 'b is refused' '[hook-conflict]' 'a still answers 5'
    drive use a use b ask a
    in_order "$out" 'a answers 5, namespace' 'b answers 5, namespace' 'a still answers 5'
}

test_a_hook_that_is_wiped_out_is_put_back() {
    # shellcheck disable=SC2031
    case ${TARGET_RUN:-} in *qemu*) skip "the kernel's own madvise" ;; esac
    hooking hosts 11
    hooking wiper 0 -DUNDO
    returning wiper vendor lib/libwiper.so "$RPATH"
    drive local lib/libhosts.so use wiper call vendor
    in_order "$out" 'wiper is refused' '[hook-conflict]' 'vendor gives 11'
}

test_the_hook_of_a_library_that_it_opens_safely_is_that_librarys() {
    hooking one 11
    # The import of mmap has the component itself watched for hooks too.
    echo '#include <sys/mman.h>
          void *(*mapper)() = (void *(*)())mmap;' >mapper.c
    opener shim OPEN libone.so -DSAFELY mapper.c
    drive use shim
    has "$out" 'libone.so changed gethostid' 'shim answers 11'
    lacks "$out" 'mca_coll_shim.so changed'
}

test_the_hooks_of_ucx_are_no_warning_however_it_was_opened() {
    need_no_sanitizer
    lib libfront.so -lucs -lucm <<'EOF' || skip libucx-dev
#include <ucm/api/ucm.h>
static void hear(ucm_event_type_t type, ucm_event_t *event, void *data) {}
int vendor(void) { return 1 + ucm_set_event_handler(UCM_EVENT_VM_UNMAPPED, 0, hear, NULL); }
EOF
    for way in -DSAFELY -DCARELESS; do
        opener shim OPEN lib/libfront.so $way -DSTART=IN_QUERY -lstdc++
        drive set coll_base_verbose 1 use shim
        in_order "$out" ' changed ' '[hook-conflict]' 'shim answers 1, local'
        lacks "$(echo "$out" | grep ^warning || true)" hook-conflict
    done
}
