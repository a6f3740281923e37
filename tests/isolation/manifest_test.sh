# A manifest may ask for an isolation and a group, and users have the last word.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/isolation/prelude.sh"

# member NAME ISOLATION GROUP [FLAG...] answers with the next number from libcount.so.
member() {
    [ -e lib/libcount.so ] || echo 'int count(void) { static int n; return ++n; }' | lib libcount.so
    member_name=$1 wish="MCALOAD_ISOLATE(coll, $1, $2, \"$3\");"
    shift 3
    echo "$wish int count(void); static int answer(void) { return count(); }" |
        component "$member_name" lib/libcount.so "$RPATH" "$@"
}

test_the_manifest_sets_the_isolation_unless_a_user_does() {
    member a namespace ''
    drive use a
    has "$out" 'a answers 1, namespace: its manifest says namespace'
    for setting in coll_a_isolation mcaload_isolation; do
        drive set $setting local use a
        has "$out" 'a answers 1, local: the isolation parameter says local'
    done
    drive set mcaload_isolation auto use a
    has "$out" 'a answers 1, local: nothing captures'
}

test_a_manifest_that_insists_on_local_is_refused_with_the_way_out() {
    echo 'MCALOAD_ISOLATE(coll, a, local, "");' >wish.h
    clashing a -include mcaload/component.h -include wish.h
    drive use a set coll_a_isolation auto use a
    in_order "$out" 'a is refused' 'try coll_a_isolation=auto' 'a answers 1, namespace'
}

test_a_group_shares_one_copy_of_each_library() {
    member a namespace net
    member b namespace net
    member c namespace disk
    member d namespace ''
    drive use a use b use c use d drop a ask b use a drop a drop b mapped mca_coll_b use b
    in_order "$out" 'a answers 1, namespace' 'b answers 2, namespace' 'c answers 1' 'd answers 1' \
        'b still answers 3' 'a answers 4' 'mca_coll_b is gone' 'b answers 1'
    lacks "$out" warning
    drive set coll_b_isolation_group '' set coll_d_isolation_group net use a use b use d
    in_order "$out" 'a answers 1' 'b answers 1' 'd answers 2'
}

test_members_of_a_group_do_not_capture_each_other() {
    for pair in a:1 b:2; do
        component "${pair%:*}" <<EOF
MCALOAD_ISOLATE(coll, ${pair%:*}, namespace, "net");
int queue_append(void) { return ${pair#*:}; }
static int answer(void) { return queue_append(); }
EOF
    done
    drive use a use b
    has "$out" 'a answers 1, namespace' 'b answers 2, namespace'
}

test_a_library_that_is_bound_to_one_member_is_not_lent_to_another() {
    echo 'int on_event(void); int count(void) { return on_event(); }' | lib libcount.so
    for pair in a:1 b:2; do
        echo "int on_event(void) { return ${pair#*:}; }" >callback.c
        member "${pair%:*}" namespace net callback.c
    done
    drive use a use b
    in_order "$out" 'a answers 1' 'b is refused' on_event '[sibling-capture]'
}

test_a_group_takes_one_namespace_however_often_it_is_joined() {
    member a namespace net
    member b namespace net
    # shellcheck disable=SC2046
    drive use a $(for _ in $(seq 20); do echo use b drop b; done)
    has "$out" 'b answers 21, namespace'
}

test_threads_join_and_leave_a_group_at_once() {
    echo 'MCALOAD_ISOLATE(coll, a, namespace, "net");' >wish.h
    clashing a -include mcaload/component.h -include wish.h
    drive crowd a mapped mca_coll_
    equal "$out" "a: 90 turns, answers 90${NL}mca_coll_ is gone"
}
