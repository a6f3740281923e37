# Presets: the files, and what ours do in layouts that the packages of packages_test.sh do not have.
# shellcheck shell=sh disable=SC2016
. "$SOURCE_DIR/tests/check/prelude.sh"

# clashing N prints code that clashes with that for any other N.
clashing() { echo "int helper(void) { return $1; } int use(void) { return helper(); }"; }
BROKEN='int gone(void); int f(void) { return gone(); }'
UP='-Wl,-rpath,$ORIGIN/..'

open_mpi() {
    echo "int ompi_log(void) { return 0; } ${1:-}" | lib libmpi.so.12
    mkdir etc
    for name in ml sm; do
        echo "int mca_coll_${name}_component, ompi_log(void); int log_it(void) { return ompi_log(); }
            $(clashing "'$name'")" | shared_object "lib/openmpi/mca_coll_$name.so" -w
    done
}

test_a_file_name_alone_selects_no_preset() {
    echo 'int mca_coll_x_component;' | plugin x
    echo | shared_object lib/hwloc_y.so
    lacks "$(mcaload --check plugins && mcaload --check lib)" preset
}

test_an_installation_elsewhere_has_its_own_library_and_site_files() {
    open_mpi
    expect 1 mcaload --check lib/openmpi
    has "$out" "(preset openmpi), opened RTLD_GLOBAL in any order, host libmpi.so.12$NL" \
        'avoid    OMPI_MCA_coll=^'
    expect 0 mcaload --check lib/openmpi OMPI_MCA_coll=^ml

    printf '\ncoll = ^ml\n' >etc/openmpi-mca-params-override.conf
    expect 0 env OMPI_MCA_coll=ml,sm mcaload --check lib/openmpi
    has "$out" "coll: ml, by $PWD/etc/openmpi-mca-params-override.conf:2"
    cp lib/libmpi.so.12 lib/openmpi/other.so
    echo | shared_object mine/mca_coll_mine.so
    expect 0 mcaload --check mine lib/openmpi
    has "$out" 'checked 2 plugins of Open MPI' 'excluded coll: ml' \
        'skipped  other.so: not named like a plugin of Open MPI'
    echo 'coll = ^han' >etc/openmpi-mca-params-override.conf
    expect 1 mcaload --check lib/openmpi
    has "$out" '(but change the list in /'
}

test_advice_uses_the_name_of_the_list_that_is_in_force() {
    open_mpi
    expect 1 env OMPI_MCA_ompi_coll=^han mcaload --check lib/openmpi --json
    has "$(query '.would_pass.settings[]')" OMPI_MCA_ompi_coll=^han,
    expect 0 env "$(query '.would_pass.settings[]')" mcaload --check lib/openmpi
}

test_a_list_may_name_what_is_built_in_or_has_been_renamed() {
    open_mpi 'int mca_coll_tuned_component;'
    expect 0 mcaload --check lib/openmpi coll=tuned,sm
    refuses 'no such component' mcaload --check lib/openmpi coll=tunes,sm
    echo "int mca_btl_sm_component; $BROKEN" | shared_object lib/openmpi/mca_btl_sm.so
    expect 0 mcaload --check lib/openmpi coll=^ml btl=^vader
    echo 'int mca_btl_vader_component;' | shared_object lib/openmpi/mca_btl_vader.so
    expect 1 mcaload --check lib/openmpi coll=^ml btl=^vader
}

test_an_embedded_pmix_is_not_judged_against_the_systems() {
    echo 'int mca_gds_hash_component, pmix_renamed(void); int f(void) { return pmix_renamed(); }' |
        shared_object lib/pmix/mca_gds_hash.so
    expect 0 mcaload --check lib/pmix
    has "$out" '(preset pmix), opened RTLD_GLOBAL in any order, no host given'
}

test_prrte_has_its_own_library_and_settings() {
    echo | lib libprrte.so.3
    echo "int prte_mca_plm_tm_component; $BROKEN" | lib prte/prte_mca_plm_tm.so lib/libprrte.so.3 "$UP"
    echo 'int prte_mca_plm_ssh_component;' | lib prte/prte_mca_plm_ssh.so
    expect 1 mcaload --check lib/prte
    has "$out" '(preset prrte), opened RTLD_GLOBAL in any order, host libprrte.so.3' \
        'this would pass with: PRTE_MCA_plm=^tm'
    expect 0 env PRTE_MCA_prte_plm=^tm mcaload --check lib/prte
    mkdir .prte
    echo 'plm = ^tm' >.prte/mca-params.conf
    expect 0 mcaload --check lib/prte
}

ucx_module() { lib "ucx/lib$1.so.0" lib/libuct.so.0 "$UP"; }

test_of_ucxs_modules_only_those_of_ucs_are_global() {
    echo | lib libuct.so.0
    clashing 1 | ucx_module uct_a
    clashing 2 | ucx_module uct_b
    expect 0 mcaload --check lib/ucx
    clashing 3 | ucx_module ucs_fuse
    expect 1 mcaload --check lib/ucx
    has "$out" 'would call into libucs_fuse.so.0' 'this would pass with: UCX_MODULES=^fuse'
    expect 0 env UCX_MODULES=^fuse mcaload --check lib/ucx
    expect 0 mcaload --check lib/ucx UCX_MODULES=^fuse
}

test_ucx_names_a_nested_module_by_its_last_part() {
    echo | lib libuct.so.0
    for name in cma ib tcp; do echo | ucx_module uct_$name; done
    echo "$BROKEN" | ucx_module uct_ib_mlx5
    expect 1 env UCX_MODULES=^ib_mlx5 mcaload --check lib/ucx
    has "$err" 'UCX knows no module "ib_mlx5"; write mlx5'
    for list in ^mlx5 ^ib '^m*' cma,ib cma,mlx5; do
        expect 0 env "UCX_MODULES=$list" mcaload --check lib/ucx
    done
    expect 1 env UCX_MODULES=cma,ib,mlx5 mcaload --check lib/ucx
    has "$out" 'this would pass with: UCX_MODULES=^mlx5,tcp'
    mkdir -p etc/ucx
    printf '[Grace]\nCPU model=Grace\nUCX_MODULES=^mlx5\n' >etc/ucx/ucx.conf
    expect 1 mcaload --check lib/ucx
    printf '[all]\r\nUCX_MODULES=^mlx5\r\n' >>etc/ucx/ucx.conf
    expect 0 mcaload --check lib/ucx
    has "$out" "uct: ib_mlx5, by $PWD/etc/ucx/ucx.conf:5"
}

test_a_ucx_module_that_a_sibling_links_still_opens_those_nested_in_it() {
    echo | lib libuct.so.0
    echo | ucx_module uct_ib
    echo "$BROKEN" | ucx_module uct_ib_mlx5
    echo | lib ucx/libuct_rdmacm.so.0 lib/ucx/libuct_ib.so.0 '-Wl,-rpath,$ORIGIN:$ORIGIN/..' -Wl,-rpath-link,lib
    expect 1 env UCX_MODULES=^ib mcaload --check lib/ucx
    expect 0 env UCX_MODULES=^ib,rdmacm mcaload --check lib/ucx
}

test_ucc_is_told_to_use_its_list_only_if_it_has_one() {
    echo | lib libucc.so.1
    echo 'int ucc_tl_self;' | lib ucc/libucc_tl_self.so.1 lib/libucc.so.1 "$UP"
    echo 'int ucc_cl_basic;' | lib ucc/libucc_cl_basic.so.1 lib/libucc.so.1 "$UP"
    echo "int ucc_tl_cuda; $BROKEN" | lib ucc/libucc_tl_cuda.so.1
    ln -s libucc_tl_cuda.so.1 lib/ucc/libucc_tl_cuda.so
    expect 1 env UCC_MODULES=^tl_cuda mcaload --check lib/ucc
    has "$err" 'this release of UCC does not read UCC_MODULES'
    has "$out" '(preset ucc), opened RTLD_LOCAL in any order, host libucc.so.1' \
        'this would pass with: move libucc_tl_cuda.so.1 (under all its names) out of the directory'

    echo 'const char *option = "MODULES";' | lib libucc.so.1
    expect 1 env UCC_MODULES=self mcaload --check lib/ucc
    has "$out" 'this would pass with: UCC_MODULES=^tl_cuda'
    for list in ^tl_cuda ^cuda tl_self; do
        expect 0 env UCC_MODULES=$list mcaload --check lib/ucc
        has "$out" 'checked 2 plugins'
    done
}

# daemon FILE makes a program that exports its names, from the source on standard input.
daemon() {
    mkdir -p "$(dirname "$1")"
    { cat && echo 'int main(void) { return 0; }'; } | $CC -rdynamic -xc - -o "$1"
}

test_slurms_daemons_all_supply_names_and_their_variables_win() {
    echo 'int slurm_jobs = 1; void slurm_log(void) {}' | daemon sbin/slurmctld
    echo 'int step_count; void slurm_log(void) {}' | daemon sbin/slurmstepd
    header='char plugin_type[] = "a/b"; void slurm_log(void);'
    echo "$header int slurm_jobs; int f(void) { slurm_log(); return slurm_jobs; }" |
        shared_object lib/slurm/select_linear.so
    echo "$header extern int step_count; int g(void) { slurm_log(); return step_count; }" |
        shared_object lib/slurm/task_cgroup.so
    echo 'extern int absent; int *p = &absent;' | shared_object lib/slurm/libslurm_pmi.so
    expect 0 mcaload --check lib/slurm --json
    equal "$(query '[.preset, .mode, .lazy, (.hosts, .plugins | length)]')" '["slurm","local",true,2,2]'
    lacks "$(query '[.findings[].rule]')" undefined-symbol
    for n in 1 2; do
        echo "$header int slurm_jobs, own = $n; $(clashing $n) int f(void) { return slurm_jobs + own; }" |
            shared_object lib/slurm/sched_$n.so
    done
    expect 0 mcaload --check lib/slurm --json
    has "$(query '[.findings[].rule]')" loose-exports sibling-capture
    lacks "$(query '[.findings[].fix]')" hidden 'Bsymbolic;' 'Bsymbolic,' 'Bsymbolic"'
    expect 1 mcaload --check lib/slurm --preset none --host sbin/slurmctld
}

test_pythons_extensions_are_found_below_and_bundled_libraries_are_not() {
    echo 'void PyErr_Clear(void) {}' | daemon bin/python3.12
    for name in top pkg/inner; do
        echo "void PyErr_Clear(void); void PyInit_${name#*/}(void) { PyErr_Clear(); } $(clashing ${#name})" |
            shared_object "lib/python3.12/site-packages/$name.cpython-312-x86_64-linux-gnu.so"
    done
    echo "$BROKEN" | shared_object lib/python3.12/site-packages/pkg.libs/libblas-0a1b.so
    expect 0 mcaload --check lib/python3.12/site-packages
    has "$out" 'checked 2 plugins of CPython (preset cpython), opened RTLD_LOCAL in any order, host python3.12'
}

acme() {
    clashing 1 | shared_object plugins/acme-a.plugin
    echo "int acme_entry; $(clashing 2)" | shared_object plugins/acme-b.plugin
    printf '%s\n' 'format = 1' 'title = Acme Server' 'files = acme-*.plugin' 'name_prefixes = acme-' \
        'name_end = .' 'framework = acme' 'entry = acme_entry' 'list_variable = ACME_PLUGINS' >acme.conf
}

test_a_preset_may_be_given_by_its_path() {
    acme
    check 1 --preset ./acme.conf
    has "$out" 'checked 2 plugins of Acme Server (preset acme), opened RTLD_GLOBAL' \
        'this would pass with: ACME_PLUGINS=^'
    ACME_PLUGINS=^a check 0 --preset ./acme.conf
    echo 'mode = local' >>acme.conf
    check 0 --preset acme.conf
    clean=$out
    { printf '\357\273\277' && sed 's/$/ \r/' acme.conf; } >saved && mv saved acme.conf
    check 0 --preset acme.conf
    equal "$out" "$clean"
}

test_a_moved_command_has_our_presets_and_reads_its_sites() {
    acme
    open_mpi
    mkdir -p moved/bin moved/etc/mcaload-presets
    cp "$(command -v mcaload)" moved/bin
    cp acme.conf moved/etc/mcaload-presets
    echo junk >moved/etc/mcaload-presets/acme.conf.orig
    expect 1 moved/bin/mcaload --check plugins lib/openmpi
    has "$out" '(preset acme)' '(preset openmpi)'
    sed 's/^mode = global/mode = local/' "$SOURCE_DIR/loader/hosts/presets/openmpi.conf" \
        >moved/etc/mcaload-presets/openmpi.conf
    expect 0 moved/bin/mcaload --check lib/openmpi
    echo junk >moved/etc/mcaload-presets/acme.conf
    refuses 'mcaload-presets/acme.conf:1:' moved/bin/mcaload --check lib/openmpi
    expect 0 moved/bin/mcaload --check lib/openmpi --preset openmpi
}

# is_refused MESSAGE LINE...
is_refused() {
    message=$1
    shift
    printf '%s\n' "$@" >bad.conf
    refuses "$message" mcaload --check plugins --preset bad.conf
}

test_a_bad_preset_is_refused_with_its_line_and_the_way_out() {
    echo | plugin x
    refuses 'absent.conf: cannot read' mcaload --check plugins --preset absent.conf
    is_refused 'bad.conf: this is not a preset; one starts with the line: format = 1' 'files = *.so'
    is_refused 'bad.conf:1: this mcaload reads presets of format 1, not "2"' 'format = 2' 'new = 1'
    is_refused 'add a line such as: files = *.so' 'format = 1'
    set -- 'format = 1' 'files = *.so'
    is_refused 'bad.conf:3: a preset has no key "lasy"; did you mean lazy?' "$@" 'lasy = true'
    is_refused 'bad.conf:3: mode is "lazy"; write global, local or namespace' "$@" 'mode = lazy'
    is_refused 'bad.conf:3: files is set twice' "$@" 'files = *.plugin'
    is_refused 'put only blanks between the items of programs' "$@" 'programs = a, b'
    is_refused 'as framework:alias:component' "$@" 'aliases = vader'
    is_refused 'entry_required needs an entry' "$@" 'entry_required = true'
    is_refused 'library is not a soname' "$@" 'library = /lib/libx.so.1'
}

test_the_manual_explains_every_key_and_preset() {
    keys=$(sed -n 's/^ *{\(KEY\|HABIT\)(\([a-z_]*\).*/\2/p' "$SOURCE_DIR/loader/hosts/preset_file.c")
    has "$keys" files lazy
    for name in $keys "$SOURCE_DIR"/loader/hosts/presets/*.conf; do
        grep -q "^|.*\`$(basename "$name" .conf)\`" "$SOURCE_DIR/docs/presets.md" ||
            fail "docs/presets.md lacks $name"
    done
}

test_a_preset_file_that_cannot_be_read_is_called_one() {
    echo | plugin x
    for path in ./absent.conf ./plugins; do
        expect 2 mcaload --check plugins --preset $path
        has "$err" "$path: " preset
        lacks "$err" parameter
    done
}
