# Helpers for targets/NAME.sh, which runs under `set -e` in an empty directory. Read after the
# tests' prelude; SEED_CASES names the cases that for_each_case builds.
# shellcheck shell=sh disable=SC1090

# Packed segments make the files a third of the size.
export TARGET_CC="gcc -s -Wl,-z,noseparate-code,-z,norelro" TARGET_CXX="g++ -s -Wl,-z,noseparate-code,-z,norelro"
. "$SOURCE_DIR/tests/check/naive.sh"

# make_seeds TARGET fills seeds/, whose full path is $SEEDS.
make_seeds() {
    export SEEDS="$PWD/seeds"
    mkdir seeds
    . "$SOURCE_DIR/tests/fuzz/targets/$1.sh"
}

# for_each_case FUNCTION calls it with the name of each case, in a directory with the case's files.
for_each_case() {
    for case in $SEED_CASES; do (
        mkdir -p "$case/plugins" "$case/lib"
        cd "$case" || exit
        # shellcheck disable=SC2317 # the case calls it, but only its files are wanted
        bites() { :; }
        . "$SOURCE_DIR/tests/check/cases/$case.sh" >/dev/null
        "$1" "$case"
    ) done
}
