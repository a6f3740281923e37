# mcaload_add_component() and mcaload_add_check(), as another project sees them.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/install/prelude.sh"

# kit_one FILE: the component kit/one, with the source on standard input.
kit_one() {
    cat >"$1" <<EOF
#include <mcaload/component.h>
$(cat)
MCALOAD_MANIFEST(kit, one, "1", 1, 10, "One");
MCALOAD_ENTRY(kit, one, NULL, NULL, NULL, NULL);
EOF
}

test_a_cpp_component_with_a_static_library_has_one_export() {
    install_and_move
    unset CFLAGS CXXFLAGS
    echo 'int helper() { return 1; }' >helper.cpp
    kit_one one.cpp <<'EOF'
#include <map>
#include <string>
int helper();
std::map<std::string, int> table = {{"one", helper()}};
EOF
    project CXX <<'EOF'
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_library(helper STATIC helper.cpp)
mcaload_add_component(kit one SOURCES one.cpp)
target_link_libraries(mca_kit_one helper)
EOF
    equal "$(exports_of build/mca_kit_one.so)" mcaload_entry_kit_one
    expect 0 readelf -d build/mca_kit_one.so
    lacks "$out" libmcaload
}

# does_not_build ARGUMENTS MESSAGE
does_not_build() {
    capture project C <<EOF
mcaload_add_component($1)
EOF
    [ "$status" != 0 ] || fail "this was built: $1"
    has "$err" "$2"
}

test_mistakes_fail_the_build_and_say_why() {
    install_and_move
    unset CFLAGS CXXFLAGS
    echo | kit_one one.c
    echo 'int nowhere(void); int call(void) { return nowhere(); }' | kit_one loose.c
    does_not_build 'kit one SOURCES loose.c' nowhere
    does_not_build 'kit two SOURCES one.c' mcaload_entry_kit_two
    does_not_build 'my_kit one SOURCES one.c' 'Cannot name a component my_kit/one'
    does_not_build 'kit one one.c' 'Write mcaload_add_component('
}

test_the_check_fails_on_a_clash_and_takes_options() {
    install_and_move
    for each in a b; do
        echo "int same(void) { return '$each'; } int $each(void) { return same(); }" | plugin $each
    done
    project C <<'EOF'
enable_testing()
mcaload_add_check(both ../plugins)
mcaload_add_check(one ../plugins coll=^b)
EOF
    expect 8 ctest --test-dir build --output-on-failure
    has "$out" '[sibling-capture]' '1 tests failed out of 2' '1 - both (Failed)'
}
