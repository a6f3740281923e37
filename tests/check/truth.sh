# What glibc's loader really binds, from LD_DEBUG, in the form of `mcaload --bindings`.
# Read after naive.sh.
# shellcheck shell=sh

# ask_loader MODE FILE... leaves the bindings in real.rows, sorted; the number of failed dlopens in
# real.refusals; and in nested.paths what constructors opened, which no model can foresee.
ask_loader() {
    (export TRACE=1 && DEBUG=bindings:files naive "$@") 2>loader.log || true
    grep -q '^@open nothing more' loader.log || { tail loader.log >&2 && return 1; }
    echo none >nested.paths
    awk -v here="$(pwd -P)/" -v sysroot="${TARGET_SYSROOT:-}" -f "$SOURCE_DIR/tests/check/truth.awk" \
        loader.log | LC_ALL=C sort -u >real.rows
}

# predicted MODE FILE... fails unless --bindings says just what the loader does, refusals included.
predicted() {
    ask_loader "$@" || return
    predicted_status=0 predicted_refusals=$(cat real.refusals)
    subject --bindings --mode "$@" >all.rows 2>refused.log || predicted_status=$?
    if [ "$predicted_status" != $((predicted_refusals != 0)) ] ||
        [ "$(grep -c 'would refuse' refused.log)" != "$predicted_refusals" ]; then
        echo "for $*, the loader refuses $predicted_refusals, but with status $predicted_status:"
        grep -h '^@fail' loader.log | cat - refused.log
        return 1
    fi >&2
    awk -F'\t' 'NR == FNR { nested[$0]; next } !($1 in nested)' nested.paths all.rows | LC_ALL=C sort |
        diff real.rows - >&2 || { echo "for $*" >&2 && return 1; }
}

# definer REFERRER SYMBOL prints where it really bound, relative to this directory.
definer() {
    awk -F'\t' -v referrer="/$1" -v symbol="$2" -v here="$(pwd -P)/" '
        $2 == symbol && substr($1, length($1) - length(referrer) + 1) == referrer {
            print index($4, here) == 1 ? substr($4, length(here) + 1) : $4
        }' real.rows
}
