# --check --probe, which loads the plugins in children, alone and together.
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
    has "$out" 'probed   1 of 2' 'not mca_coll_v.so: libvendor.so.1 uses the host program'
    vendor constructor 'extern int app_table[]; if (app_table[500]) abort();'
    lib libtrace.so.1 <<'EOF'
#include <signal.h>
#include <unistd.h>
__attribute__((constructor)) static void up(void) { signal(SIGSEGV, _exit); }
EOF
    echo 'int app_table[1000];' | host -rdynamic "$PWD/lib/libtrace.so.1" -Wl,-rpath,"$PWD/lib"
    check 0 --probe --host host
    has "$out" 'not mca_coll_v.so: libvendor.so.1 uses the host program'
    vendor constructor '((int (*)(void))dlsym(RTLD_DEFAULT, "app_start"))();'
    echo 'int app_start(void) { return 0; }' | host -rdynamic
    check 0 --probe --host host
    has "$out" 'not mca_coll_v.so: libvendor.so.1 uses the host program'
}

test_a_plugin_that_is_bound_to_the_program_is_probed_and_the_program_is_not_run() {
    host -rdynamic <<'EOF'
#include <stdio.h>
int app_state;
int app_rank(void) { return 0; }
__attribute__((constructor)) static void up(void) { fopen("ran", "w"); }
EOF
    plugin bound -Wl,-z,now <<'EOF'
extern int app_state;
int app_rank(void);
int use(void) { return app_rank() + app_state; }
__attribute__((constructor)) static void up(void) { *(volatile int *)8 = 1; }
EOF
    check 1 --probe --host host
    has "$out" 'dies of SIGSEGV while mca_coll_bound.so is loaded'
    [ ! -e ran ] || fail 'the program ran'
}

test_the_hosts_libraries_come_in_its_order_and_its_rpath_is_searched() {
    echo 'extern int app_state; int *first = &app_state; int which(void) { return 1; }' |
        lib libfirst.so.1
    echo 'int which(void) { return 2; }' | lib libsecond.so.1
    echo 'int lent(void) { return 0; }' | lib liblent.so.1
    echo 'int app_state;' | host -rdynamic lib/libfirst.so.1 lib/libsecond.so.1 \
        -Wl,--disable-new-dtags,-rpath,"$PWD/lib"
    plugin user lib/liblent.so.1 <<'EOF'
#include <stdlib.h>
int which(void), lent(void);
__attribute__((constructor)) static void up(void) { exit(10 + which() + lent()); }
EOF
    check 1 --probe --host host
    has "$out" 'exits with status 11 while'
}

test_binding_is_lazy_or_not_as_the_host_has_it() {
    build_case resolver-calls-too-early
    check 1 --probe
    has "$out" 'in the relocation of' 'it loads with RTLD_LAZY' 'IFUNC resolver that libpick.so.1'
    check 0 --probe --lazy
    has "$out" 'probed   1 of 1'
}

test_deep_binding_is_as_the_host_has_it() {
    [ -z "$SANITIZE" ] || skip 'a build with no sanitizer, which refuses RTLD_DEEPBIND'
    echo 'int which(void) { return 1; }' | lib libcore.so.1
    plugin deep <<'EOF'
#include <stdlib.h>
extern char **environ;
int which(void) { return 2; }
__attribute__((constructor)) static void up(void) { exit(*environ ? 10 + which() : 9); }
EOF
    check 1 --probe --host lib/libcore.so.1
    has "$out" 'exits with status 11 while'
    check 1 --probe --host lib/libcore.so.1 --deepbind
    has "$out" 'exits with status 12 while'
}

test_a_constructor_is_blamed_again_once_its_own_dlopen_has_returned() {
    echo | lib libextra.so
    vendor constructor 'if (dlopen("lib/libextra.so", RTLD_NOW)) abort();'
    check 1 --probe
    has "$out" "/lib/libvendor.so.1$NL"
    lacks "$out" libextra
}

# users LIMIT constructor|destructor FAILURE NAME... makes plugins that each take a place in one
# library at that time. It runs FAILURE when more than LIMIT are taken. Others take none.
users() {
    lib libplaces.so.1 <<EOF
#include <stdlib.h>
#include <unistd.h>
static int taken;
void take(void) { if (++taken > $1) $3; }
EOF
    echo "void take(void); __attribute__(($2)) static void run(void) { take(); }" |
        shared_object user.so lib/libplaces.so.1 "$RPATH"
    echo | shared_object idle.so
    shift 3
    for name in a b c d e f g; do cp idle.so "plugins/mca_coll_$name.so"; done
    for name; do cp user.so "plugins/mca_coll_$name.so"; done
}

test_the_pair_that_dies_is_named_among_innocent_plugins() {
    users 1 constructor 'abort()' b f
    check 1 --probe --mode local
    has "$out" 'dies of SIGABRT while mca_coll_f.so is loaded after mca_coll_b.so [load-crash]' \
        '7 of 7 alone and 6 together' '1 error,' 'this would pass with: coll=^f'
    check 1 --probe --json
    equal "$(query '[.findings[0].files[] | sub(".*/"; "")]')" '["mca_coll_f.so","mca_coll_b.so"]'
    equal "$(query '[.plugins[].probe.result] | unique')" '["loaded"]'
    check 0 --probe coll=^f
    check 0 --probe --mode namespace
}

test_several_that_die_beside_one_sibling_are_one_finding_whose_advice_cures() {
    users 1 constructor 'abort()' a c g
    check 1 --probe
    has "$out" '1 error,' 'this would pass with: coll=^c,g'
    check 0 --probe coll=^c,g
}

test_a_group_of_three_is_named_whole() {
    users 2 constructor 'abort()' a d e
    check 1 --probe
    has "$out" 'mca_coll_e.so is loaded after mca_coll_a.so and mca_coll_d.so'
}

test_a_pair_may_die_when_it_is_unloaded() {
    users 1 destructor 'abort()' c e
    check 1 --probe
    has "$out" 'mca_coll_c.so is unloaded, having been loaded with mca_coll_e.so' 'in a destructor'
}

test_a_pair_may_stall() {
    users 1 constructor 'pause()' a b
    rm plugins/mca_coll_[c-g].so
    check 1 --probe --timeout 1
    has "$out" 'while mca_coll_b.so is loaded after mca_coll_a.so [load-timeout]'
}

test_a_death_in_one_order_and_one_scope_is_found_and_told_so() {
    echo 'int level(void) { return 1; }' | plugin z
    plugin a <<'EOF'
#include <dlfcn.h>
#include <stdlib.h>
__attribute__((constructor)) static void up(void) { if (dlsym(RTLD_DEFAULT, "level")) abort(); }
EOF
    check 1 --probe --mode global
    has "$out" 'mca_coll_a.so is loaded after mca_coll_z.so' 'with RTLD_GLOBAL, and not with'
    check 0 --probe --mode local
}

test_a_death_that_does_not_recur_is_a_warning_and_blames_no_sibling() {
    users 1 constructor 'if (access("died", F_OK) && !link("idle.so", "died")) abort()' a b
    check 0 --probe
    has "$out" 'warning: the process dies of SIGABRT while mca_coll_b.so is loaded [load-crash]'
}

test_a_baseline_accepts_one_pair_and_not_the_next() {
    users 1 constructor 'abort()' b f
    check 0 --probe --write-baseline known
    check 0 --probe --baseline known
    users 1 constructor 'abort()' c f
    check 1 --probe --baseline known
}

# changes_float STATEMENT CHANGE
changes_float() {
    lib libmodes.so.1 -D_GNU_SOURCE -lm <<EOF
#include <fenv.h>
#include <fpu_control.h>
__attribute__((constructor)) static void up(void) { $1; }
EOF
    check 1 --probe --strict
    has "$out" "libmodes.so.1 changes the process's floating-point arithmetic" \
        "[float-state]" "it $2$NL" '1 warning'
}

test_each_floating_point_mode_is_noticed_and_traced_to_its_library() {
    echo | lib libmodes.so.1
    echo | lib libmiddle.so.1 lib/libmodes.so.1 "$RPATH"
    echo | plugin one lib/libmiddle.so.1 "$RPATH"
    echo | plugin two lib/libmodes.so.1 "$RPATH"
    changes_float 'fesetround(FE_UPWARD)' 'changes the rounding direction'
    [ "$(uname -m)" = x86_64 ] || skip 'x86-64'
    changes_float '__builtin_ia32_ldmxcsr(0x9f80)' 'turns on flush-to-zero'
    changes_float '__builtin_ia32_ldmxcsr(0x1fc0)' 'turns on flush-to-zero'
    changes_float 'feenableexcept(FE_UNDERFLOW)' 'changes which exceptions raise SIGFPE'
    changes_float 'fpu_control_t word = 0x27f; _FPU_SETCW(word)' 'changes the precision of long double'
}

test_a_raised_flag_or_a_mode_that_is_put_back_is_no_change() {
    plugin tidy -lm <<'EOF'
#include <fenv.h>
__attribute__((constructor)) static void up(void)
{
    fesetround(FE_UPWARD);
    feraiseexcept(FE_INEXACT | FE_DIVBYZERO);
    fesetround(FE_TONEAREST);
}
EOF
    check 0 --probe --strict
}

test_if_nothing_can_be_probed_the_status_is_2_and_no_baseline_is_written() {
    vendor constructor 'app_rank();'
    rm plugins/mca_coll_good.so
    echo 'int app_rank(void) { return 0; }' | host -rdynamic
    check 2 --probe --host host --write-baseline known
    has "$err" 'could probe nothing' 'mca_coll_v.so, libvendor.so.1 uses the host program'
    has "$out" 'probed   0 of 1'
    [ ! -e known ] || fail 'a baseline was written'

    vendor constructor 'abort();'
    rm plugins/mca_coll_v.so
    check 2 --probe --host lib/libvendor.so.1
    has "$err" "dies of SIGABRT while the host's libraries load"
    expect 2 mcaload --check --probe ./host
    has "$err" 'never runs a program'
}

test_without_proc_the_status_is_2() {
    [ -z "$SANITIZE" ] || skip 'a build with no sanitizer, which needs /proc'
    unshare -rm mount -t tmpfs none /proc || skip 'a private mount namespace'
    vendor constructor 'abort();'
    expect 2 unshare -rm sh -c 'mount -t tmpfs none /proc && mcaload --check plugins --probe'
    has "$err" 'could probe nothing' '/proc is mounted'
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

test_the_children_apply_pins() {
    for n in 1 2; do
        echo "int f(void) { return $n; }
              __attribute__((constructor)) static void c(void) { if (f() != $n) __builtin_abort(); }" | plugin p$n
    done
    check 0 --probe --mode global --write-pins pins
    has "$out" load-crash
    check 0 --probe --mode global --pins pins --strict
    echo '__attribute__((constructor)) static void c(void) { __builtin_abort(); }' | plugin bad
    check 1 --probe --mode global --pins pins
    has "$out" 'while mca_coll_bad.so is loaded [load-crash]'
}
