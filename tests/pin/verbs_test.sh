# The verbs skip, global, local and keep, and MCALOAD_PINS as a list.
# shellcheck shell=sh disable=SC2016,SC2119,SC2120,SC2154
. "$SOURCE_DIR/tests/pin/prelude.sh"

# verb VERB FILE writes ./pins with that one pin, and with the file's place.
verb() {
    echo "$1 ${2##*/}" | pins "$2"
    sed -i "/^file /s|\$| $PWD/$2|" pins
}

# The plugin user links libpm.so.1, of which old/ and new/ each have a build.
two_copies() {
    echo 'int release(void) { return 1; }' | lib old/libpm.so.1 "$@"
    echo 'int release(void) { return 2; }' | lib new/libpm.so.1 "$@"
    echo 'int release(void); int answer(void) { return release(); }' |
        plugin user lib/new/libpm.so.1 '-Wl,-rpath,$ORIGIN/../lib/old:$ORIGIN/../lib/new'
}

# The plugin counter counts the times that it is asked, in its library.
counter() {
    echo 'int next(void) { static int count; return ++count; }' | lib libcount.so.1
    echo 'int next(void); int answer(void) { return next(); }' | plugin counter lib/libcount.so.1 "$RPATH"
}

# The plugin asker says whether the name `offered` is global.
offer() {
    echo 'int offered(void) { return 0; }' | plugin offer "$@"
    echo '__attribute__((weak)) int offered(void); int answer(void) { return offered != 0; }' | plugin asker
}

test_a_search_goes_on_past_a_skipped_copy() {
    for id in sha1 none; do
        two_copies -Wl,--build-id=$id
        verb skip lib/old/libpm.so.1
        cures 1 2 "$HOST" +user user
    done
}

test_a_skipped_build_is_skipped_under_its_links_and_after_a_move() {
    two_copies -Wl,-soname,libother.so.3
    mv lib/old/libpm.so.1 lib/old/libreal.so && ln -s libreal.so lib/old/libother.so.3
    ln -s libpm.so.1 lib/new/libother.so.3
    verb skip lib/old/libreal.so
    cures 1 2 LD_LIBRARY_PATH="$PWD/lib/old:$PWD/lib/new" "$HOST" +user user
    rm -r lib
    two_copies
    verb skip lib/old/libpm.so.1
    mkdir moved && mv lib plugins pins moved && cd moved || exit
    cures 1 2 "$HOST" +user user
}

test_a_skipped_plugin_is_refused_and_dlerror_says_why() {
    own_clash
    verb skip plugins/mca_coll_ml.so
    cures 2 "refused 1" "$HOST" +ml +hcoll hcoll
    echo '#include <dlfcn.h>
#include <stdio.h>
int answer(void) { return dlopen("./plugins/mca_coll_ml.so", RTLD_NOW) ? 0 : puts(dlerror()); }' | plugin opener -ldl
    expect 0 pinned "$HOST" +opener opener
    has "$out" "mca_coll_ml.so (skipped by MCALOAD_PINS)"
}

test_a_skipped_preload_is_dropped_in_silence_and_the_variable_stays() {
    natively
    own_clash
    echo 'int setup(void) { return 3; }' | lib libfirst.so
    echo 'int setup(void) { return 4; }' | lib libsecond.so
    echo '#include <stdlib.h>
#include <string.h>
int answer(void) { return !!strstr(getenv("LD_PRELOAD"), "libfirst.so lib"); }' | plugin reader
    verb skip lib/libfirst.so
    cures "3 1" "4 1" LD_PRELOAD="lib/libfirst.so lib/libsecond.so" "$HOST" +hcoll +reader hcoll reader
}

test_another_build_at_the_place_is_loaded_with_one_line() {
    two_copies
    verb skip lib/old/libpm.so.1
    echo 'int release(void) { return 3; }' | lib old/libpm.so.1
    skips 3 "it is not the build that was pinned" "$HOST" +user user
}

test_a_program_that_cannot_start_without_a_skipped_system_library_is_told_why() {
    [ -z "${TARGET_DIR:-}" ] || skip "the system's own loader"
    echo 'int main(void) { return 0; }' | $CC -o app -x c - -x none -Wl,--no-as-needed -lm
    verb skip "$($CC -print-file-name=libm.so.6)"
    expect 127 pinned ./app
    occurs 1 "$err" 'which this program may need to start'
}

test_a_skip_that_ld_so_gives_no_chance_for_is_reported() {
    natively
    echo 'int answer(void) { return 1; }' | plugin lone
    verb skip plugins/mca_coll_lone.so
    expect 0 pinned "$HOST" space +lone lone
    case $err in *"uses dlmopen"*) ;; *) has "$err" "could not skip" ;; esac
}

test_global_and_local_change_the_mode_of_that_dlopen_alone() {
    for id in sha1 none; do
        offer -Wl,--build-id=$id
        verb global plugins/mca_coll_offer.so
        cures 0 1 "$HOST" local +offer +asker asker
        cures 1 1 "$HOST" +offer +asker asker
        verb local plugins/mca_coll_offer.so
        cures 1 0 "$HOST" +offer +asker asker
        cures 1 0 "$HOST" local +offer global +offer +asker asker
    done
    verb local plugins/mca_coll_asker.so
    cures 1 1 "$HOST" +offer +asker asker
}

test_a_mode_leaves_another_build_of_that_name_as_it_was_asked_for() {
    for mode in global local; do
        offer
        echo "$mode mca_coll_offer.so" | pins plugins/mca_coll_offer.so
        echo 'int offered(void) { return 7; }' | plugin offer
        cures 1 1 "$HOST" +offer +asker asker
        cures 0 0 "$HOST" local +offer +asker asker
    done
}

test_a_steered_dlopen_keeps_its_callers_runpath_and_can_be_closed() {
    echo 'int offered(void) { return 0; }' | lib libinner.so.1
    plugin outer -ldl "$RPATH" <<'END'
#define _GNU_SOURCE
#include <dlfcn.h>
int answer(void)
{
    void *(*open)(const char *, int) = dlsym(RTLD_DEFAULT, "dlopen");
    void *inner = open("libinner.so.1", RTLD_NOW), *program = dlopen(0, RTLD_NOW);
    const int is_global = inner && dlsym(program, "offered");
    return 10 * is_global + !!inner;
}
END
    verb global lib/libinner.so.1
    cures 1 11 "$HOST" +outer outer
    counter
    verb global plugins/mca_coll_counter.so
    cures "1 1" "1 1" "$HOST" local +counter counter -counter +counter counter
}

test_keep_holds_a_plugin_or_only_its_library() {
    counter
    for file in plugins/mca_coll_counter.so lib/libcount.so.1; do
        verb keep $file
        cures "1 1" "1 2" "$HOST" +counter counter -counter +counter counter
    done
    expect 0 pinned "$HOST" +counter -counter maps=mca_coll_counter
    equal "$out" ""
}

test_keep_does_not_hold_a_library_whose_dlopen_fails() {
    counter
    echo 'int next(void), absent(void); int answer(void) { return next() + absent(); }' |
        plugin broken lib/libcount.so.1 "$RPATH"
    echo 'int answer(void) { return 0; }' | plugin other
    verb keep lib/libcount.so.1
    cures "refused 1" "refused 1" "$HOST" +other +broken -other maps=libcount +counter counter
}

test_a_constructor_unwinds_through_a_dlopen_that_no_pin_is_about() {
    natively
    offer
    plugin tracer <<'END'
#include <execinfo.h>
static int depth;
__attribute__((constructor)) static void look(void) { void *frames[64]; depth = backtrace(frames, 64); }
int answer(void) { return depth; }
END
    printf 'local mca_coll_offer.so\nkeep mca_coll_offer.so\n' | pins plugins/mca_coll_offer.so
    expect 0 plain "$HOST" +tracer tracer
    cures "$out" "$out" "$HOST" +tracer tracer
}

test_each_file_of_a_list_applies_and_the_first_wins() {
    own_clash && mv pins first
    library_clash && mv pins second
    PINS=first::second: cures "2 5" "1 15" "$HOST" +ml +hcoll +old +new hcoll new
    PINS=first:first cures 2 1 "$HOST" +ml +hcoll hcoll
    offer
    verb global plugins/mca_coll_offer.so && mv pins global
    verb local plugins/mca_coll_offer.so && mv pins local
    PINS=global:local cures 0 1 "$HOST" local +offer +asker asker
    PINS=local:global cures 1 0 "$HOST" +offer +asker asker
}

test_a_damaged_file_of_a_list_takes_nothing_from_the_others() {
    own_clash
    echo nonsense >damaged
    PINS=damaged:pins skips 1 "some pins are not applied: damaged:1" "$HOST" +ml +hcoll hcoll
}

test_verbs_are_silent_in_a_program_that_they_are_not_about() {
    two_copies
    offer
    printf 'skip libpm.so.1\nglobal mca_coll_offer.so\nkeep mca_coll_offer.so\n' |
        pins lib/old/libpm.so.1 plugins/mca_coll_offer.so
    counter
    cures "1 1" "1 1" "$HOST" +counter counter -counter +counter counter
}
