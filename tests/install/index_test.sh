# mcaload_install_index(), as another project sees it.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/install/prelude.sh"

test_installing_writes_a_current_index_even_when_staged() {
    install_and_move
    cp "$BUILD_DIR/tests/host/stock/mca_coll_han.so" .
    project NONE <<'EOF'
install(FILES mca_coll_han.so DESTINATION "lib/my parts")
mcaload_install_index("lib/my parts")
EOF
    DESTDIR=$PWD/staged cmake --install build --prefix /usr >/dev/null
    has "$(cat 'staged/usr/lib/my parts/mcaload.index')" 'Does as it is told'
    has "$(cat build/install_manifest.txt)" '/usr/lib/my parts/mcaload.index'
    expect 0 mcaload --list --path 'staged/usr/lib/my parts'
    equal "$err" ''
}
