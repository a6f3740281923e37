# What the tests of the link model share.
# shellcheck shell=sh
# shellcheck source=tests/check/naive.sh
. "$SOURCE_DIR/tests/check/naive.sh"
# shellcheck source=tests/check/truth.sh
. "$SOURCE_DIR/tests/check/truth.sh"

# The checker learns of another glibc on this machine from a program that is linked with it.
[ -z "${TARGET_NAIVE:-}" ] || [ -n "${TARGET_QEMU:-}" ] || cp "$NAIVE" host

P=plugins/mca_coll_p.so
value() { echo 'int value(void) { return 1; }'; }
user() { echo 'int value(void); int use(void) { return value(); }'; }
needs_native() { [ -z "${TARGET_QEMU:-}" ] || skip "this machine's own loader"; }

# poke FILE OFFSET BYTES, with the bytes as printf takes them.
# shellcheck disable=SC2059
poke() { printf "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none; }

# gets REFERRER DEFINER [FILE...]: predicted and real, `value` binds there.
gets() {
    referrer=$1 wanted=$2
    shift 2
    predicted local "${@:-$P}"
    equal "$(definer "$referrer" value)" "$wanted"
}

# refuses COUNT [FILE...]: predicted and real, that many dlopens fail.
refuses() {
    count=$1
    shift
    predicted local "${@:-$P}"
    equal "$(cat real.refusals)" "$count"
}
