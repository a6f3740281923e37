# --write-index, and what hosts and the command make of an index.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/cli/prelude.sh"

INDEX=parts/mcaload.index

# Makes ./host, and an indexed copy of the stock components in parts/.
indexed() {
    program host <"$FIXTURES/host/pick.c"
    cp -R "$STOCK" parts
    prints "wrote the index $INDEX, of 6 components$NL" mcaload --write-index parts
}

pick() { ./host mcaload "$PWD/etc" "${1:-parts}"; }

# puppet FILE NAME PRIORITY [FLAG...]
puppet() {
    puppet_file=$1 puppet_name=$2 puppet_priority=$3
    shift 3
    $CC -shared -fPIC -I"$SOURCE_DIR/include" -DFRAMEWORK=coll -DNAME="$puppet_name" \
        -DPRIORITY="$puppet_priority" -o "$puppet_file" "$@" "$FIXTURES/host/puppet.c"
}

# in_place NAME PRIORITY [FLAG...] changes a component and leaves the directory alone.
in_place() {
    puppet new.so "$@"
    cat new.so >"parts/mca_coll_$1.so"
}

# is_ignored CAUSE WINNER: by a host, which says so; and --list and --check report it.
is_ignored() {
    warns "$INDEX, which $1" "$2$NL" pick
    expect 0 mcaload --list --path parts
    has "$err" "$INDEX, which $1"
    expect 1 mcaload --check parts --strict
    has "$out" "warning: the index $1" '[stale-index]' 'mcaload --write-index parts'
}

test_no_call_is_made_on_a_file_that_is_not_loaded() {
    need strace
    indexed
    echo 'not ELF' >parts/mca_coll_text.so
    warns 'hosts will skip mca_coll_text.so' "wrote the index $INDEX, of 6 components$NL" \
        mcaload --write-index parts
    strace -o calls true || skip 'ptrace'
    cp $INDEX before
    warns 'skipping' "tuned$NL" strace -fy -o calls ./host mcaload etc parts
    lacks "$(cat calls)" getdents
    equal "$(grep -v 'write(' calls | grep -o 'mca_[a-z_]*[.]so' | sort -u)" mca_coll_tuned.so
    lacks "$(grep mcaload.index calls)" O_WRONLY O_RDWR
    cmp $INDEX before
}

test_a_host_logs_and_selects_the_same_with_it() {
    indexed
    echo 'not ELF' >parts/mca_coll_text.so
    ln -s nowhere parts/mca_coll_gone.so
    shared_object parts/mca_coll_odd.so <<'EOF'
#include <mcaload/component.h>
MCALOAD_MANIFEST(coll, odd, "1\t\\t", -1, -7, "two\nlines \xff");
MCALOAD_PARAM_STRING(coll, odd, label, "a\tb\\", "");
MCALOAD_ISOLATE(coll, odd, namespace, "group");
EOF
    mcaload --write-index parts >/dev/null 2>&1
    export MCALOAD_MCA_coll_base_verbose=20 MCALOAD_MCA_coll_tuned_query=decline
    pick parts >with 2>&1
    expect 0 mcaload --list --path parts
    lacks "$err" index
    rm $INDEX
    pick parts >without 2>&1
    diff with without
    has "$(cat with)" 'coll_odd_label = a\x09b\,' 'coll_odd_isolation = namespace' "${NL}han"
}

test_every_change_to_the_directory_makes_it_stale() {
    indexed
    puppet best.so basic 90
    puppet new.so new 80
    for change in 'rm parts/mca_coll_tuned.so:han' 'cp new.so parts/mca_coll_new.so:new' \
        'install best.so parts/mca_coll_basic.so:basic'; do
        # At once, so that it falls into the same tick of the clock if it can.
        mcaload --write-index parts >/dev/null && ${change%:*}
        is_ignored 'is stale' "${change#*:}"
    done
}

test_a_replacement_shows_even_if_the_time_is_put_back() {
    indexed
    puppet new.so basic 90
    touch -r parts earlier
    mv new.so parts/mca_coll_basic.so
    touch -r earlier parts
    is_ignored 'is stale' basic
}

test_one_that_is_unpacked_over_other_components_is_stale() {
    indexed
    mv parts staged
    mkdir parts
    puppet parts/mca_coll_new.so new 80
    cp -a staged/. parts
    is_ignored 'is stale' new
}

test_it_survives_a_move_a_copy_and_an_archive() {
    indexed
    cp -a parts copied
    mkdir unpacked
    tar -c parts | tar -xC unpacked
    mv parts moved
    for place in copied unpacked/parts moved; do
        prints "tuned$NL" pick $place
    done
}

test_one_that_is_damaged_or_later_is_ignored_and_can_be_replaced() {
    indexed
    cp $INDEX sound
    sed '/^component.coll.basic/s/\ta\t/\tff\t/' sound >$INDEX
    is_ignored 'is damaged' tuned
    head -c 200 sound >$INDEX
    warns 'is damaged' "tuned$NL" pick
    sed '1s/index 2/index 3/' sound >$INDEX
    is_ignored 'has format 3, from a later release' tuned
    for damage in "truncate -s 0 $INDEX" "truncate -s 1G $INDEX" "rm $INDEX; mkfifo $INDEX" \
        "rm $INDEX; ln -s ../sound $INDEX"; do
        eval "$damage"
        warns 'ignoring the index' "tuned$NL" pick
        mcaload --write-index parts >/dev/null
        prints "tuned$NL" pick
    done
}

test_a_change_in_place_is_reported_by_list_and_check() {
    indexed
    in_place basic 90
    prints "tuned$NL" pick
    warns 'mca_coll_basic.so has changed in place' 'basic tuned han sm ' wanted --path parts
    expect 1 mcaload --check parts
    has "$out" 'error: mca_coll_basic.so has changed in place' '[stale-index]'
    mcaload --write-index parts >/dev/null
    prints "basic$NL" pick
    expect 0 mcaload --check parts --strict
}

test_a_change_in_place_to_the_best_sets_the_index_aside() {
    indexed
    in_place tuned 0
    warns 'mca_coll_tuned.so has changed in place' "han$NL" pick
    lacks "$(cat constructed)" tuned
    in_place tuned 50 -DRELEASE='"1.1"'
    warns 'mca_coll_tuned.so has changed in place' "tuned$NL" pick
}

test_a_later_candidate_that_has_changed_in_place_is_skipped() {
    indexed
    in_place han 30 -DINTERFACE=2
    export MCALOAD_MCA_coll_tuned_query=decline
    warns 'mca_coll_han.so has changed in place' "sm$NL" pick
    lacks "$(cat constructed)" han
}

test_each_directory_of_the_path_has_its_own() {
    indexed
    mkdir first
    puppet first/mca_coll_tuned.so tuned 1
    prints "han$NL" pick first:parts
    mcaload --write-index first >/dev/null
    prints "han$NL" pick first:parts
    prints "tuned$NL" pick parts:first
}

test_a_failed_write_leaves_the_old_one_whole() {
    indexed
    cp $INDEX before
    # Through a pipe, since the limit would stop a message to a file.
    said=$(ulimit -f 0; mcaload --write-index parts 2>&1 || echo status $?)
    has "$said" "cannot write the index $INDEX: File too large" 'status 2'
    cmp $INDEX before
    equal "$(ls $INDEX*)" $INDEX
    refuses 'cannot list absent: No such file' mcaload --write-index absent
    refuses 'there is no mca_<framework>_<name>.so in etc' mcaload --write-index etc
}

test_writers_may_race() {
    indexed
    for _ in 1 2 3 4; do mcaload --write-index parts >/dev/null 2>>errors & done
    wait
    equal "$(cat errors)" ''
    prints "tuned$NL" pick
}
