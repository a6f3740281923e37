# A pin never makes one variable two.
# shellcheck shell=sh disable=SC2119,SC2154
. "$SOURCE_DIR/tests/pin/prelude.sh"

# Each user's answer is 5 if the library sees what the user has written. The captor has a variable
# of that name too.
library_and_captor() {
    echo 'int level; int get(void) { return level; }' | lib libcore.so
    echo 'int level = 1; int answer(void) { return level; }' | plugin captor
}

user() {
    name=$1
    shift
    echo 'extern int level; int get(void); int answer(void) { level = 5; return get(); }' |
        plugin "$name" "$@" "$RPATH" "-Wl,--defsym,$name=0"
}

test_a_user_that_was_installed_later_shares_the_pin() {
    library_and_captor
    user old lib/libcore.so
    printf 'pin %s level -> libcore.so\n' libcore.so mca_coll_old.so | pins lib/libcore.so plugins/mca_coll_old.so
    user new lib/libcore.so
    cures "5 5" "5 1" "$HOST" +captor +new new captor
    cures "5 5" "5 1" "$HOST" +captor +old +new new captor
    lib libmiddle.so lib/libcore.so "$RPATH" </dev/null
    user old lib/libmiddle.so
    cures "5 5" "5 1" "$HOST" +captor +old old captor
}

test_the_command_knows_that_the_pin_is_shared() {
    [ -z "${TARGET_DIR:-}" ] || skip "this system's glibc"
    library_and_captor
    user old lib/libcore.so
    expect 0 mcaload --check plugins --host none --write-pins pins
    user new lib/libcore.so
    expect 1 mcaload --check plugins --host none
    expect 0 mcaload --check plugins --host none --pins pins --strict
}

only_one_user_is_pinned() {
    library_and_captor
    user old lib/libcore.so
    user new lib/libcore.so
    echo 'pin mca_coll_old.so level -> libcore.so' | pins lib/libcore.so plugins/mca_coll_old.so
}

test_the_definer_follows_a_user_that_is_pinned_to_it() {
    only_one_user_is_pinned
    cures "5 5" "5 1" "$HOST" +captor +old old captor
}

test_a_pin_whose_referrer_is_absent_moves_nothing() {
    only_one_user_is_pinned
    cures "5 5" "5 5" "$HOST" +captor +new new captor
}

test_a_pin_that_comes_too_late_for_other_users_is_skipped() {
    only_one_user_is_pinned
    skips 5 "an earlier user of that variable has no pin" "$HOST" +captor +new +old old
    cures 5 5 "$HOST" +new +captor +old old
}

test_a_user_that_does_not_link_the_definer_is_named() {
    library_and_captor
    user old lib/libcore.so
    user loose
    echo 'pin libcore.so level -> libcore.so' | pins lib/libcore.so
    skips 0 "mca_coll_loose.so takes the variable level from" "$HOST" +captor +old +loose loose
    cures 5 5 "$HOST" +old +captor +loose loose
}

test_a_new_copy_of_an_inline_functions_static_is_the_librarys() {
    LANGUAGE=c++
    echo 'inline int &level() { static int value; return value; }' >level.h
    echo '#include "level.h"
          int get() { return level(); }' | lib libcore.so -I.
    echo 'inline long *level() { static long value[9] = {1}; return value; }
          extern "C" int answer() { return *level(); }' | plugin captor
    printf 'pin libcore.so %s -> libcore.so\n' _Z5levelv _ZZ5levelvE5value | pins lib/libcore.so
    echo '#include "level.h"
          int get(); extern "C" int answer() { level() = 5; return get(); }' | plugin new -I. lib/libcore.so "$RPATH"
    cures "5 5" "5 1" "$HOST" +captor +new new captor
    cures 5 5 "$HOST" +new new
}

test_a_program_that_has_the_librarys_inline_variable_keeps_sharing_it() {
    LANGUAGE=c++
    echo 'inline int &level() { static int value; return value; }' >level.h
    echo '#include "level.h"
          int get() { return level(); }' | lib libcore.so -I.
    printf 'pin libcore.so %s -> libcore.so\n' _Z5levelv _ZZ5levelvE5value | pins lib/libcore.so
    echo '#include <stdio.h>
          #include "level.h"
          int get(); int main() { level() = 5; printf("%d", get()); }' |
        $CXX -I. -o app -x c++ - -x none lib/libcore.so "-Wl,-rpath,$PWD/lib"
    cures 5 5 ./app
}
