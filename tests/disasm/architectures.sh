# Builds objects for one architecture, for the scripts of this folder.
# shellcheck shell=sh disable=SC2034

ASK="$BUILD_DIR/tests/disasm/disasm_ask"

# What the tests expect depends on how GCC lays out a file.
CC=gcc CXX=g++

# target ARCHITECTURE chooses the native compilers if they suit, else cross compilers.
target() {
    case $($CC -dumpmachine) in
    "$1"-*) ;;
    *) CC=$1-linux-gnu-gcc CXX=$1-linux-gnu-g++ ;;
    esac
}

# build FILE ARGUMENT... makes a stripped shared object, as a distribution would.
build() {
    output=$1
    shift
    need "$CC"
    $CC -fPIC -shared -s -Wl,-z,relro -o "$output" "$@"
}
