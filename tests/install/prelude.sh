# Helpers for the tests of an installed mcaload, on top of those in tests/support.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/support/assertions.sh"

# Only what is installed may be found, and a host needs the sanitizers of the library.
PATH=${PATH#"$BUILD_DIR/bin:"}
export CFLAGS="${SANITIZE:+-fsanitize=$SANITIZE}" CXXFLAGS="${SANITIZE:+-fsanitize=$SANITIZE}"

# use_prefix DIR does what a user's profile or module file would.
use_prefix() {
    PKG_CONFIG_PATH=$(find "$1" -name pkgconfig)
    export PATH="$1/bin:$PATH" CMAKE_PREFIX_PATH="$1" PKG_CONFIG_PATH
}

# Installs under one prefix, and moves the tree to moved/.
install_and_move() {
    DESTDIR=$HOME/stage cmake --install "$BUILD_DIR" --prefix /first >/dev/null
    mv "$HOME/stage/first" "$HOME/moved"
    rmdir "$HOME/stage"
    use_prefix "$HOME/moved"
}

# extract PAGE takes a page of docs/ apart, into the working directory. A block after a line
# "`NAME`:" is that file, sh blocks are commands, and console blocks are commands with their output.
extract() {
    awk '
        /^```/ && !inside { inside = 1; kind = substr($0, 4); next }
        /^```/ { inside = 0; file = ""; next }
        inside && file { print >file; next }
        inside && kind == "sh" { print >"page.build" }
        inside && kind == "console" && sub(/^\$ /, "") { print >"page.run"; next }
        inside && kind == "console" { print >"page.expected" }
        !inside && /^`[^`]+`:$/ { file = substr($0, 2, length($0) - 3) }
    ' "$SOURCE_DIR/docs/$1"
}

# Runs the commands of the extracted page; fails unless they print what it shows.
follow() {
    sh -e page.build >&2 && sh -e page.run >page.printed && diff page.expected page.printed >&2
}

# project LANGUAGES builds a project on the installed mcaload, from CMake lines on standard input.
project() {
    printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' "project(trial $*)" \
        'find_package(mcaload 0.2 REQUIRED)' "$(cat)" >CMakeLists.txt
    cmake -S . -B build >&2 && cmake --build build >&2
}

exports_of() { nm -D --defined-only "$1" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort; }
