# Hosts, transports and components that were made for release 0.2's coll.h keep working.
# shellcheck shell=sh disable=SC2154
OLD=$SOURCE_DIR/tests/abi/frozen-0.2

# build_old SOURCE FLAG...
build_old() {
    source=$1
    shift
    expect 0 "$CC" -H -I"$OLD" "$OLD/$source" "$@"
    has "$err" frozen-0.2/mcaload/coll.h
}

build_old_host() {
    build_old coll_host.c ${SANITIZE:+-fsanitize=$SANITIZE} -o host -L"$BUILD_DIR/lib" \
        -Wl,-rpath,"$BUILD_DIR/lib" -lmcaload-coll -lmcaload
}

add_old_component() {
    build_old coll_component.c -fPIC -shared -o mca_coll_old.so
    export MCALOAD_MCA_mca_base_component_path="$PWD:$BUILD_DIR/lib/mcaload"
}

test_an_old_host_and_its_transport_work_with_every_component() {
    build_old_host
    for name in sm tuned basic ml; do
        expect 0 env MCALOAD_MCA_coll=$name MCALOAD_MCA_coll_ml_priority=1 ./host
        equal "$out$err" "$name $name $name $name $name 4 12 7 3 4"
    done
}

# This host does not disable, and UCC's connections then stay until the end.
test_an_old_host_works_with_ucc() {
    [ -e "$BUILD_DIR/lib/mcaload/mca_coll_ucc.so" ] || skip "UCC; configure with -DUCC_ROOT"
    build_old_host
    expect 0 env UCX_TLS=self,sm ASAN_OPTIONS=detect_leaks=0 MCALOAD_MCA_coll_ucc_priority=90 ./host
    has "$out" "ucc ucc ucc ucc ucc 4 12 7 3 4"
}

test_an_old_component_serves_an_old_host() {
    build_old_host
    add_old_component
    expect 0 ./host
    equal "$out$err" "old old old old old 4 12 7 3 4"
}

test_an_old_component_serves_a_new_host() {
    add_old_component
    expect 0 mcaload-coll-example 2
    has "$out" "allgather  old" "alltoall   sm" "the sum of 1 to 2: 3"
}

# This one offers every bit, those of later functions too.
test_an_old_component_that_does_everything_is_still_loaded_alone() {
    sed 's/offers = MCALOAD_COLL_BIT.*/offers = ~0U;/' "$OLD/coll_component.c" >everything.c
    expect 0 "$CC" -I"$OLD" -fPIC -shared everything.c -o mca_coll_old.so
    export MCALOAD_MCA_mca_base_component_path="$PWD:$BUILD_DIR/lib/mcaload"
    expect 0 env MCALOAD_MCA_coll_base_verbose=1 mcaload-coll-example 2
    has "$out" "alltoall   old" "gather     -" "scatter    -" "the sum of 1 to 2: 3"
    lacks "$err" mca_coll_sm.so
    expect 0 env MCALOAD_MCA_coll_base_rules=gather:basic mcaload-coll-example 2
    has "$out" "alltoall   old" "gather     basic" "scatter    -"
}

# The module of release 0.1 ended before `disable`.
test_a_component_of_release_0_1_is_refused_until_it_is_rebuilt() {
    sed 's/\.size = sizeof self->interface/.size = offsetof(mcaload_coll_module, disable)/' \
        "$OLD/coll_component.c" | shared_object mca_coll_old.so
    export MCALOAD_MCA_mca_base_component_path="$PWD:$BUILD_DIR/lib/mcaload"
    expect 0 mcaload-coll-example 2
    has "$err" 'component old could not be enabled' 'built for mcaload 0.1, so rebuild it'
    has "$out" 'allgather  sm' 'the sum of 1 to 2: 3'
    expect 1 env MCALOAD_MCA_coll=old,basic mcaload-coll-example 2
    has "$err" 'rebuild it'
}
