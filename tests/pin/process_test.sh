# libmcaload-pin.so through the life of a process, and what it costs the process.
# shellcheck shell=sh disable=SC2119,SC2154,SC2016
. "$SOURCE_DIR/tests/pin/prelude.sh"

# app [FLAG...] makes ./app from the source on standard input.
app() { $CC -o app -x c - -x none -Wl,--no-as-needed "$@" '-Wl,-rpath,$ORIGIN/lib'; }

test_start_up_libraries_and_the_program_itself_are_pinned() {
    library_clash
    echo 'int depth(void); int inner(void) { return depth(); }' | lib libnet.so lib/libtopo.so.15 "$RPATH"
    echo '#include <stdio.h>
          int depth(void), inner(void);
          int main(void) { printf("%d %d", depth(), inner()); }' | app lib/libtopo.so.5 lib/libnet.so
    echo 'pin libnet.so depth -> libtopo.so.15' | pins lib/libnet.so lib/libtopo.so.15
    cures "5 5" "5 15" ./app
    echo 'pin app depth -> libtopo.so.15' | pins app lib/libtopo.so.15
    cures "5 5" "15 5" ./app
}

test_the_definer_may_be_loaded_already_or_lie_deeper() {
    library_clash
    plugin early lib/libtopo.so.15 "$RPATH" </dev/null
    cures 5 15 "$HOST" +old +early +new -early new
    lib libmiddle.so lib/libtopo.so.15 "$RPATH" </dev/null
    plugin new lib/libmiddle.so "$RPATH" <user.c
    pin_new
    cures 5 15 "$HOST" +old +new new
}

test_a_library_that_is_opened_again_elsewhere_is_pinned_again() {
    library_clash
    cures "5 5 5" "15 15 15" "$HOST" +old +new new -new occupy +new new -new occupy lazy +new new
    expect 0 pinned "$HOST" +old +new -new maps=libtopo.so.15
    equal "$out" ""
}

test_a_failed_open_leaves_nothing_behind() {
    library_clash
    lib libgone.so </dev/null
    plugin broken plugins/mca_coll_new.so lib/libgone.so </dev/null
    rm lib/libgone.so
    cures "refused 5" "refused 15" "$HOST" +old +broken occupy +new new
}

test_each_namespace_gets_its_own_copy_of_the_definer() {
    need_new_auditing 'crashes in dlmopen'
    topo 5
    echo 'static int calls; int depth(void) { return 150 + ++calls; }' | lib libtopo.so.15
    echo 'int depth(void); int inner(void) { return depth(); }' | lib libnet.so lib/libtopo.so.15 "$RPATH"
    echo 'int inner(void); int answer(void) { return inner(); }' | plugin net lib/libtopo.so.5 lib/libnet.so "$RPATH"
    echo 'pin libnet.so depth -> libtopo.so.15' | pins lib/libnet.so lib/libtopo.so.15
    cures "5 5 5 5" "151 152 151 151" "$HOST" +net net net space +net net +net net
}

# Both copies are the pinned build, but ld.so keeps only the second for as long as the plugin.
test_a_namesake_that_was_opened_by_its_path_is_not_the_dependency() {
    topo 5
    plugin old lib/libtopo.so.5 "$RPATH" </dev/null
    echo 'int depth(void) { return 15; }' | shared_object lib/mca_coll_topo.so
    cp lib/mca_coll_topo.so plugins
    echo 'int depth(void); int answer(void) { return depth(); }' | plugin new -Llib -l:mca_coll_topo.so "$RPATH"
    echo 'pin mca_coll_new.so depth -> mca_coll_topo.so' | pins plugins/mca_coll_new.so lib/mca_coll_topo.so
    cures 5 15 "$HOST" +old local +topo +new -topo new
    echo 'int depth(void) { return 16; }' | shared_object lib/mca_coll_topo.so
    skips 5 "not among its dependencies" "$HOST" +old local +topo +new -topo new
}

test_a_definer_that_is_needed_under_a_second_name_is_found() {
    library_clash
    echo 'int depth(void) { return 0; }' | lib libalias.so.3
    plugin new lib/libalias.so.3 "$RPATH" <user.c
    ln -sf libtopo.so.15 lib/libalias.so.3
    plugin early lib/libtopo.so.15 "$RPATH" </dev/null
    pin_new
    cures 5 15 "$HOST" +old +new new
    cures 5 15 "$HOST" +old +early +new -early new
}

test_pins_survive_a_move_and_a_strip() {
    for id in sha1 none; do
        library_clash -Wl,--build-id=$id
        [ -n "${TARGET_DIR:-}" ] || strip plugins/mca_coll_new.so lib/libtopo.so.15
        mkdir $id
        mv plugins lib pins $id
        (cd $id && cures 5 15 "$HOST" +old +new new)
    done
}

# patchelf moves the tables, and may move the program headers, to a new segment at the end.
test_pins_survive_a_rewritten_search_path() {
    command -v patchelf >/dev/null || skip patchelf
    library_clash -Wl,--build-id
    mv lib libraries-under-a-much-longer-name
    for file in plugins/*.so libraries*/*; do
        patchelf --set-rpath "$PWD/libraries-under-a-much-longer-name" "$file"
    done
    expect 0 plain "$HOST" +old +new maps=mca_coll_new
    cures "5 $out" "15 $out" "$HOST" +old +new new maps=mca_coll_new
}

test_it_works_beside_another_auditor_in_either_order() {
    library_clash
    echo 'unsigned la_version(unsigned version) { return version; }' | lib libother.so -nostdlib
    for list in "$PIN_LIBRARY:lib/libother.so" "lib/libother.so:$PIN_LIBRARY"; do
        PIN_LIBRARY=$list cures 5 15 "$HOST" +old +new new
    done
}

test_it_takes_no_descriptor_no_library_no_tls_and_no_namespace() {
    library_clash
    expect 0 plain "$HOST" descriptors
    cures "5 $out" "15 $out" "$HOST" +old +new new descriptors
    lacks "$(readelf -Wld --dyn-syms "$PIN_LIBRARY" | grep -v ' 0: ')" NEEDED TLS UND
    need_new_auditing 'crashes in dlmopen'
    plugin bare -nostdlib </dev/null
    cures 15 15 "$HOST" spaces=bare
}

test_a_program_whose_libraries_need_much_static_tls_still_starts() {
    own_clash
    echo '__thread char arena[8000] __attribute__((aligned(256))); char *peek(void) { return arena; }' | lib libheap.so -ftls-model=initial-exec
    echo '__thread char shared[8000];' | lib libshared.so
    app lib/libheap.so plugins/mca_coll_ml.so lib/libhcoll.so.1 lib/libshared.so <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
extern __thread char shared[];
int start(void);
int main(int argc, char **argv)
{
    const char *tunables = getenv("GLIBC_TUNABLES");
    printf("%d %d %s %d", start() + *shared, argc, argv[argc - 1], tunables && strstr(tunables, "perturb=7"));
}
END
    cures "2 2 word 1" "1 2 word 1" GLIBC_TUNABLES=glibc.malloc.perturb=7 ./app word
    PINS='' cures "2 1 ./app 0" "2 1 ./app 0" ./app
}

test_an_allocator_with_dynamic_tls_does_not_call_itself_for_ever() {
    own_clash
    lib libheap.so <<'END'
void *__libc_malloc(unsigned long);
static __thread int calls = 1;
void *malloc(unsigned long size) { return calls++ ? __libc_malloc(size) : 0; }
END
    $CC -o host "$SOURCE_DIR/tests/pin/host.c" -Wl,--no-as-needed lib/libheap.so '-Wl,-rpath,$ORIGIN/lib' -ldl
    cures 2 1 ./host +ml +hcoll hcoll
}

# ld.so ignores LD_AUDIT there unless the library is set-uid in a system directory, so the program
# also asks the library itself, which must answer 0.
test_a_set_uid_program_ignores_pins() {
    natively
    [ "$(id -u)" = 0 ] || skip "root, to make a set-uid program"
    echo 'int depth(void) { return 5; }' | shared_object "$PWD/lib/libfirst.so"
    echo 'int depth(void) { return 15; } int inner(void) { return depth(); }' | shared_object "$PWD/lib/libsecond.so"
    app "$PWD/lib/libfirst.so" "$PWD/lib/libsecond.so" -ldl <<END
#include <dlfcn.h>
#include <stdio.h>
#include <sys/auxv.h>
int inner(void);
int main(void)
{
    unsigned (*version)(unsigned) = (unsigned (*)(unsigned))dlsym(dlopen("$PWD/pin.so", RTLD_NOW), "la_version");
    printf("%lu %d %u", getauxval(AT_SECURE), inner(), version(1));
}
END
    cp "$PIN_LIBRARY" pin.so
    echo 'pin libsecond.so depth -> libsecond.so' | pins lib/libsecond.so
    cures "0 5 1" "0 15 1" ./app
    chgrp 65534 app || skip 'root, to make a set-uid program'
    chmod g+s app
    [ "$(./app | cut -c 1)" = 1 ] || skip "a file system that honours set-gid"
    cures "1 5 0" "1 5 0" ./app
}

# An auditor may serve files from a cache, under names of its own.
test_a_file_is_known_by_its_build_under_any_name() {
    lib libcache.so -nostdlib <<'END'
unsigned la_version(unsigned version) { return version; }
static int is(const char *name, const char *word) { return *name == *word && (!*name || is(name + 1, word + 1)); }
static int ends(const char *name, const char *end) { return is(name, end) || (*name && ends(name + 1, end)); }
char *la_objsearch(const char *name) { return ends(name, "_new.so") ? "cache/0" : ends(name, "libnet.so") ? "cache/1" : (char *)name; }
END
    topo 5
    plugin old lib/libtopo.so.5 "$RPATH" </dev/null
    for id in sha1 none; do
        echo 'int depth(void) { return 15; }' | shared_object lib/libnet.so -Wl,--build-id=$id
        echo 'int depth(void); int answer(void) { return depth(); }' | plugin new -Llib -lnet "$RPATH" -Wl,--build-id=$id
        echo 'pin mca_coll_new.so depth -> libnet.so' | pins plugins/mca_coll_new.so lib/libnet.so
        mkdir -p cache
        mv plugins/mca_coll_new.so cache/0
        mv lib/libnet.so cache/1
        for list in "$PIN_LIBRARY:lib/libcache.so" "lib/libcache.so:$PIN_LIBRARY"; do
            PIN_LIBRARY=$list expect 0 pinned "$HOST" +old +new new
            equal "$out$err" 15
        done
    done
}
