# Each process is judged on its own loads, and on those before its fork.
# shellcheck shell=sh disable=SC2154
# shellcheck source=tests/jobs/jobs.sh
. "$SOURCE_DIR/tests/jobs/jobs.sh"

# ./app takes steps: +FILE opens it globally and lazily, -FILE closes it, and a FILE alone calls its
# entry(). "(" forks, and the child waits with the steps up to ")" until the parent has taken all of
# its own. "(N" makes N children in turn, each of which ends before the parent goes on.
forking_app() {
    app -Wl,-z,lazy <<'END'
#include <dlfcn.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
    int turn[2];
    pipe(turn);
    for (char **step = argv + 1; *step; step++) {
        if (**step == '(') {
            int count = atoi(*step + 1), child = 0;
            if (!count && (child = !fork()))
                close(turn[1]), read(turn[0], &count, 1);
            for (; count > 0 && !(child = !fork()); count--)
                wait(0);
            while (!child && **step != ')')
                step++;
        } else if (**step == ')') {
            exit(0);
        } else if (**step == '+') {
            dlopen(*step + 1, RTLD_LAZY | RTLD_GLOBAL);
        } else {
            void *handle = dlopen(*step + (**step == '-'), RTLD_LAZY | RTLD_NOLOAD);
            **step == '-' ? dlclose(handle) : ((int (*)(void))dlsym(handle, "entry"))();
            dlclose(handle);
        }
    }
    close(turn[1]);
    while (wait(0) > 0)
        continue;
}
END
}

test_what_the_parent_opens_after_the_fork_is_not_the_childs() {
    clash
    forking_app
    run 0 --strict -- ./app '(' +$HCOLL $HCOLL ')' +$ML
    has "$err" '2 processes'
    run 1 -- ./app '(' +$ML +$HCOLL $HCOLL ')' +$HCOLL $HCOLL
    has "$err" sibling-capture 'observed in'
}

test_what_came_before_the_fork_is_the_childs() {
    clash
    forking_app
    run 1 -- ./app +$ML '(' +$HCOLL $HCOLL ')' -$ML
    has "$err" sibling-capture
}

test_what_a_child_closes_is_gone_for_it_alone() {
    clash
    forking_app
    run 0 --strict -- ./app +$ML '(1' -$ML +$HCOLL ')'
    run 1 -- ./app +$ML '(1' -$ML ')' +$HCOLL $HCOLL
    has "$err" sibling-capture
}

test_a_call_counts_though_only_a_child_that_loads_nothing_makes_it() {
    clash
    forking_app
    run 0 -- ./app +$ML +$HCOLL
    has "$err" 'none was made'
    run 1 -- ./app +$ML +$HCOLL '(1' $HCOLL ')' -$HCOLL
    has "$err" 'observed in' '1 process'
}

test_thousands_of_workers_crowd_out_nothing() {
    clash
    { seq 40 | sed 's/.*/int f&(void) { return 0; }/'; echo "int entry(void) { return $(seq -f 'f%g()' -s + 40); }"; } |
        shared_object work.so -Wl,-z,lazy
    forking_app
    run 1 -- ./app +./work.so +$ML +$HCOLL '(2000' ./work.so ')' $HCOLL
    has "$err" 'observed in' '1 error, 0 warnings'
}
