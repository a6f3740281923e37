# The headers, the version scripts and the libraries name the same functions.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/install/prelude.sh"

# declared HEADER...: their functions, when they are compiled without mpi.h.
declared() {
    printf '#include <mcaload/%s.h>\n' "$@" | $CC -E -P -I"$SOURCE_DIR/include" -x c - | tr '\n;' ' \n' |
        sed -nE 's/.*visibility[(]"default"[)]+[^(]*[ *]([a-z_0-9]+)[(].*/\1/p' | sort
}

# exports_the_names VERSION_SCRIPT LIBRARY NODE: those in the file `names`.
exports_the_names() {
    [ -s names ] || fail 'the headers declare nothing'
    sed -nE '/^local:/,$d; s/^ +(.*);$/\1/p' "$SOURCE_DIR/$1" | sort | diff names -
    exports_of "$BUILD_DIR/lib/$2" | diff names -
    equal "$(nm -D --defined-only "$BUILD_DIR/lib/$2" | grep -cF "$3")" "$(wc -l <names)"
}

test_libmcaload_exports_what_its_headers_declare() {
    declared mcaload check >names
    exports_the_names loader/cmake/exports.map libmcaload.so @@MCALOAD_
}

test_libmcaload_coll_exports_what_its_header_adds() {
    declared mcaload >base
    declared coll | comm -13 base - >names
    exports_the_names components/coll/base/exports.map libmcaload-coll.so @@MCALOAD_COLL_
}
