# The tutorial's framework, built outside the checkout against each thing that is shipped.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/install/prelude.sh"

test_the_deb_builds_and_runs_a_third_partys_framework() {
    need dpkg-deb dpkg-shlibdeps file
    cpack --config "$BUILD_DIR/CPackConfig.cmake" -B debs
    expect 0 dpkg-deb -f debs/mcaload_*.deb Depends
    has "$out" libelf1 libcapstone libjansson4 libc6
    lacks "$out" mpi
    has "$(dpkg-deb -I debs/mcaload_*.deb shlibs)" "${NL}libmcaload-coll 0 mcaload (>= "
    has "$(dpkg-deb -I debs/mcaload_*.deb triggers)" ldconfig
    equal "$(dpkg-deb -c debs/mcaload_*.deb | awk '$2 != "root/root"')" ''
    if [ -e "$BUILD_DIR/lib/libmcaload-mpi.so" ]; then
        has "$(dpkg-deb -f debs/mcaload-mpi_*.deb Depends)" 'mcaload (= '
        has "$(dpkg-deb -c debs/mcaload-mpi_*.deb)" /libmcaload-mpi.so.0
    fi

    dpkg-deb -x debs/mcaload_*.deb root
    use_prefix "$PWD/root/usr"
    extract building-a-framework.md
    follow
    expect 0 ldd build/acme
    has "$out" "libmcaload.so.0 => $PWD/root/usr/"
    expect 0 mcaload --load coll
    has "$out" '3 loaded, 0 errors'

    for each in a b; do
        echo "int same(void) { return '$each'; } int $each(void) { return same(); }" | plugin $each
    done
    expect 0 mcaload --check plugins --write-pins site.pins
    has "$err" "LD_AUDIT=$PWD/root/usr/lib"
    expect 0 mcaload --run --pins site.pins -- ls
    has "$err" '1 process'
}

# Fails the parent's configuration if mcaload changes how the parent's own targets are built.
write_watch() {
    echo "set(MCALOAD_URL file://$PWD/origin)" >watch.cmake
    cat >>watch.cmake <<'EOF'
macro(look result)
  foreach(name COMPILE_OPTIONS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES LINK_OPTIONS)
    get_directory_property(value ${name})
    string(APPEND ${result} "${name}=${value} ")
  endforeach()
  foreach(name CMAKE_C_FLAGS CMAKE_BUILD_TYPE CMAKE_C_STANDARD BUILD_TESTING
      CMAKE_EXPORT_COMPILE_COMMANDS CMAKE_INSTALL_DEFAULT_COMPONENT_NAME CPACK_GENERATOR)
    string(APPEND ${result} "${name}=${${name}} ")
  endforeach()
endmacro()
look(before)
include(fetch.cmake)
look(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "${before} -> ${after}")
endif()
EOF
}

# The repository is made from the tarball, so one build shows that both are complete.
test_fetchcontent_of_the_source_tarball_does_too_and_leaves_the_parent_alone() {
    need git
    cpack --config "$BUILD_DIR/CPackSourceConfig.cmake" -B tarball
    mkdir origin
    tar -xzf tarball/mcaload-*.tar.gz -C origin --strip-components 1
    expect 0 ls -A origin
    has "$stdout" "LICENSE$NL"
    lacks "$stdout" ".git$NL" build
    [ -x origin/bootstrap ] || fail 'bootstrap cannot be run'
    git -C origin init -q
    git -C origin checkout -qb main
    git -C origin add -A
    git -C origin -c user.name=test -c user.email=test@example.invalid commit -qm Import

    write_watch
    extract installing.md
    extract building-a-framework.md
    sed -i 's/^find_package(mcaload.*/include(watch.cmake)/' CMakeLists.txt
    unset CFLAGS CXXFLAGS
    export CMAKE_BUILD_PARALLEL_LEVEL=2 PATH="$PWD/build/_deps/mcaload-build/bin:$PATH"
    follow
    has "$(ldd build/acme)" /_deps/mcaload-build/lib/libmcaload.so.0
    expect 0 ctest --test-dir build -N
    has "$stdout" "Total Tests: 1$NL"

    cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    flags=$(jq -r '.[].command' build/compile_commands.json | grep '/host.c$' | grep acme.dir)
    lacks "$flags" ' -W' ' -f' _GNU_SOURCE /loader
}

test_the_spec_and_the_recipe_are_of_this_release() {
    cd "$SOURCE_DIR/loader/packaging" || exit
    expect 0 "$BUILD_DIR/bin/mcaload" --version
    equal "mcaload $(sed -n 's/^Version: *//p' mcaload.spec)" "$out"
    equal "mcaload $(sed -n 's/^  version: //p' conda/recipe.yaml)" "$out"
}

test_a_bundled_library_comes_before_the_search_for_the_command_and_for_a_host() {
    set -- -D_GNU_SOURCE -DBUNDLE_DIR='"../lib/own"' -I"$SOURCE_DIR/loader" -pthread \
        "$SOURCE_DIR/loader/base/outside.c" "$SOURCE_DIR/loader/base/fork_gate.c" -ldl
    cat >main.c <<'EOF'
#include <dlfcn.h>
void *outside_open(const char *name);
int main(void) { return *(int *)dlsym(outside_open("libx.so.1"), "which"); }
EOF
    echo 'int which = 3;' | lib own/libx.so.1
    echo 'int which = 4;' | shared_object system/libx.so.1
    lib libopener.so "$@" </dev/null
    mkdir bin
    $CC -o bin/command main.c "$@"
    $CC -o host main.c lib/libopener.so -ldl
    ln -s bin/command link
    export LD_LIBRARY_PATH=lib:system
    for program in ./link ./host; do expect 3 $program; done
    rm lib/own/libx.so.1
    for program in ./link ./host; do expect 4 $program; done
}
