# What a component opens by itself is judged like the component.
# shellcheck shell=sh disable=SC2119
. "$SOURCE_DIR/tests/isolation/prelude.sh"

# A sanitizer's dlopen searches from its own file, so the library goes by its path.
VENDOR=lib/libvendor.so

test_a_capture_is_refused_at_each_step_and_the_advice_cures_it() {
    captive_library
    for case in 'CONSTRUCTOR:its constructors' OPEN:open QUERY:query; do
        opener shim "${case%:*}" $VENDOR
        drive use shim mapped libvendor set coll_shim_isolation namespace use shim
        in_order "$out" 'shim is refused' "after ${case#*:}, in a file that it opened itself" \
            "libvendor.so's use of queue_append" '[host-capture]' 'coll_shim_isolation=namespace' \
            'libvendor is gone' 'shim answers 1, namespace'
    done
}

test_a_call_that_is_not_bound_yet_is_predicted() {
    captive_library -Wl,-z,lazy
    opener shim OPEN $VENDOR -DMODE=RTLD_LAZY
    drive use shim
    in_order "$out" 'shim is refused' '[host-capture]'
}

test_the_libraries_of_what_it_opens_are_judged() {
    captive_library
    echo 'int front;' | lib libfront.so $VENDOR "$RPATH"
    opener shim OPEN lib/libfront.so
    drive use shim
    in_order "$out" 'shim is refused' "libvendor.so's use of queue_append"
}

test_the_host_asks_after_a_call_into_the_module() {
    captive_library
    opener shim ANSWER $VENDOR
    drive use shim verify shim verify shim
    has "$out" 'shim answers 99, local'
    occurs 2 "$out" 'shim is at fault: coll/shim: after calls into it'
}

test_a_sound_library_draws_no_word() {
    echo 'int vendor(void) { return 1; }' | lib libvendor.so
    for moment in CONSTRUCTOR ANSWER; do
        opener shim $moment $VENDOR
        drive use shim verify shim drop shim mapped libvendor
        equal "$out" "shim answers 1, local: nothing captures its references
shim is sound
libvendor is gone"
    done
}

test_what_the_host_opens_between_steps_is_not_the_components() {
    captive_library
    echo 'int vendor(void) { return 1; }' | lib libsound.so
    opener shim OPEN lib/libsound.so
    drive begin shim select local $VENDOR select
    occurs 2 "$out" 'shim answers 1, local'
}

# Opening a file that is loaded leaves no sign, and its name in a string proves nothing.
test_a_refusal_lasts_and_does_not_spread_to_those_that_name_the_library() {
    captive_library
    echo 'int vendor(void) { return 1; }' | lib libsound.so
    opener first OPEN $VENDOR -DCARELESS
    opener second QUERY $VENDOR
    opener other OPEN lib/libsound.so
    drive use first use first use second use other
    occurs 2 "$out" 'first is refused'
    has "$out" 'second answers' 'other answers 1, local'
}

test_in_a_namespace_the_component_itself_can_capture() {
    captive_library
    echo 'int queue_append(void) { return 2; }' >rival.c
    opener shim OPEN $VENDOR rival.c
    drive set mcaload_isolation namespace use shim
    in_order "$out" 'shim is refused' 'in a file that it opened itself' queue_append
}

test_the_verify_parameter_overrules_it() {
    captive_library
    opener shim QUERY $VENDOR
    drive set mcaload_verify warn begin shim select select
    occurs 1 "$out" 'warning: coll/shim: after query'
    occurs 2 "$out" 'shim answers 99'
    drive set mcaload_verify off use shim
    lacks "$out" warning
}

test_what_the_c_library_opens_for_it_is_no_fault() {
    component polyglot -ldl <<'EOF'
#include <dlfcn.h>
#include <execinfo.h>
#include <pwd.h>
void *iconv_open(const char *, const char *); /* <iconv.h> may be another library's */
int iconv_close(void *);
__attribute__((constructor)) static void up(void)
{
    void *frame;
    void *converter = iconv_open("EUC-JP", "KOI8-R");
    if (converter != (void *)-1)
        iconv_close(converter);
    getpwnam("no such user");
    backtrace(&frame, 1);
}
static int answer(void) { return !dlopen("", 0); }
EOF
    for isolation in local namespace; do
        drive set mcaload_isolation $isolation use polyglot verify polyglot
        has "$out" "polyglot answers 1, $isolation" 'polyglot is sound'
        lacks "$out" warning
    done
}

test_its_plugins_may_call_what_it_has_made_global() {
    echo 'int core(void) { return 3; }' | lib libcore.so
    echo 'int extra(void) { return 4; }' | lib libextra.so
    echo 'int core(void), extra(void); int vendor(void) { return core() + extra(); }' | lib libvendor.so
    cat >promote.c <<'EOF'
#include <dlfcn.h>
__attribute__((constructor)) static void up(void)
{
    dlopen("libcore.so", RTLD_NOW | RTLD_GLOBAL | RTLD_NOLOAD);
    dlopen("lib/libextra.so", RTLD_NOW | RTLD_GLOBAL);
}
EOF
    opener shim OPEN $VENDOR -DMODE=RTLD_LAZY promote.c lib/libcore.so
    drive use shim verify shim
    has "$out" 'shim answers 7, local' 'shim is sound'
    lacks "$out" warning
}

test_a_library_that_it_protects_with_deepbind_is_sound() {
    need_no_sanitizer
    captive_library
    opener shim OPEN $VENDOR -D_GNU_SOURCE '-DMODE=RTLD_NOW|RTLD_DEEPBIND'
    drive use shim
    has "$out" 'shim answers 1, local'
}

test_two_of_its_plugins_may_not_capture_each_other() {
    for n in 1 2; do
        echo "int helper(void) { return $n; } int vendor(void) { return helper(); }" | lib "libv$n.so"
    done
    echo '#include <dlfcn.h>
          __attribute__((constructor)) static void up(void) { dlopen("lib/libv1.so", RTLD_NOW | RTLD_GLOBAL); }' >first.c
    opener shim OPEN lib/libv2.so first.c
    drive use shim
    in_order "$out" 'shim is refused' "libv2.so's use of helper lands in libv1.so"
}

test_threads_open_and_judge_at_once() {
    echo 'int vendor(void) { return 1; }' | lib libvendor.so
    component shim -ldl <<'EOF'
#include <dlfcn.h>
static int answer(void)
{
    void *library = dlopen("lib/libvendor.so", RTLD_NOW);
    const int result = ((int (*)(void))dlsym(library, "vendor"))();
    return dlclose(library) + result;
}
EOF
    drive crowd shim
    equal "$out" 'shim: 90 turns, answers 90'
    # One thread's load must not make the other's unload look as if the file were stuck.
    drive pair shim
    equal "$out" 'shim: 800 turns, answers 800'
}

test_pointers_in_its_data_and_thread_local_references_are_judged() {
    opener shim OPEN $VENDOR
    echo 'int queue_append(void) { return 1; } int (*table[])(void) = {queue_append};
          int vendor(void) { return table[0](); }' | lib libvendor.so
    drive use shim
    in_order "$out" 'shim is refused' queue_append '[host-capture]'
    echo '__thread int slot = 9; int other;' | lib libhosts.so
    echo '__thread int slot = 1; int vendor(void) { return slot; }' | lib libvendor.so
    drive global lib/libhosts.so use shim
    in_order "$out" 'shim is refused' slot '[host-capture]'
}

test_a_loaded_library_that_calls_a_sibling_is_not_lent_to_what_it_opens() {
    echo 'int on_event(void); int run(void) { return on_event(); }' | lib libev.so
    echo 'int on_event(void) { return 1; }' >callback.c
    returning first run callback.c lib/libev.so "$RPATH"
    echo 'int run(void); int on_event(void) { return 2; } int vendor(void) { return run(); }' |
        lib libvendor.so lib/libev.so "$RPATH"
    opener shim OPEN $VENDOR
    drive use first use shim set coll_shim_isolation namespace use shim
    in_order "$out" 'shim is refused' on_event '[sibling-capture]' 'shim answers 2, namespace'
}

test_another_copy_of_its_library_is_named() {
    echo 'int dep(void) { return 9; }' | shared_object other/libdep.so -Wl,-soname,libdep.so
    echo 'int dep(void) { return 1; }' | lib libdep.so
    echo 'int dep(void); int vendor(void) { return dep(); }' | lib libvendor.so lib/libdep.so "$RPATH"
    opener shim OPEN $VENDOR
    drive local lib/libdep.so use shim
    lacks "$out" warning
    drive local other/libdep.so use shim
    in_order "$out" 'warning: coll/shim: after open' other/libdep.so '[soname-conflict]'
}

test_deepbind_is_read_back_for_calls_that_are_not_bound_yet() {
    need_no_sanitizer
    captive_library -Wl,-z,lazy
    opener shim OPEN $VENDOR -D_GNU_SOURCE '-DMODE=RTLD_LAZY|RTLD_DEEPBIND'
    drive use shim verify shim
    equal "$out" "shim answers 1, local: nothing captures its references${NL}shim is sound"
}

test_what_another_thread_opens_meanwhile_does_not_refuse_the_component() {
    captive_library
    lib libworker.so -pthread -ldl <<'EOF'
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
static sem_t asked, done;
static void *work(void *unused)
{
    while (sem_wait(&asked) == 0 && dlopen("lib/libvendor.so", RTLD_NOW))
        sem_post(&done);
    return unused;
}
int start(void)
{
    pthread_t thread;
    return sem_init(&asked, 0, 0) + sem_init(&done, 0, 0) + pthread_create(&thread, 0, work, 0);
}
int meanwhile(void) { return sem_post(&asked) + sem_wait(&done); }
EOF
    echo 'int meanwhile(void); int vendor(void) { return 1 + meanwhile(); }' | lib libsound.so
    opener other OPEN lib/libsound.so -DSTART=IN_OPEN
    drive global lib/libworker.so call start use other
    has "$out" 'other answers 1, local'
    # One that names the file is still held to it.
    opener shim OPEN $VENDOR
    drive global lib/libworker.so call start use shim
    has "$out" 'shim is refused'
}
