# Each header stands alone, in C and in C++, under strict warnings.
# shellcheck shell=sh disable=SC2154
HEADERS=$SOURCE_DIR/include/mcaload

# compile_each COMPILER FLAG...
compile_each() {
    for header in "$HEADERS"/*.h; do
        name=${header##*/}
        printf '#include <mcaload/%s>\n' "$name" "$name" >"$name.src"
    done
    test -e component.h.src
    printf 'typedef int MPI_Comm;\n#define MPI_VERSION 3\n#include <mcaload/coll.h>\n' >mpi.src
    cat >declared.src <<'END'
#include <mcaload/mcaload.h>
MCALOAD_FRAMEWORK(a, 2, 1);
MCALOAD_UNSHARED(a);
MCALOAD_PARAM_REAL(a, base, x, "1", "");
MCALOAD_RANGE(a, base, x, "0", "");
MCALOAD_DEPRECATED(a, base, x, a_base_y);
MCALOAD_REQUIRES(a, b, c);
END
    "$@" -fsyntax-only -I"$SOURCE_DIR/include" -Werror -Wall -Wextra -pedantic-errors -Wconversion \
        -Wsign-conversion -Wshadow -Wcast-qual -Wundef -Wformat=2 -Wredundant-decls \
        ./*.src "$SOURCE_DIR/tests/abi/reference.c"
}

test_each_header_compiles_alone_as_c11() {
    compile_each "$CC" -x c -std=c11 -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings
}

test_each_header_compiles_alone_as_cpp() {
    compile_each "$CXX" -x c++ -std=c++11 -Wold-style-cast -Wzero-as-null-pointer-constant
    compile_each "$CXX" -x c++ -std=c++2a
}

test_the_headers_define_no_macro_without_the_prefix() {
    sed -nE 's/^# *define +([A-Za-z0-9_]+).*/\1/p' "$HEADERS"/*.h >macros
    grep -qx MCALOAD_ENTRY macros
    expect 1 grep -iv ^mcaload_ macros
}

# A member that was later added in such padding would not change `size`.
test_no_struct_with_a_size_ends_in_padding() {
    for header in "$HEADERS"/*.h; do
        echo "#include <mcaload/${header##*/}>"
    done >all.c
    $CC -E -P -I"$SOURCE_DIR/include" all.c | awk '
        /struct mcaload_[a-z_]+ \{$/ { type = $(NF - 1); sized = 0 }
        /^ *size_t size;/ { sized = type != "" }
        /^\}/ {
            if (sized)
                printf "_Static_assert(offsetof(struct %s, %s) + sizeof(((struct %s *)0)->%s) == " \
                       "sizeof(struct %s), \"%s\");\n", type, last, type, last, type, type
            type = ""
            sized = 0
        }
        match($0, /\(\*[a-z_]+\)\(/) { last = substr($0, RSTART + 2, RLENGTH - 4); next }
        match($0, /[a-z_]+;$/) { last = substr($0, RSTART, RLENGTH - 1) }' >assertions
    has "$(cat assertions)" "mcaload_context_options" "mcaload_coll_module"
    cat all.c assertions | $CC -fsyntax-only -I"$SOURCE_DIR/include" -x c -
}
