# Random plugin sets under the pins that --write-pins gives, in every order and under the real loader.
# PROPERTY_FIRST and PROPERTY_COUNT choose the seeds.
# shellcheck shell=sh disable=SC2031,SC2086,SC2154
. "$SOURCE_DIR/tests/pin/prelude.sh"
. "$SOURCE_DIR/tests/check/naive.sh"

# Each line of output is "FILE NAME NUMBER": the number of the object that the reference reached.
load() { TRACE=1 naive "$@" 2>load.log | sort; }
load_pinned() (
    [ ! -L host ] || export HOSTLIB=./host
    pinned TRACE=1 "$NAIVE" "$@" 2>load.log | sort
)

orders() {
    set -- plugins/*.so
    echo "$@"
    echo "$2 $1 ${3:-}"
    [ $# = 2 ] || printf '%s\n' "$1 $3 $2" "$2 $3 $1" "$3 $1 $2" "$3 $2 $1"
}

# What each object gets when it is loaded alone, with no host, is what it means.
learn_what_is_meant() {
    for file in lib/lib[0-9].so plugins/*.so; do
        TRACE=1 "$NAIVE" local "./$file" 2>/dev/null | grep "^${file##*/} " || true
    done >meant
}

try_mode() {
    expect 0 subject --check plugins --mode "$1" --write-pins pins
    lacks "$err" "still found"
    refused=$(echo "$err" | grep -c 'is not a dependency of its user' || :)
    : >outcomes
    orders >each
    while read -r order; do
        load "$1" $order >before
        load_pinned "$1" $order >after
        lacks "$(cat load.log)" mcaload-pin @fail
        paste -d ' ' before after >>outcomes
    done <each
    awk -v refused="$refused" -f "$SOURCE_DIR/tests/pin/property_judge.awk" weak meant pins outcomes >>../totals ||
        fail "seed $seed, $1 mode:$NL$(cat pins)"
}

test_each_reference_gets_what_is_meant_and_nothing_else_moves() {
    first=${PROPERTY_FIRST:-1} count=${PROPERTY_COUNT:-5}
    for seed in $(seq "$first" $((first + count - 1))); do (
        mkdir -p "$seed/plugins" "$seed/lib"
        cd "$seed" || exit
        awk -v seed="$seed" -f "$SOURCE_DIR/tests/pin/property_set.awk" >build.sh
        # shellcheck disable=SC1091
        . ./build.sh
        learn_what_is_meant
        try_mode global
        try_mode local
    ) done
    awk '{ cured += $1; left += $2 } END { print cured " cured, " left " left alone"; exit !cured || !left }' totals >&2
}
