# Under --sysroot every path and link stays inside the image. The real loader is asked after a
# change of root, where the kernel allows one.
# shellcheck shell=sh disable=SC2016
. "$SOURCE_DIR/tests/support/assertions.sh"

# An image with the C library, and /bin/app, which calls f in libv.so.1 and has that RUNPATH.
image() {
    mkdir -p root/bin root/plugins site
    ldd /bin/true | grep -o '/[^ ]*' | xargs cp -L --parents -t root
    echo 'int f(void) { return 0; }' | shared_object site/libv.so.1 -Wl,-soname,libv.so.1
    echo 'int f(void); int main(void) { return f(); }' |
        $CC -x c - -x none -o root/bin/app site/libv.so.1 -Wl,--enable-new-dtags,-rpath,"$1"
}

# verdict passes|fails [TEXT]
verdict() {
    if [ "$1" = passes ]; then status=0; else status=1; fi
    expect $status mcaload --check /bin/app --sysroot root
    [ $# = 1 ] || has "$out" "$2"
    unshare -r true 2>/dev/null || return 0
    if unshare -r -R root /bin/app 2>/dev/null; then equal "$1" passes; else equal "$1" fails; fi
}

test_an_absolute_link_leads_into_the_image() {
    image /opt
    mkdir -p root/opt "root$PWD/site"
    ln -s "$PWD/site/libv.so.1" root/opt
    verdict fails missing-library
    echo 'int other;' | shared_object "root$PWD/site/libv.so.1"
    verdict fails undefined-symbol
    cp site/libv.so.1 "root$PWD/site"
    rm -r site
    verdict passes
}

test_a_link_to_a_directory_and_dots_stay_inside() {
    image '$ORIGIN/../../../site:/opt/current'
    verdict fails missing-library
    mkdir -p root/opt root/real
    cp site/libv.so.1 root/real
    ln -s /real root/opt/current
    verdict passes
    ln -sfn ../../site root/opt/current
    verdict fails missing-library
    ln -sfn /opt/current root/opt/current
    verdict fails missing-library
}

test_a_runpath_of_this_machine_finds_nothing() {
    image "$PWD/site:site:$PWD/root/stage"
    mkdir root/stage
    cp site/libv.so.1 root/stage
    verdict fails missing-library
    expect 1 env LD_LIBRARY_PATH="$PWD/site" mcaload --check root/bin/app --sysroot root
    expect 0 env LD_LIBRARY_PATH=/stage mcaload --check root/bin/app --sysroot root
}

test_this_machines_system_libraries_are_not_borrowed() {
    image /opt
    echo 'double cos(double); double run(double x) { return cos(x); }' | shared_object root/plugins/p.so -lm
    expect 0 mcaload --check root/plugins
    expect 1 mcaload --check root/plugins --sysroot root
    has "$out" libm.so.6 missing-library
}

test_an_absolute_operand_is_the_images_and_a_relative_one_is_ours() {
    image /opt
    mkdir -p plugins "root$PWD/plugins"
    echo 'int a;' | shared_object plugins/ours.so
    echo 'int b;' | shared_object "root$PWD/plugins/theirs.so"
    for path in "$PWD/plugins" "root$PWD/plugins" "$PWD/root$PWD/plugins" "./root/.$PWD/plugins/"; do
        expect 0 mcaload --check "$path" --sysroot root/ --json
        has "$out" theirs.so
        lacks "$out" ours.so
    done
    expect 0 mcaload --check plugins --sysroot "$PWD/root" --json
    has "$out" ours.so
    refuses 'give a file of this machine by a relative one' mcaload --check "$PWD/site" --sysroot root
    refuses 'in the image, which has no PATH' mcaload --check plugins --host true --sysroot root
    refuses 'is empty' mcaload --check ''
    refuses root/bin/true mcaload --check plugins --host /bin/true --sysroot root
}

test_the_search_for_a_host_stops_at_the_root() {
    mkdir -p lib bin
    cd lib || exit
    image /opt
    echo 'int of_host(void); int run(void) { return of_host(); }' | shared_object root/plugins/p.so
    echo 'int of_host(void) { return 0; } int main(void) { return 0; }' | $CC -x c - -rdynamic -o ../bin/root
    expect 0 mcaload --check root/plugins --json
    has "$out" "${PWD%/*}/bin/root"
    capture mcaload --check root/plugins --sysroot root --json
    has "$out" of_host
    lacks "$out" "${PWD%/*}/bin/root"
}

test_a_hosts_settings_are_read_through_links_inside() {
    image /opt
    mkdir -p root/usr/lib/openmpi root/etc root/conf conf
    for name in a b; do echo "int $name;" | shared_object root/usr/lib/openmpi/mca_coll_$name.so; done
    echo 'coll = ^a' >conf/site
    mkdir -p "root$PWD/conf"
    echo 'coll = ^b' >"root$PWD/conf/site"
    ln -s "$PWD/conf/site" root/etc/openmpi-mca-params.conf
    expect 0 mcaload --check /usr/lib/openmpi --preset openmpi --sysroot root
    has "$out" 'excluded coll: b'
}

test_dots_after_a_file_lead_nowhere() {
    image /bin/app/../../opt
    cp -r site root/opt
    verdict fails missing-library
}

test_an_origin_after_a_slash_is_the_images() {
    image '/$ORIGIN/../opt'
    cp -r site root/opt
    # No real loader is asked, since without /proc it does not know the program's $ORIGIN.
    expect 0 mcaload --check /bin/app --sysroot root
}

test_a_link_of_ours_may_lead_to_a_file_of_the_image() {
    image /opt
    ln -s root/bin/app app
    expect 1 mcaload --check app --sysroot root
    has "$out" missing-library
}

test_a_root_spelt_with_dots_leaves_our_relative_paths_ours() {
    image /opt
    cd root/bin || exit
    expect 0 mcaload --check ../../site/libv.so.1 --sysroot ..
    cd ..
    expect 0 mcaload --check ./../site/libv.so.1 --sysroot .
}

test_a_link_to_the_root_of_a_process_leads_into_its_mounts() {
    unshare -rm true 2>/dev/null || skip "a private mount namespace"
    image "$PWD/mounted"
    mkdir mounted
    cp site/libv.so.1 mounted
    # The shell that the link names sees the library; mcaload, in mounts of its own, does not.
    echo 'mount -t tmpfs none mounted && mcaload --check "$PWD/root/bin/app" "$@"' >hidden.sh
    expect 1 unshare -rm sh hidden.sh
    expect 0 unshare -r sh -c 'ln -s /proc/$$/root outer; unshare -m sh hidden.sh --sysroot outer; exit $?'
}

test_a_root_that_cannot_be_reached_is_refused_with_the_cause() {
    ln -s loop loop
    refuses 'loop: Too many levels' mcaload --check /bin/true --sysroot loop
    refuses 'absent is not a directory' mcaload --check /bin/true --sysroot absent
}

test_the_root_of_this_machine_changes_nothing() {
    image "$PWD/site"
    expect 0 mcaload --check "$PWD/root/bin/app" --sysroot /
    expect 0 mcaload --check root/bin/app --sysroot /proc/self/root
}
