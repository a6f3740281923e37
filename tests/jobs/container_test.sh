# A process in a container is judged from the container's files, or not at all.
# shellcheck shell=sh disable=SC2016,SC2154
. "$SOURCE_DIR/tests/jobs/alike.sh"

need_containers() {
    need bwrap
    bwrap --unshare-all --dev-bind / / --proc /proc true 2>/dev/null || skip 'user namespaces'
}

# ./app opens each of its arguments. inside/p.so cannot load, and outside/p.so can.
opener_and_plugins() {
    need_containers
    app -include dlfcn.h <<'END'
int main(int count, char **words) {
    for (int i = 1; i < count; i++)
        if (!dlopen(words[i], RTLD_NOW))
            return puts(dlerror()), 1;
    return 0;
}
END
    echo 'int absent(void); int f(void) { return absent(); }' | shared_object inside/p.so -Wl,--build-id
    echo 'int f(void) { return 0; }' | shared_object outside/p.so -Wl,--build-id
}

# An image with the C library and ./app. With an argument, it has the recorder too.
image() {
    mkdir -p root/proc root/plugins
    ldd app | grep -o '/[^ ]*' | xargs cp -L --parents -t root
    [ $# = 0 ] || cp --parents "$BUILD_DIR/lib/libmcaload-watch.so" root
    cp app root
}

finds_the_symbol() {
    run 1 --json --output report -- "$@"
    has "$out" 'undefined symbol: absent'
    equal "$(findings report)" 'error undefined-symbol'
}

# claims_nothing STATUS COMMAND...
claims_nothing() {
    _code=$1
    shift
    expect "$_code" "$@"
    _alone="$stdout|$stderr"
    run "$_code" --output report -- "$@"
    equal "$stdout|$stderr" "$_alone"
    has "$(cat report)" '[not-seen]' 'run mcaload inside the container' '0 errors'
    lacks "$(cat report)" 'look sound' 'changed-file' 'cannot be found'
}

test_a_path_means_the_containers_file_in_every_kind_of_namespace() {
    opener_and_plugins
    finds_the_symbol unshare -rm sh -c 'mount --bind inside outside && exec ./app outside/p.so'
    for spaces in --unshare-ipc --unshare-user '--unshare-user --unshare-pid --proc /proc'; do
        # shellcheck disable=SC2086
        finds_the_symbol bwrap --dev-bind / / $spaces --bind inside "$PWD/outside" ./app "$PWD/outside/p.so"
    done
    run 0 -- bwrap --unshare-user --dev-bind / / --bind outside "$PWD/inside" ./app inside/p.so
    has "$err" 'app ran in a container' '0 errors, 0 warnings'
}

test_one_job_has_a_path_both_ways() {
    opener_and_plugins
    finds_the_symbol sh -c './app outside/p.so && bwrap --dev-bind / / --bind inside/p.so "$PWD/outside/p.so" ./app outside/p.so'
}

test_the_last_of_several_mounts_counts() {
    opener_and_plugins
    mkdir -p 'a place/deep' upper/deep
    cp inside/p.so upper/deep
    finds_the_symbol unshare -rm sh -c \
        'mount --bind outside "a place/deep" && mount --bind upper "a place" && exec ./app "a place/deep/p.so"'
}

test_a_program_that_mounts_before_it_loads_is_followed() {
    opener_and_plugins
    app -include dlfcn.h -include sched.h -include sys/mount.h <<'END'
int main(void) {
    if (unshare(CLONE_NEWNS) || mount("inside", "outside", 0, MS_BIND, 0))
        return 9;
    return dlopen("outside/p.so", RTLD_NOW) ? 0 : (puts(dlerror()), 1);
}
END
    finds_the_symbol unshare -rm ./app
}

test_an_image_is_searched_in_place_of_this_machine() {
    opener_and_plugins
    image with-the-recorder
    echo 'double cos(double); double f(double x) { return cos(x); }' | shared_object root/plugins/m.so -lm
    set -- bwrap --unshare-user --unshare-pid --ro-bind root / --proc /proc
    run 1 -- "$@" /app /plugins/m.so
    has "$err" 'error: m.so needs libm.so.6, which cannot be found' '1 error, 0 warnings'
    finds_the_symbol "$@" --bind inside /plugins /app /plugins/p.so
    equal "$(jq -r '.findings[0].files[0]' report)" /plugins/p.so
}

test_links_that_only_the_container_has_are_followed() {
    opener_and_plugins
    finds_the_symbol bwrap --unshare-user --ro-bind / /host --proc /proc --ro-bind "$BUILD_DIR" "$BUILD_DIR" \
        --symlink /host/lib /lib --symlink /host/lib64 /lib64 --symlink /host/usr /usr \
        --symlink "/host$PWD" /here /here/app /here/inside/p.so
}

test_containers_with_the_same_pids_are_told_apart() {
    opener_and_plugins
    run 0 --json --output report -- sh -c 'for i in 1 2 3; do
        bwrap --unshare-user --unshare-pid --dev-bind / / --proc /proc ./app outside/p.so; done'
    equal "$(jq -c '[.. | objects | select(.pids and .program == "'"$PWD/app"'") | .pids | unique | length]' report)" '[3]'
}

test_nothing_is_claimed_of_a_private_file_system() {
    opener_and_plugins
    cp outside/p.so good.so
    private='mount -t tmpfs none outside && eval "$0" && exec ./app "$@"'
    claims_nothing 1 unshare -rm sh -c "$private" 'cp inside/p.so outside' outside/p.so
    claims_nothing 1 unshare -rm sh -c "$private" 'echo text >outside/q.so' outside/q.so
    claims_nothing 0 unshare -rm sh -c "$private" 'cp good.so outside/p.so' outside/p.so
}

test_nothing_is_claimed_of_a_search_through_a_private_file_system() {
    opener_and_plugins
    echo 'int v;' | lib libv.so.1
    echo 'int w;' | shared_object user.so lib/libv.so.1 "-Wl,-rpath,$PWD/outside"
    claims_nothing 1 unshare -rm sh -c 'mount -t tmpfs none outside && echo text >outside/libv.so.1 && exec ./app ./user.so'
}

test_a_container_that_the_recorder_cannot_enter_runs_as_it_does_alone() {
    opener_and_plugins
    image
    claims_nothing 0 bwrap --unshare-user --ro-bind root / --proc /proc /app
    claims_nothing 1 bwrap --unshare-all --dev-bind / / --proc /proc ./app inside/p.so
    claims_nothing 1 bwrap --dev-bind / / --clearenv ./app inside/p.so
    claims_nothing 1 bwrap --dev-bind / / --tmpfs /proc ./app inside/p.so
    alike bwrap --ro-bind root / /app
    claims_nothing 0 unshare -rm sh -c 'mount -t tmpfs none "$0" && ./app; exit' "$BUILD_DIR/lib"
}

test_the_advice_to_run_inside_works() {
    opener_and_plugins
    expect 1 bwrap --unshare-all --dev-bind / / --proc /proc --tmpfs "$PWD/outside" \
        sh -c 'cp inside/p.so outside && mcaload --run -- ./app outside/p.so'
    has "$err" '[undefined-symbol]'
}

test_sysroot_stands_for_an_image_that_is_out_of_reach() {
    opener_and_plugins
    image with-the-recorder
    cp inside/p.so root/plugins
    mkdir copy
    set -- unshare -rm sh -c 'mount -t tmpfs none copy && cp -a root/. copy &&
        exec bwrap --ro-bind copy / --bind /proc /proc /app /plugins/p.so'
    claims_nothing 1 "$@"
    has "$(cat report)" --sysroot
    run 1 --sysroot root --json --output report -- "$@"
    equal "$(findings report)" 'error undefined-symbol'
}

test_a_failed_load_of_a_deleted_file_is_not_called_sound() {
    opener_and_plugins
    run 1 -- sh -c './app inside/p.so; rm inside/p.so; exit 1'
    has "$err" 'cannot read the files that would show why' '0 errors'
    lacks "$err" 'look sound'
}

test_the_recording_is_handed_only_to_the_job() {
    opener_and_plugins
    mkfifo go
    mcaload --run --output report -- sh -c 'echo "$LD_AUDIT $MCALOAD_WATCH" >address.new; mv address.new address; read -r _ <go' &
    await test -e address
    read -r library given <address
    LD_AUDIT=$library MCALOAD_WATCH=$given unshare -r ./app inside/p.so >said || :
    echo >go
    wait
    has "$(cat said)" absent
    lacks "$(cat report)" p.so
}

test_a_process_in_a_container_is_read_through_its_root() {
    need_containers
    clash
    mkdir private
    start unshare -rm sh -c 'mount -t tmpfs none private && cp ml.so hcoll.so private &&
        exec "$0" openg=private/ml.so openl=private/hcoll.so call=private/hcoll.so hang' "$HOST"
    expect 1 mcaload --pid "$pid"
    has "$out" '[sibling-capture]'
    lacks "$out" changed-file
}

test_a_process_that_has_called_chroot_is_read_through_its_root() {
    need_containers
    cp "$HOST" app
    image
    echo 'int v;' | shared_object root/plugins/p.so
    unshare -r -R root /app open=/plugins/p.so hang &
    await test -e root/pid
    capture mcaload --pid $! --why libc.so.6
    kill $!
    has "$out" 'runs /app' "/proc/$!/root/" '0 errors, 0 warnings'
}

test_like_processes_that_are_handed_the_recording_are_freed_too() {
    need_containers
    run 0 --json --output report -- "$SOURCE_DIR/tests/jobs/fixtures/crowd" unshare -r "$HOST"
    equal "$(jq '.processes[] | select(.program | endswith("host")) | .pids | length' report)" 200
}
