# Like processes, directories and rounds of a loop cost nothing more, and hide none that differs.
# shellcheck shell=sh disable=SC2016,SC2154
# shellcheck source=tests/jobs/jobs.sh
. "$SOURCE_DIR/tests/jobs/jobs.sh"

export HOST CROWD="$SOURCE_DIR/tests/jobs/fixtures/crowd"

# hosts FILTER applies that to the list of the host's items of `processes` in the file "report".
hosts() { jq -c --arg host "${HOST##*/}" '[.processes[] | select(.program | endswith($host))] | '"$1" report; }

test_like_processes_are_freed_and_still_counted_in_order() {
    clash
    printf '#!/bin/sh\necho $$ >>pids; PMI_RANK=$(($$ %% 2)) exec "$HOST" open=%s\n' $HCOLL >one
    run 1 --json --output report -- sh -c '
        "$CROWD" sh one && "$HOST" openg=./ml.so open=./hcoll.so'
    equal "$(hosts 'map(.pids | length)')" '[200,1]'
    equal "$(hosts '.[0].pids[]')" "$(cat pids)"
    equal "$(hosts 'map(.ranks)')" "[$(jq -sc 'map(. % 2) | unique' pids),[]]"
    equal "$(findings report)" 'error sibling-capture'
    has "$(jq -r '.findings[0].when' report)" "(process $(hosts '.[1].pids[0]'))"
}

test_a_finding_counts_the_folded_and_the_first_to_start_stands_for_them() {
    clash
    echo 'int open(const char *, int), read(int, char *, int), close(int);
          int entry(void) { char byte; int file = open("gate", 0); read(file, &byte, 1); return close(file) * 0; }' |
        shared_object gate.so -Wl,-z,now
    mkfifo gate
    run 1 --record report -- sh -c 'set -- "$HOST" openg=./ml.so open=./hcoll.so open=./gate.so call=./gate.so
        UCX_MODULES=first "$@" &
        exec 3>gate && rm gate && "$CROWD" "$@" && exec 3>&- && wait && "$CROWD" "$HOST"'
    has "$err" 'observed in 201 processes'
    equal "$(hosts 'map(.pids | length)')" '[201,200]'
    has "$(jq -c '.loading[].variables' report)" first
}

# Each ./app opens ml, forks and ends. Its child opens the argument once its input ends.
test_a_fork_keeps_what_its_parent_loaded_after_that_has_ended() {
    clash
    app -include dlfcn.h -Wl,-z,now <<END
int main(int count, char **words)
{
    dlopen("$ML", RTLD_NOW | RTLD_GLOBAL);
    if (count > 1 && !fork())
        getchar(), dlopen(words[1], RTLD_NOW);
    return 0;
}
END
    run 1 -- sh -c './app && "$CROWD" ./app | ./app ./hcoll.so | cat && "$CROWD" ./app'
    has "$err" sibling-capture 'observed in app (process' '1 error, 0 warnings'
    lacks "$err" 'not shrunk'
}

# in_each_directory PATH STEP... runs the host in d1, d2 and d3 with that LD_LIBRARY_PATH.
in_each_directory() {
    mkdir -p d1 d2 d3
    run 0 --json --output report -- sh -c \
        'for d in d?; do (cd $d && LD_LIBRARY_PATH=$0 exec "$HOST" "$@"); done' "$@"
}

test_the_directory_counts_only_where_it_could_change_a_search() {
    stale_copy
    for path in "$PWD/lib" "$PWD/lib:" lib; do
        in_each_directory "$path" "open=$PWD/user.so"
        equal "$(hosts 'map(.pids | length)')" '[3]'
    done
    cp lib/old/libpm.so.1 d2
    in_each_directory "$PWD/lib:" "open=$PWD/user.so"
    equal "$(hosts 'map(.pids | length)')" '[2,1]'
    in_each_directory . openo=libabsent.so
    equal "$(hosts length)" 3
    echo 'This is text, and longer than the header with which any ELF file would start.' >d3/text.so
    in_each_directory '' openo=./text.so
    equal "$(hosts length)" 3
    has "$(jq -r '.findings[].message' report)" 'not an ELF'
}

# shellcheck disable=SC2046
test_global_libraries_take_no_more_of_the_recording_than_local_ones() {
    clash
    echo 'int unused;' | shared_object 0.so
    tee $(seq -f %g.so 250) <0.so >/dev/null
    size='"$HOST" "$@"; stat -L -c %b "${MCALOAD_WATCH%%:*}"'
    run 0 -- sh -c "$size" sh $(seq -f open=./%g.so 250)
    blocks=$out
    run 1 -- sh -c "$size" sh $(seq -f openg=./%g.so 250) openg=$ML open=$HCOLL
    has "$err" sibling-capture 'ml.so, by jobs_host, RTLD_GLOBAL'
    [ "$out" -le $((2 * blocks)) ] || fail "$out blocks for global libraries, and $blocks for local ones"
}

# shellcheck disable=SC2046
test_calls_are_predicted_in_a_scope_of_hundreds_of_libraries() {
    clash
    echo 'int unused;' | shared_object 0.so
    tee $(seq -f %g.so 220) <0.so >/dev/null
    cp ml.so later.so
    set -- $(seq -f openg=./%g.so 220)
    run 0 -- "$HOST" openg=$ML "$@" openg=./later.so openl=$HCOLL
    has "$err" 'into ml.so' 'none was made'
    run 0 -- "$HOST" "$@" openg=$ML openg=./later.so close=$ML openl=$HCOLL
    has "$err" 'into later.so' 'none was made'
    run 0 --strict -- "$HOST" "$@" openg=$ML open=./later.so close=$ML openl=$HCOLL
}

# ./app FILE... opens each file globally, calls it and closes it, unless its name starts with "+".
looping_app() {
    app -include dlfcn.h <<'END'
int main(int count, char **words)
{
    for (int i = 1; i < count; i++) {
        void *handle = dlopen(words[i] + (*words[i] == '+'), RTLD_LAZY | RTLD_GLOBAL);
        ((int (*)(void))dlsym(handle, "entry"))();
        if (*words[i] != '+')
            dlclose(handle);
    }
    return 0;
}
END
}

# shellcheck disable=SC2046
test_the_rounds_of_a_loop_are_judged_once_and_one_that_differs_too() {
    clash
    dangling_handler
    looping_app
    rounds() { yes "$ML $HCOLL" | head -n 200; }
    run 0 --strict --json --output report -- ./app $(rounds)
    [ "$(jq '.processes[0].files | length' report)" -lt 100 ] || fail 'every round was modelled'
    run 1 -- ./app $(rounds) +$ML $(rounds)
    has "$err" sibling-capture 'observed in'
    run 139 -- ./app $(rounds) ./tasks.so $(rounds)
    has "$err" 'tasks.so may have left an exit handler'
}
