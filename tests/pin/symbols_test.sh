# Each kind of symbol and of file, under libmcaload-pin.so and the real loader.
# shellcheck shell=sh disable=SC2119,SC2154,SC2016
. "$SOURCE_DIR/tests/pin/prelude.sh"

test_a_library_gets_its_own_function_and_still_exports_it() {
    own_clash
    for binding in now lazy; do
        cures "2 2" "1 2" "$HOST" $binding +ml +hcoll hcoll ml
        cures "1 1" "1 1" "$HOST" $binding +hcoll +ml hcoll ml
    done
}

test_a_call_goes_to_the_library_that_was_linked() {
    library_clash
    for binding in now lazy; do
        cures "5 5" "5 15" "$HOST" $binding +old +new old new
        cures "15 15" "15 15" "$HOST" $binding +new +old old new
    done
}

test_data_and_addresses_are_pinned_and_other_names_are_not() {
    for n in 5 15; do
        echo "int sizes[2] = {0, $n}; int depth(void) { return $n; } int other(void) { return $n; }" |
            lib libtopo.so.$n
    done
    plugin old lib/libtopo.so.5 "$RPATH" </dev/null
    plugin new lib/libtopo.so.15 "$RPATH" <<'END'
extern int sizes[2], depth(void), other(void);
int own = 1, *second = &sizes[1], (*call)(void) = depth;
int answer(void) { return own * 1000000 + *second * 10000 + call() * 100 + other() + (call != depth); }
END
    echo 'int own = 2;' | plugin first
    pins plugins/mca_coll_new.so lib/libtopo.so.15 <<'END'
pin mca_coll_new.so sizes -> libtopo.so.15
pin mca_coll_new.so own -> mca_coll_new.so
pin mca_coll_new.so depth -> libtopo.so.15
END
    cures 2050505 1151505 "$HOST" +first +old +new new
}

test_an_ifunc_is_resolved_and_not_called() {
    library_clash
    lib libtopo.so.15 <<'END'
static volatile int levels = 15;
static int chosen(void) { return levels; }
static int (*choose(void))(void) { return chosen; }
int depth(void) __attribute__((ifunc("choose")));
int inner(void) { return depth(); }
END
    plugin new lib/libtopo.so.15 "$RPATH" <<'END'
int depth(void), inner(void), (*call)(void) = depth;
int answer(void) { return call() * 10000 + depth() * 100 + inner(); }
END
    pins plugins/mca_coll_new.so lib/libtopo.so.15 <<'END'
pin mca_coll_new.so depth -> libtopo.so.15
pin libtopo.so.15 depth -> libtopo.so.15
END
    for binding in now lazy; do cures 50505 151515 "$HOST" $binding +old +new new; done
}

test_a_unique_symbol_stays_in_its_plugin_or_with_its_library() {
    LANGUAGE=c++
    tag() { echo "inline int &tag() { static int t = $1; return t; }"; }
    { tag 1; echo 'extern "C" int answer() { return tag(); }'; } | plugin one
    { tag 2; echo 'extern "C" int answer() { return tag(); }'; } | plugin two
    { tag 3; echo 'void bump() { tag()++; }'; } | lib libthree.so
    { tag 3; echo 'void bump(); extern "C" int answer() { bump(); return tag(); }'; } |
        plugin three lib/libthree.so "$RPATH"
    has "$(readelf -W --dyn-syms plugins/mca_coll_two.so)" UNIQUE
    pins plugins/mca_coll_two.so plugins/mca_coll_three.so lib/libthree.so <<'END'
pin mca_coll_two.so _ZZ3tagvE1t -> mca_coll_two.so
pin libthree.so _ZZ3tagvE1t -> libthree.so
pin mca_coll_three.so _ZZ3tagvE1t -> libthree.so
END
    cures "1 1 2" "1 2 4" "$HOST" local +one +two +three one two three
    cures "2 2" "1 2" "$HOST" local +two +one one two
}

test_two_versions_of_one_name_are_pinned_apart() {
    echo 'V1 { global: depth; local: *; }; V2 { global: depth; } V1;' >versions
    lib libtopo.so.15 -Wl,--version-script=versions <<'END'
int first(void) { return 1; }
int second(void) { return 2; }
__asm__(".symver first,depth@V1\n.symver second,depth@@V2");
END
    echo 'int depth(void) { return 5; }' | plugin old
    plugin new lib/libtopo.so.15 "$RPATH" <<'END'
int depth(void), early(void);
__asm__(".symver early,depth@V1");
int answer(void) { return early() * 10 + depth(); }
END
    echo 'pin mca_coll_new.so depth@V2 -> libtopo.so.15@V2' >lines
    pins plugins/mca_coll_new.so lib/libtopo.so.15 <lines
    cures 55 52 "$HOST" +old +new new
    echo 'pin mca_coll_new.so depth@V1 -> libtopo.so.15@V1' >>lines
    pins plugins/mca_coll_new.so lib/libtopo.so.15 <lines
    cures 55 12 "$HOST" lazy +old +new new
}

test_a_thread_local_variable_can_be_kept_but_not_sent_elsewhere() {
    echo '__thread int depth = 5;' | plugin old
    echo 'extern __thread int depth; int inner(void); int answer(void) { return depth * 100 + inner(); }' >user.c
    for model in global-dynamic initial-exec; do
        echo '__thread int depth = 15; int inner(void) { return depth; }' | lib libtopo.so.15 -ftls-model=$model
        echo 'int inner(void); int answer(void) { return inner(); }' | plugin caller lib/libtopo.so.15 "$RPATH"
        echo 'pin libtopo.so.15 depth -> libtopo.so.15' | pins lib/libtopo.so.15
        cures 5 15 "$HOST" +old +caller caller
    done
    plugin new lib/libtopo.so.15 "$RPATH" <user.c
    skips 505 "another file uses this thread-local variable too" "$HOST" +old +new new
    skips 515 "mca_coll_new.so takes the variable depth from" "$HOST" +old +caller +new new
    pin_new
    skips 505 "thread-local" "$HOST" +old +new new
}

# Pins that were written for one program must not split a variable in another.
test_a_variable_that_the_program_has_copied_stays_one_variable() {
    echo 'int level; extern int other_name __attribute__((weak, alias("level")));
          void raise_level(void) { level++; other_name++; }' | lib liblevel.so
    echo 'extern int level; int seen(void) { return level; }' | lib libuser.so lib/liblevel.so "$RPATH"
    echo '#include <stdio.h>
          extern int other_name; void raise_level(void); int seen(void);
          int main(void) { raise_level(); printf("%d %d", other_name, seen()); }' |
        $CC -fno-pie -no-pie -o app -x c - -x none lib/liblevel.so lib/libuser.so '-Wl,-rpath,$ORIGIN/lib'
    readelf -Wr app | grep -q '_COPY.*\(level\|other_name\)' || skip "a machine with copy relocations"
    pins lib/liblevel.so lib/libuser.so <<'END'
pin liblevel.so level -> liblevel.so
pin liblevel.so other_name -> liblevel.so
pin libuser.so level -> liblevel.so
END
    cures "2 2" "2 2" ./app

    # The copy is of another file's variable, so here it is the captor.
    echo 'int level = 7; int answer(void) { return level; }' | plugin own
    $CC -fno-pie -no-pie -o host "$SOURCE_DIR/tests/pin/host.c" -x c - -x none lib/liblevel.so \
        '-Wl,-rpath,$ORIGIN/lib' -ldl <<'END'
extern int level;
int peek(void) { return level; }
END
    echo 'pin mca_coll_own.so level -> mca_coll_own.so' | pins plugins/mca_coll_own.so
    cures 0 7 ./host +own own
}

test_files_with_no_section_headers_or_build_id_and_old_hash_tables() {
    library_clash -Wl,--build-id=none,--hash-style=sysv
    has "$(cat pins)" digest:
    for file in plugins/mca_coll_new.so lib/libtopo.so.15; do
        dd if=/dev/zero of=$file bs=1 seek=40 count=8 conv=notrunc status=none
        dd if=/dev/zero of=$file bs=1 seek=60 count=4 conv=notrunc status=none
    done
    cures 5 15 "$HOST" +old +new new
}

test_a_file_that_exports_nothing_or_is_linked_at_an_address() {
    library_clash -Wl,-Ttext-segment=0x7000000
    cures 5 15 "$HOST" +old +new new
    echo '#include <stdio.h>
          int depth(void);
          __attribute__((constructor)) static void begin(void) { printf("%d", depth()); }' |
        plugin new lib/libtopo.so.15 "$RPATH"
    pin_new
    cures 5 15 "$HOST" +old +new
}

test_each_page_gets_its_protection_back() {
    for layout in separate-code noseparate-code; do
        library_clash -Wl,-z,$layout
        expect 0 plain "$HOST" +old +new maps=mca_coll_new
        cures "5 $out" "15 $out" "$HOST" +old +new new maps=mca_coll_new
    done
}
