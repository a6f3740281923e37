# A captured variable is an error if the constructors of both its files run on it.
# shellcheck shell=sh disable=SC2016
. "$SOURCE_DIR/tests/check/prelude.sh"

# twins [FLAG...] builds two plugins from the source on standard input.
twins() {
    source=$(cat)
    for each in a b; do echo "$source" | plugin $each "$@"; done
}

# verdict [OPTION]... prints the distinct severities of the errors and warnings.
verdict() {
    subject --check plugins --json "$@" | jq -r '[.findings[].severity] - ["note"] | unique | join(" ")'
}

PROBES='int mca_coll_a_probe(void) { return 0; } int mca_coll_b_probe(void) { return 0; }'
START='__attribute__((constructor)) static void start(void)'
STOP='__attribute__((destructor)) static void stop(void)'
HEAP='void *malloc(unsigned long), free(void *);'

test_a_cxx_object_is_destroyed_twice() {
    LANGUAGE=c++
    for level in -O0 -O2; do
        twins $level -s <<END
#include <string>
std::string title(100, '-');
extern "C" { $PROBES }
END
        bites global 'killed by signal'
        equal "$(verdict --mode global)" error
        equal "$(verdict --mode local)" ''
    done
}

test_private_state_behind_captured_functions_is_freed_twice() {
    for level in -O0 -O2; do
        twins $level <<END
$HEAP $PROBES
static char *pool;
void pool_open(void) { pool = malloc(32); }
void pool_close(void) { free(pool); }
$START { pool_open(); }
$STOP { pool_close(); }
END
        bites global 'killed by signal'
        has "$(verdict --mode global)" error
    done
}

test_a_constructor_resets_what_the_other_plugin_counted() {
    twins -O2 <<END
int left;
$START { left = 1; }
int take(void) { return --left; }
$PROBES
END
    equal "$(verdict --mode global)" error
}

test_constructors_that_share_on_purpose_stay_a_warning() {
    for level in -O0 -O2; do
        while read -r body; do
            echo "$HEAP $PROBES int users, ask(void) __attribute__((weak)); char *block; $body" | twins $level
            safe global
            equal "$(verdict --mode global)" warning
        done <<END
$START { if (!users++) block = malloc(32); } $STOP { if (!--users) free(block); }
$START { __atomic_fetch_add(&users, 1, 5); } $STOP { __atomic_fetch_sub(&users, 1, 5); }
$START { if (ask && ask()) users = 1; }
$START { free(block); }
END
    done
}

test_a_program_and_its_library_free_one_block_twice() {
    source="$HEAP char *block; $START { block = malloc(32); } $STOP { free(block); }"
    echo "$source" | lib libblock.so.1
    for flags in -pie '-no-pie -fno-pie'; do
        # shellcheck disable=SC2086
        echo "$source int main(void) { return 0; }" |
            $CC -O2 $flags -xc - -xnone -o app -Wl,--no-as-needed lib/libblock.so.1 '-Wl,-rpath,$ORIGIN/lib'
        expect 134 ./app
        expect 1 mcaload --check app
        has "$out" 'the constructors of both files run on block'
    done
}

test_a_program_and_its_library_may_both_set_a_variable() {
    source="int getpagesize(void), page; $START { page = getpagesize(); }"
    echo "$source" | lib libpage.so.1
    echo "$source int main(void) { return !page; }" |
        $CC -O2 -xc - -xnone -o app -Wl,--no-as-needed lib/libpage.so.1 '-Wl,-rpath,$ORIGIN/lib'
    ./app
    expect 0 mcaload --check app --strict
}

test_constructors_are_read_on_other_architectures() {
    for arch in aarch64 powerpc64le; do
        need $arch-linux-gnu-gcc
        echo 'int main(void) { return 0; }' | $arch-linux-gnu-gcc -xc - -o app
        for level in -O0 -O2; do
            for each in a b; do
                echo "$HEAP char *block; $START { block = malloc(32); } $STOP { free(block); }" |
                    $arch-linux-gnu-gcc $level -fPIC -shared -xc - -o plugins/$each.so
            done
            check 1 --host ./app --mode global
            has "$out" 'so do their'
        done
    done
}
