# Programs that confine themselves, under --run and under pins.
# shellcheck shell=sh disable=SC2154
# shellcheck source=tests/jobs/alike.sh
. "$SOURCE_DIR/tests/jobs/alike.sh"

confined_app() { app -include "$SOURCE_DIR/tests/jobs/fixtures/confine.h" -include dlfcn.h -Wl,-z,lazy; }

test_lazy_calls_dlsym_dlclose_and_exit_make_no_system_call() {
    clash
    confined_app <<END
int main(void)
{
    void *first = dlopen("$PWD/ml.so", RTLD_LAZY), *second = dlopen("$PWD/hcoll.so", RTLD_LAZY);
    CONFINE(ALLOW(munmap));
    return ((int (*)(void))dlsym(second, "entry"))() || dlclose(first) || dlclose(second) || write(1, "ok", 2) != 2;
}
END
    alike ./app
    lacks "$(cat report)" not-seen
}

test_a_dlopen_takes_no_call_but_the_loaders_own() {
    clash
    echo 'int setup(void) { return 1; } int start(void) { return setup(); }' | lib libvendor.so.1 -Wl,--build-id=none
    confined_app <<END
int main(int argc, char **argv)
{
    CONFINE(ALLOW_LOADING);
    dlopen("$PWD/ml.so", argc > 1 ? RTLD_NOW | RTLD_GLOBAL : RTLD_NOW);
    return ((int (*)(void))dlsym(dlopen("$PWD/hcoll.so", RTLD_NOW), "entry"))() ? 7 : 0;
}
END
    alike ./app
    run 7 -- ./app global
    has "$err" sibling-capture
    expect 0 pinned ./app global
    # The line about a stale pin would take other calls.
    echo 'int setup(void) { return 3; } int start(void) { return setup(); }' | lib libvendor.so.1
    expect 7 pinned ./app global
    equal "$stderr" ''
}

test_what_does_not_fit_the_room_of_a_confined_process_is_said_to_be_missing() {
    seq 9000 | sed 's/.*/int v&; int *get&(void) { return \&v&; }/' | shared_object large.so
    confined_app <<END
int main(void) { CONFINE(ALLOW_LOADING); return !dlopen("$PWD/large.so", RTLD_NOW); }
END
    alike ./app
    has "$(cat report)" 'app was not seen in full: it confined itself' '0 errors, 1 warning'
}

test_a_confined_fork_that_loads_is_said_to_be_missing() {
    clash
    confined_app <<END
int main(void)
{
    int status;
    if (fork())
        return wait(&status) < 0 || status;
    CONFINE(ALLOW_LOADING);
    return !dlopen("$PWD/hcoll.so", RTLD_NOW);
}
END
    alike ./app
    has "$(cat report)" 'a fork of app was not seen in full: it confined itself'
}

test_a_filter_that_a_program_inherits_is_respected() {
    echo '__thread char large[9000]; char *get(void) { return large; }' | lib liblarge.so -ftls-model=initial-exec
    echo 'char *get(void); int main(void) { return *get(); }' | app lib/liblarge.so "-Wl,-rpath,$PWD/lib"
    mv app inner
    confined_app <<'END'
#define KILL(call) ON(SYS_##call, SECCOMP_RET_KILL_PROCESS)
int main(int argc, char **argv)
{
    FILTER(KILL(getpid), KILL(getcwd), KILL(madvise), KILL(readlinkat), OTHERWISE(SECCOMP_RET_ALLOW));
    return execv(argv[1], argv + 1);
}
END
    alike ./app ./inner
    has "$(cat report)" 'was not seen' 'seccomp'
}

need_chroot() { chroot / true 2>/dev/null || skip 'root, to call chroot'; }

test_files_of_another_root_are_not_judged_as_this_ones() {
    need_chroot
    clash
    mkdir -p "jail$PWD"
    echo 'int entry(void) { return 0; }' | shared_object "jail$PWD/hcoll.so" -nostdlib
    confined_app <<END
int main(void) { return chroot("jail") || !dlopen("$PWD/hcoll.so", RTLD_NOW); }
END
    alike ./app
    has "$(cat report)" 'app was not seen in full: it changed its root' '0 errors, 1 warning'
}

test_chroot_takes_no_other_call() {
    need_chroot
    echo 'int main(void) { CONFINE(ALLOW(chroot)); return chroot("."); }' | confined_app
    alike ./app
}

# furnish FILE... copies them, and the libraries of the first, to the same paths under ./jail.
furnish() {
    for file in "$@" $(LD_TRACE_LOADED_OBJECTS=1 "$1" | grep -o '/[^ ]*'); do
        mkdir -p "jail${file%/*}"
        cp "$file" "jail$file"
    done
}

test_a_program_starts_in_a_root_that_lacks_the_auditors() {
    need_chroot
    echo '__thread char large[9000]; char *get(void) { return large; }' | lib liblarge.so -ftls-model=initial-exec
    echo 'char *get(void); int main(void) { return *get(); }' | app lib/liblarge.so "-Wl,-rpath,$PWD/lib"
    furnish "$PWD/app"
    alike chroot jail "$PWD/app"
    has "$(cat report)" 'was not seen'
}

test_pins_apply_in_a_root_that_has_them_and_no_proc() {
    need_chroot
    echo 'int depth(void) { return 5; }' | lib libold.so
    echo 'int depth(void) { return 15; }' | lib libnew.so
    echo 'int depth(void); int main(void) { return depth(); }' |
        app lib/libold.so lib/libnew.so "-Wl,-rpath,$PWD/lib,--build-id=none"
    { echo mcaload-pins 1; "$BUILD_DIR/tests/pin/pin_identify" app lib/libnew.so; } >pins
    printf '%s\n' 'pin app depth -> libnew.so' end >>pins
    furnish "$PWD/app" "$PWD/pins" "$PIN_LIBRARY"
    expect 5 chroot jail "$PWD/app"
    expect 15 pinned chroot jail "$PWD/app"
}
