# --check --probe, which loads each plugin in a child.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/check/prelude.sh"

# vendor constructor|destructor BODY: the plugin v needs a library that runs the body at that time.
vendor() {
    lib libvendor.so.1 <<EOF
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int app_rank(void);
static void stay(void) { FILE *f = fopen("pids", "a"); fprintf(f, "%d\n", getpid()); fclose(f); }
__attribute__(($1)) static void run(void) { $2 }
EOF
    echo | lib libquiet.so.1
    echo | plugin v lib/libvendor.so.1 lib/libquiet.so.1 "$RPATH"
    echo | plugin good
}

test_nothing_runs_without_probe() {
    vendor constructor 'stay();'
    check 0
    expect 0 mcaload --bindings plugins/*
    [ ! -e pids ] || fail 'the constructor ran'
    check 0 --probe
    [ -e pids ] || fail 'the constructor did not run'
}

test_a_crash_names_the_plugin_the_library_and_its_last_words() {
    vendor constructor 'fputs("no \033[1mdevice\n", stderr); abort();'
    check 1 --probe
    has "$out" 'the process dies of SIGABRT while mca_coll_v.so is loaded [load-crash]'
    has "$out" "/lib/libvendor.so.1$NL  output   no \\x1b[1mdevice$NL" 'not initialised' '1 error,'
}

test_an_exit_in_a_constructor_and_a_crash_in_a_destructor_count() {
    vendor constructor '_exit(0);'
    check 1 --probe
    has "$out" 'exits with status 0 while mca_coll_v.so is loaded'
    vendor constructor 'exit(3);'
    check 1 --probe
    has "$out" "/lib/libvendor.so.1$NL"
    vendor destructor 'raise(SIGSEGV);'
    check 1 --probe
    has "$out" 'dies of SIGSEGV while mca_coll_v.so is unloaded' 'in a destructor of'
}

test_a_constructor_that_needs_the_program_is_not_blamed() {
    vendor constructor 'app_rank();'
    echo 'int app_rank(void) { return 0; }' | host -rdynamic
    check 0 --probe --host host
    has "$out" 'probed   1 of 2' 'not mca_coll_v.so:'
}

test_a_library_that_a_constructor_opens_globally_joins_the_rules() {
    vendor constructor 'dlopen("lib/libblas.so", RTLD_NOW | RTLD_GLOBAL);'
    echo 'int solve(void) { return 1; }' | lib libblas.so
    echo 'int solve(void) { return 2; } int use(void) { return solve(); }' | plugin good
    check 0 --mode local
    check 1 --mode local --probe
    has "$out" 'loading mca_coll_v.so makes libblas.so global' 'mca_coll_good.so would call into libblas.so'
}

DAEMON='
    int ready[2];
    char c;
    pipe(ready);
    if (!fork()) {
        setsid();
        if (fork())
            _exit(0);
        stay();
        write(ready[1], &c, 1);
        for (;;)
            pause();
    }
    read(ready[0], &c, 1);'

# After SIGKILL the keeper clears up on its own, one process after another.
all_are_gone() {
    [ -s pids ] || fail 'no process was started'
    while read -r pid; do
        for _ in $(seq 500); do
            [ -e "/proc/$pid" ] || break
            sleep 0.01
        done
        [ ! -e "/proc/$pid" ] || fail "process $pid is left"
    done <pids
    rm pids
}

test_no_child_outlives_the_command() {
    vendor constructor "$DAEMON"
    check 0 --probe
    [ ! -e "/proc/$(cat pids)" ] || fail 'the daemon is left, or never started'
    rm pids

    vendor constructor "$DAEMON"' signal(SIGTERM, SIG_IGN); stay(); for (;;) puts("busy");'
    check 1 --probe --timeout 2
    has "$out" 'stalls for over 2 s'
    all_are_gone

    : >pids
    mcaload --check --probe plugins &
    until [ "$(wc -l <pids)" = 2 ]; do sleep 0.01; done
    kill -9 $!
    all_are_gone
}
