# Builds a case of tests/check/cases with manifests, and holds the loader to the checker: both
# must give each rule the same severity, unless `differences` says otherwise. Beside those that
# cases_test.c reads, a case may have these header lines:
#
#   isolations:  the values of mcaload_isolation to compare; by default, local and namespace
#   loader:      for rules that only the checker applies: what host.c prints instead
#   job:         a rule that only --run applies. The job is the host, behind ./job if there is one
# shellcheck shell=sh disable=SC2031,SC2086,SC2119,SC2120
. "$SOURCE_DIR/tests/support/assertions.sh"
# shellcheck source=tests/check/naive.sh
. "$SOURCE_DIR/tests/check/naive.sh"
HERE=$SOURCE_DIR/tests/parity

plugin() {
    name=$1 source=$(cat)
    shift
    case $source in *MCALOAD_MANIFEST*) ;; *) set -- "$@" -DNAME="$name" "$HERE/component.c" ;; esac
    printf '%s\n' "$source" | shared_object "plugins/mca_coll_$name.so" "$@"
}

host() {
    $CC -O0 -o "${HOST:-host}" -I"$SOURCE_DIR/include" "$HERE/host.c" -x c - -x none -Wl,--no-as-needed "$@" \
        -L"$LIBRARY_DIR" -Wl,-rpath,"$LIBRARY_DIR" -lmcaload -ldl
}

# What ld.so alone does to the case is another test's business.
bites() { :; }
safe() { :; }
naive() { :; }

header() { sed -n "s/^# $1: //p" "$case"; }

names() { printf '%s\n' plugins/*.so | sed 's/.*mca_coll_\(.*\)\.so/\1/' | sort "$@"; }

# load ISOLATION prints what the host says, in both orders.
load() {
    for flag in '' -r; do
        # shellcheck disable=SC2046
        $limit env ${library:+HOSTLIB=./host} LD_PRELOAD="$preload" MCALOAD_MCA_mcaload_isolation="$1" \
            "$program" $(names $flag) || echo "died with status $?"
    done
}

# A wrong answer is excused only by a warning, of a rule that the case is about.
assert_own_code() {
    echo "$1" | grep -qE '^(wrong|died)' || return 0
    for rule in $(header rules); do
        if echo "$1" | grep -q "^warning .*\[$rule\]"; then return; fi
    done
    fail "a component ran other code than its own, with no warning:
$1"
}

assert_same_weights() {
    mcaload --check plugins --preset none --json --mode "$1" --host "$program" ${library:+--host ./host} \
        ${preload:+--preload "$preload"} >report.json || [ $? = 1 ]
    jq -r '.findings[] | select(.severity != "note") | "\(.rule) \(.severity)"' report.json | sort -u >checked
    echo "$2" | awk '$1 == "error" || $1 == "warning" {
        print match($0, /\[[a-z-]+\]/) ? substr($0, RSTART + 1, RLENGTH - 2) " " $1 : "unlisted" }' | sort -u >loaded
    jq -r '.findings[].rule' report.json | tee -a reported >mentioned
    while read -r rule when_checked when_loaded; do
        jq -e --arg rule "$rule" --arg severity "$when_checked" \
            'any(.findings[]; .rule == $rule and .severity == $severity)' report.json >/dev/null || continue
        case $when_loaded in
        -) ;;
        unlisted) grep -qx unlisted loaded || continue ;;
        error | warning) grep -qx "$rule $when_loaded" loaded || continue ;;
        *) sed -i "s/^$when_loaded /$rule /" loaded && sort -u -o loaded loaded && continue ;;
        esac
        sed -i "/^$rule /d" checked loaded
    done <<EOF
$(grep "^[a-z]" "$HERE/differences" | grep -wFf mentioned)
EOF
    sed -i /^unlisted/d loaded
    cmp -s checked loaded || fail "in $1 mode the checker finds: $(cat checked)
but the loader: $(cat loaded)
$2"
}

assert_checked_as_loaded() {
    said=$(load auto)
    lacks "$said" 'died with status'
    assert_own_code "$said"
    isolations=$(header isolations)
    for isolation in ${isolations:-local namespace}; do
        said=$(load $isolation)
        assert_own_code "$said"
        # Only a probe shows the checker what constructors do.
        case $(header options) in *--probe*) ;; *) assert_same_weights $isolation "$said" ;; esac
    done
}

assert_only_checked() {
    case $(header rules) in *load-timeout*) limit='timeout 1' ;; esac
    said=$(load auto)
    has "$said" "$(header loader)"
    for rule in $(header rules); do lacks "$said" "[$rule]"; done
}

# The checker must really find each rule that the case names. Some take the case's own options, or
# a mode that mcaload does not load in.
assert_rules_reported() {
    for rule in $(header rules); do
        for mode in global local namespace; do
            if grep -qxe "$rule" reported; then break; fi
            # shellcheck disable=SC2046
            subject --check plugins --json --mode $mode $(header options) | jq -r '.findings[].rule' >>reported
        done
        grep -qxe "$rule" reported || fail "the checker does not find $rule, but: $(sort -u reported)"
    done
}

# assert_only_in_a_job RULE: --run reports it, and neither --check nor the loader does.
assert_only_in_a_job() {
    lacks "$(cat reported)" "$1"
    launcher=
    [ ! -e job ] || launcher='sh ./job'
    # shellcheck disable=SC2046
    capture mcaload --run -- $launcher "$program" $(names)
    has "$err" "[$1]"
    lacks "$out" "[$1]"
}

compare() {
    case=$SOURCE_DIR/tests/check/cases/$1
    # shellcheck disable=SC3045 # some cases crash the host
    ulimit -c 0
    # shellcheck disable=SC1090
    . "$case"
    LANGUAGE=c program=./host library='' limit=
    if [ -L host ] || [ ! -e host ]; then
        [ ! -L host ] || library=yes
        program=./plain-host
        HOST=$program host </dev/null
    fi
    preload=$(header options | sed -n 's/.*--preload \([^ ]*\).*/\1/p')
    if [ -z "$preload" ] && readelf -d plugins/*.so 2>/dev/null | grep -q libasan && [ ! -e host ]; then
        preload=$($CC -print-file-name=libasan.so)
    fi
    : >reported
    if [ "$(header loader)" ]; then assert_only_checked; else assert_checked_as_loaded; fi
    assert_rules_reported
    [ -z "$(header job)" ] || assert_only_in_a_job "$(header job)"
}
