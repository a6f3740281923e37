# The framework's files, as users meet them.
# shellcheck shell=sh disable=SC2154
# shellcheck source=tests/coll/layer.sh
. "$SOURCE_DIR/tests/coll/layer.sh"

test_the_example_runs_from_the_build_tree() {
    expect 0 mcaload-coll-example
    has "$out" "allreduce  sm" "alltoall   sm"
    expect 0 mcaload-coll-example 6 2
    has "$out" "tuned
every rank has the sum of 1 to 6: 21"
    expect 2 mcaload-coll-example 2 3
    expect 1 env MCALOAD_MCA_coll=nonesuch mcaload-coll-example
}

test_components_link_nothing_of_ours() {
    expect 0 readelf -d "$BUILD_DIR"/lib/mcaload/mca_coll_*.so
    has "$out" libc.so
    lacks "$out" libmcaload
}

test_the_cmake_package_has_the_mpi_layer_where_that_is_installed() {
    need_mpi
    [ -z "$SANITIZE" ] || skip "a build with no sanitizer"
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.20)
project(user C)
find_package(mcaload REQUIRED \${parts})
if(TARGET mcaload::mpi)
  add_executable(host "$SOURCE_DIR/tests/coll/mpi_host.c")
  target_link_libraries(host mcaload::mpi)
endif()
END
    set -- cmake -B build -DCMAKE_C_COMPILER="$CC" -DCMAKE_PREFIX_PATH="$PWD/prefix"
    expect 0 cmake --install "$BUILD_DIR" --prefix prefix --component mcaload
    expect 0 "$@"
    expect 1 "$@" -Dparts=mpi
    has "$err" "no MPI layer"

    expect 0 cmake --install "$BUILD_DIR" --prefix prefix --component mcaload-mpi
    expect 0 "$@" -Dparts=mpi
    expect 0 cmake --build build
    expect 0 launch 2 env $COUNTS build/host
    occurs 2 "$out" "sm counts 2"
    has "$err" "allreduce on 2 ranks: sm"
}
