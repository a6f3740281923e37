# An installed tree, used after it has been moved.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/install/prelude.sh"

test_a_moved_command_finds_its_own_components_and_site_files() {
    install_and_move
    mkdir moved/etc
    echo coll=^sm >moved/etc/mcaload-mca-params.conf
    expect 0 mcaload --list coll
    has "$out" "Components in $PWD/moved/lib" moved/etc/mcaload-mca-params.conf
    expect 0 mcaload --load coll
    has "$out" '2 loaded, 0 errors'
    expect 0 mcaload --check "$(pkg-config --variable=componentdir mcaload)" --strict
}

test_nothing_installed_points_back_at_the_checkout_or_the_first_prefix() {
    install_and_move
    for file in man/man1/mcaload.1 bash-completion/completions/mcaload doc/mcaload/copyright; do
        [ -f moved/share/$file ] || fail "share/$file is not installed"
    done
    find moved -type f '(' -name '*.so*' -o -path '*/bin/*' ')' -exec readelf -d {} + |
        grep -E 'SONAME|PATH' >facts
    find moved '(' -name '*.pc' -o -name '*.cmake' ')' -exec cat {} + >>facts
    has "$(cat facts)" '[libmcaload.so.0]' '[libmcaload-coll.so.0]'
    lacks "$(cat facts)" "$SOURCE_DIR/" "$BUILD_DIR/" /first
}

# shellcheck disable=SC2046,SC2086 # lists of flags
test_pkg_config_builds_hosts_against_a_moved_tree() {
    install_and_move
    rpath=-Wl,-rpath,$(pkg-config --variable=libdir mcaload)
    $CC $CFLAGS "$FIXTURES/host/pick.c" $(pkg-config --cflags --libs mcaload) "$rpath"
    expect 0 ldd a.out
    has "$out" "$PWD/moved/lib"
    $CC $CFLAGS "$SOURCE_DIR/components/coll/example/example.c" -pthread "$rpath" \
        $(pkg-config --cflags --libs mcaload-coll)
    expect 0 ./a.out
    has "$out" 'every rank has the sum'
    expect 0 mcaload --version
    equal "$stdout" "mcaload $(pkg-config --modversion mcaload)$NL"
}

test_the_cmake_package_has_coll_and_refuses_a_version_that_it_is_not() {
    install_and_move
    project C <<EOF
add_executable(example $SOURCE_DIR/components/coll/example/example.c)
target_link_libraries(example mcaload::coll -pthread)
EOF
    expect 0 build/example
    has "$out" 'every rank has the sum'
    expect 1 project C <<'EOF'
find_package(mcaload 99 REQUIRED)
EOF
    has "$err" '"99"'
}
