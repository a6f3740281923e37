# Read before every script that a test runs. Set already:
#   SOURCE_DIR, BUILD_DIR   the checkout and the build tree
#   CC, CXX                 the compilers of this build
#   SANITIZE                its sanitizers, or nothing
# shellcheck shell=sh disable=SC2016,SC2034

PATH="$BUILD_DIR/bin:$PATH"
FIXTURES="$SOURCE_DIR/tests/fixtures"
LANGUAGE=c
RPATH='-Wl,-rpath,$ORIGIN/../lib'

# shared_object FILE [FLAG...], with the source on standard input. -O0 keeps calls interposable.
shared_object() {
    output=$1 compiler=$CC
    shift
    [ "$LANGUAGE" = c ] || compiler=$CXX
    mkdir -p "$(dirname "$output")"
    $compiler -O0 -fPIC -shared -I"$SOURCE_DIR/include" -o "$output" -x "$LANGUAGE" - -x none \
        -Wl,--no-as-needed,--enable-new-dtags "$@"
}

# lib libx.so.1 [FLAG...] makes lib/libx.so.1; plugin x [FLAG...] makes plugins/mca_coll_x.so.
lib() { name=$1; shift; shared_object "lib/$name" -Wl,-soname,"${name##*/}" "$@"; }
plugin() { name=$1; shift; shared_object "plugins/mca_coll_$name.so" "$@"; }

# program FILE [FLAG...] makes a host on libmcaload, from the source on standard input.
program() {
    output=$1
    shift
    $CC ${SANITIZE:+-fsanitize=$SANITIZE} -g -I"$SOURCE_DIR/include" -o "$output" -x c - -x none \
        -L"$BUILD_DIR/lib" -Wl,-rpath,"$BUILD_DIR/lib" "$@" -lmcaload -pthread -ldl
}
