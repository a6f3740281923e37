# A random program gives the same output and status alone, under --run, under pins and under both.
# FIRST_SEED and SEEDS choose other cases; about 100 fit in a test's time limit. WAYS chooses among
# run, pins and both, and WAYS=alone checks that the programs are deterministic.
# shellcheck shell=sh disable=SC2016,SC2154
# shellcheck source=tests/jobs/jobs.sh
. "$SOURCE_DIR/tests/jobs/jobs.sh"

PARTS=$SOURCE_DIR/tests/jobs/fixtures/differential

# Other machines have TLS descriptors by default, or not at all.
# shellcheck disable=SC2034
case $($CC -dumpmachine) in x86_64*) DESCRIPTORS=-mtls-dialect=gnu2 ;; *) DESCRIPTORS= ;; esac

compile() { $CC -O1 -pipe -D_GNU_SOURCE -Wl,--no-as-needed,--build-id,-rpath,'$ORIGIN' "$@"; }

# What every case uses. The stack protector reads its canary from the control block.
build_common_parts() {
    for part in program variables contexts limits main_thread; do
        compile -fPIC -fstack-protector-all -c "$PARTS/$part.c"
    done
    compile -fPIC -shared -Wl,-soname,libwitness.so -o libwitness.so "$PARTS/witness.c"
    compile -fPIC -shared -o blank.so "$PARTS/module.c" -DNUMBER=99 -DSIZE=1 -DALIGNMENT=4096 \
        -DMODEL='"initial-exec"'
}

# The generator's output calls the next five functions, and sets $settings, $loader and $steps.
build_library() {
    file=lib$1.so
    shift
    compile -fPIC -shared -Wl,-soname,"$file" -o "$file" "$PARTS/module.c" "$@"
}

build_heap() { compile -fPIC -shared -Wl,-soname,libheap.so -o libheap.so "$PARTS/heap.c" "$@"; }

# pthread_exit opens libgcc_s, which only the program's own search path finds on some other glibcs.
build_program() { compile -fPIE -rdynamic -o "$@" ../*.o libwitness.so -pthread -ldl -lgcc_s; }

# write_pins LIBRARY SYMBOL... pins these to the library itself, and the witness's call too.
write_pins() {
    file=$1
    shift
    {
        echo mcaload-pins 1
        "$BUILD_DIR/tests/pin/pin_identify" libwitness.so "$file"
        echo 'pin libwitness.so binding -> libwitness.so'
        for symbol; do echo "pin $file $symbol -> $file"; done
        echo end
    } >pins
}

interpreter() { readelf -lW "$1" | sed -n 's/.*interpreter: \(.*\)]/\1/p'; }

# run_case WAY NAME leaves the results in NAME.out, NAME.err, NAME.status and NAME.bindings.
# The settings are for the program alone: mcaload may be on another glibc than a preloaded library.
run_case() {
    way=$1 name=$2
    case $way in
    alone) set -- ;;
    pins) set -- env LD_AUDIT="$BUILD_DIR/lib/libmcaload-pin.so" MCALOAD_PINS="$PWD/pins" ;;
    run) set -- mcaload --run --json --output "$name.report" -- ;;
    both) set -- mcaload --run --json --output "$name.report" --pins pins -- ;;
    *) fail "there is no way named $way" ;;
    esac
    # A second env would be a process under pins that could hand something down to the program.
    [ "$way" = pins ] || set -- "$@" ${settings:+env}
    : >bindings
    status=0
    # The outer redirection takes what the shell says about a signal.
    # shellcheck disable=SC2086
    {
        (without_core exec timeout -k 2 20 env -i PATH="$PATH" "$@" $settings $loader ./first $steps \
            </dev/null >"$name.out" 2>"$name.err") || status=$?
    } 2>/dev/null
    echo $status >"$name.status"
    mv bindings "$name.bindings"
}

# A job that succeeds gets status 1 from --run if the report has errors.
forgive_errors() {
    if [ "$(cat "$1.status")" = 1 ] &&
        jq -e '.status == 0 and any(.findings[]; .severity == "error")' "$1.report" >/dev/null; then
        echo 0 >"$1.status"
    fi
}

# The next three functions print what is wrong with the run of one way, or nothing.
differences() {
    for part in status err out; do
        diff -U0 --label "alone ($part)" --label "$1 ($part)" "expected.$part" "$1.$part" | head -n 16
    done
}

wrong_bindings() {
    case $1 in pins | both) binding=pinned ;; *) binding=captured ;; esac
    sed "s/captured/$binding/" expected.bindings | cmp -s - "$1.bindings" ||
        echo "$1: each program's witness should be $binding, but:$NL$(cat "$1.bindings")"
}

unseen_programs() {
    seen=$(jq -r '.processes[] | select(.observed > 0) | .program | sub(".*/"; "./")' "$1.report") ||
        echo "$1: there is no report"
    cut -d' ' -f1 expected.bindings | sort -u | while read -r program; do
        echo "$seen" | grep -qxF "$program" || echo "$1: the recorder did not see $program"
    done
}

faults() {
    for way in ${WAYS:-run pins both}; do
        run_case "$way" "$way"
        case $way in run | both) forgive_errors "$way" && unseen_programs "$way" ;; esac
        wrong_bindings "$way"
        differences "$way"
    done
}

hold_to_the_run_alone() (
    echo "seed $1"
    mkdir "seed$1"
    cd "seed$1"
    cp ../libwitness.so .
    awk -v seed="$1" -f "$SOURCE_DIR/tests/jobs/differential_case.awk" >recipe
    # shellcheck disable=SC1091
    . ./recipe
    run_case alone expected
    # Runs that all broke down in one way would agree.
    [ "$(tail -n 1 expected.out)" = "last step: ${steps##* }" ] ||
        fail "seed $1 does not finish alone: status $(cat expected.status)$NL$(tail -n 5 expected.out expected.err)"
    found=$(faults)
    [ -z "$found" ] || fail "seed $1 differs:$NL$found${NL}The case was:$NL$(cat recipe)"
    rm -r "$PWD"
)

test_random_programs_behave_as_they_do_alone() {
    build_common_parts
    for seed in $(seq "${FIRST_SEED:-1}" $((${FIRST_SEED:-1} + ${SEEDS:-20} - 1))); do
        hold_to_the_run_alone "$seed"
    done
}
