# Random libraries are opened, called and closed in random ways. What --run and --pid observe must be
# what LD_DEBUG=bindings logs in a run of its own. FIRST_SEED and SEEDS choose other cases.
# shellcheck shell=sh disable=SC2016,SC2154
# shellcheck source=tests/jobs/jobs.sh
. "$SOURCE_DIR/tests/jobs/jobs.sh"

# Under qemu, this is the directory of a command that runs the other machine's mcaload.
PATH=${TARGET_EMULATED:+$TARGET_EMULATED:}$PATH

# Each name is reached in its own way: by a call, through the GOT, and from a read-only pointer.
NAMES='called loaded pointed'

# Prints the commands that build one case, and set $steps. libbase.so defines every name.
# The old auditing gets no namespace and no -z now, which it mishandles.
invent() {
    awk -v seed="$1" -v old="$(has_new_auditing || echo 1)" '
    function pick(count) { seed = (seed * 1103 + 12345) % 65521; return int(seed / 7) % count }
    function definitions(all) {
        return (all || !pick(3) ? (pick(4) ? "" : "__attribute__((weak)) ") "int called(void) { return 0; } " : "") \
            (all || !pick(3) ? "int loaded = 0; " : "") (all || !pick(3) ? "int pointed = 0; " : "")
    }
    BEGIN {
        print "echo \"" definitions(1) "\" | lib libbase.so"
        for (i = 0; i < 5; i++) {
            needs = ""
            for (j = 0; j < i; j++) if (!pick(3)) needs = needs " lib/lib" j ".so"
            printf "echo \"int called(void); extern int loaded, pointed; %s", definitions(0)
            printf "int *const pointer%d = &pointed; int entry(void) { return called() + loaded; }\"", i
            print " | lib lib" i ".so" needs " lib/libbase.so \"$RPATH\" -Wl,-z,relro,-z," (pick(4) || old ? "lazy" : "now")
        }
        split("open openl openl opengl openg openld openn", ways)
        for (n = 0; n < 14; n++) {
            i = pick(5)
            verb = !open[i] || !pick(4) ? ways[1 + pick(7)] : pick(3) ? "call" : "close"
            if (verb == "openn" && (++spaces > 2 || old)) verb = "open"
            open[i] += verb == "close" ? -1 : verb != "call"
            steps = steps " " verb "=lib/lib" i ".so"
        }
        print "steps=\"" steps "\""
    }'
}

# truth LOG ALL prints "referrer name definer"; unless ALL is 1, only for what is still loaded.
truth() {
    awk -v names=" $NAMES " -v all="$2" '
    function base(path) { sub(/.*\//, "", path); return path }
    $2 == "binding" {
        name = $11
        gsub(/[`\047]/, "", name)
        if (index(names, " " name " ")) rows[base($4) $5 " " name] = base($4) " " name " " base($7)
        if (all && index(names, " " name " ")) print base($4), name, base($7)
    }
    /destroying link map/ {
        count = split(names, each, " ")
        sub(/;/, "", $3)
        sub(/^file=/, "", $2)
        for (i = 1; i <= count; i++) delete rows[base($2) $3 " " each[i]]
    }
    END { if (!all) for (key in rows) print rows[key] }' "$1" | sort -u
}

observed() {
    for name in $NAMES; do
        mcaload --json --output report --why "$name" "$@" || [ $? = 1 ] || fail "mcaload $*"
        jq -r --arg name "$name" '.why.bindings[] | select(.observed) |
            "\(.referrers[] | sub(".*/"; "")) \($name) \(.winner | sub(".*/"; ""))"' report
    done | sort -u
}

# shellcheck disable=SC2086
hold_to_the_loader() {
    eval "$(invent "$1")"
    LD_DEBUG=bindings,files "$HOST" $steps 2>log
    [ -n "$(truth log 1)" ] || fail "seed $1: the loader logged nothing"
    equal "seed $1: $(observed --run -- "$HOST" $steps)" "seed $1: $(truth log 1)"
    [ -z "${TARGET_EMULATED:-}" ] || return 0
    start "$HOST" $steps hang
    equal "seed $1: $(observed --pid "$pid")" "seed $1: $(truth log 0)"
    kill "$pid"
}

test_observed_bindings_are_those_that_the_loader_logs() {
    for seed in $(seq "${FIRST_SEED:-1}" $((${FIRST_SEED:-1} + ${SEEDS:-6} - 1))); do
        hold_to_the_loader "$seed"
    done
}
