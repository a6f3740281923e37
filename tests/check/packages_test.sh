# Real installations, as Debian 12 ships them. A test is skipped where its package is absent.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/check/prelude.sh"
. "$SOURCE_DIR/tests/check/truth.sh"

# in_libdir FOLDER sets $directory.
in_libdir() {
    directory=/usr/lib/$(gcc -print-multiarch)/$1
    ls "$directory"/*.so* >/dev/null 2>&1 || skip "$directory"
}

# The exact figures hold for this build alone.
debian_open_mpi() {
    [ "$(dpkg-query -W -f '${Version} ${Architecture}' libopenmpi3 2>&1)" = '4.1.4-3+b1 amd64' ] ||
        skip "Debian 12's Open MPI"
    in_libdir openmpi/lib/openmpi3
}

# An isolated singleton starts no daemon and opens no socket.
alone() {
    env OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_btl=self OMPI_MCA_pml=ob1 OMPI_MCA_osc=sm "$@"
}

make_application() {
    printf '#include <mpi.h>\n%s\n%s\n' "${1:-}" \
        'int main(int c, char **v) { MPI_Init(&c, &v); return MPI_Finalize(); }' |
        mpicc.openmpi -rdynamic -xc - -o app
}

# opened PATTERN COMMAND... prints the names of the matching files that it really loads.
opened() {
    pattern=$1
    shift
    LD_DEBUG=files "$@" 2>&1 >/dev/null | sed -n 's|.*calling init: .*/||p' | grep "$pattern" |
        sed 's/\.so.*//' | sort -u
}

# admitted PATTERN [NAME=VALUE]... prints the same for the plugins that the check counts.
admitted() {
    pattern=$1
    shift
    env "$@" mcaload --check "$directory" --json 2>/dev/null |
        jq -r '.plugins[] | select(.excluded_by == null) | .path' | sed 's|.*/||; s/\.so.*//' |
        grep "$pattern" | sort -u
}

test_every_binding_of_open_mpi_is_predicted() {
    need ompi_info
    directory=$(ompi_info --parsable --path pkglibdir | cut -d: -f3)
    ln -s "$(ldd "$(command -v ompi_info)" | awk '/libmpi.so/ { print $3 }')" host
    for mode in local global; do
        predicted $mode "$directory"/mca_*.so
        [ "$(wc -l <real.rows)" -gt 100 ] || fail "the loader told too few bindings"
    done
}

test_stock_open_mpi_passes_with_a_short_report() {
    debian_open_mpi
    expect 0 mcaload --check "$directory"
    equal "$err" ''
    [ "$(echo "$out" | wc -l)" -lt 40 ] || fail "this is too long: $out"
    has "$out" "(preset openmpi), opened RTLD_GLOBAL in any order, host libmpi.so.40$NL" \
        "host     /usr/lib/x86_64-linux-gnu/libmpi.so.40" \
        'pml: ucx, by /etc/openmpi/openmpi-mca-params.conf:'
    expect 0 mcaload --check "$directory" --json
    equal "$(query '[.findings[] | select(.severity != "note") | .rule]')" '["shadowed"]'
}

test_an_application_that_han_would_crash_is_caught() {
    debian_open_mpi
    # han takes bytes 8 to 15 for a pointer, and survives a null one.
    make_application 'char available_components[256] = "mine, all mine";'
    expect 139 alone ./app
    expect 1 mcaload --check "$directory" --host app
    has "$out" 'error: mca_coll_han.so would use data of the host program app [host-capture]' \
        'symbols  available_components (data)' 'this would pass with: OMPI_MCA_coll=^han'
    alone OMPI_MCA_coll=^han ./app
    expect 0 mcaload --check "$directory" --host app coll=^han
    expect 0 env OMPI_MCA_coll=^han mcaload --check "$directory" --host app
    has "$out" 'coll: han, by OMPI_MCA_coll'
}

# agrees LEFT_OUT [NAME=VALUE]...: Open MPI and the check leave out that one coll component.
agrees() {
    left_out=$1
    shift
    real=$(opened mca_coll_ alone "$@" ./app)
    has "$real" mca_coll_basic
    [ "$left_out" = nothing ] || lacks "$real" "mca_coll_$left_out"
    equal "$(admitted mca_coll_ "$@")" "$real"
}

test_open_mpis_own_settings_are_read_as_it_reads_them() {
    debian_open_mpi
    make_application
    mkdir .openmpi
    printf '# mine\ncoll = ^han\n' >.openmpi/mca-params.conf
    agrees han
    expect 0 mcaload --check "$directory"
    has "$out" "coll: han, by $HOME/.openmpi/mca-params.conf:2"
    agrees nothing 'OMPI_MCA_coll=^ han'
    expect 0 env OMPI_MCA_coll=^hann mcaload --check "$directory"
    has "$err" 'did you mean han?'
}

test_a_long_name_or_a_tune_file_replaces_a_list() {
    debian_open_mpi
    make_application
    mkdir .openmpi
    printf 'ompi_coll = ^han\ncoll = ^adapt\n' >.openmpi/mca-params.conf
    echo '--mca coll ^sync' >tune
    agrees han
    agrees han "OMPI_MCA_mca_base_envar_file_prefix=$PWD/tune"
    echo 'coll = ^han' >.openmpi/mca-params.conf
    agrees sync "OMPI_MCA_mca_base_envar_file_prefix=$PWD/tune"
    agrees sm "OMPI_MCA_mca_base_envar_file_prefix=$PWD/tune" OMPI_MCA_coll=^sm
    agrees inter OMPI_MCA_coll=^sm OMPI_MCA_ompi_coll=^inter
}

test_a_users_own_components_are_checked_as_open_mpi_opens_them() {
    debian_open_mpi
    make_application
    echo 'char mca_coll_mine_component[512];' | shared_object .openmpi/components/mca_coll_mine.so
    agrees nothing
    has "$real" mca_coll_mine
    agrees mine "OMPI_MCA_mca_base_component_path=$directory"
}

# is_recognised FOLDER FIRST_LINE
is_recognised() {
    in_libdir "$1"
    expect 0 mcaload --check --probe "$directory"
    equal "$err" ''
    has "$out" "$2$NL"
}

# calls LIBRARY STATEMENTS makes ./app.
calls() { echo "int main(void) { long a[64] = {0}; $2; return 0; }" | $CC -w -std=gnu99 -xc - -o app "-l:$1"; }

test_pmix_opens_what_the_check_counts() {
    is_recognised pmix2/lib/pmix '(preset pmix), opened RTLD_GLOBAL in any order, host libpmix.so.2'
    calls libpmix.so.2 'PMIx_Init(a, 0, 0)'
    equal "$(opened pcompress ./app)" "$(admitted pcompress)"
    has "$(admitted pcompress)" zlib
    for setting in PMIX_MCA_pcompress=^zlib PMIX_MCA_pmix_pcompress=^zlib; do
        equal "$(opened pcompress env $setting ./app)" ''
        equal "$(admitted pcompress $setting)" ''
    done
}

test_ucx_opens_what_the_check_counts() {
    is_recognised ucx '(preset ucx), opened RTLD_LOCAL in any order, host libuct.so.0'
    calls libuct.so.0 'uct_query_components(a, a + 1)'
    for list in all ^cma '^c*' 'i?,cma' ^rdmacm,ib; do
        equal "$(admitted libuct_ "UCX_MODULES=$list")" "$(opened libuct_ env "UCX_MODULES=$list" ./app)"
    done
    printf '; mine\nUCX_MODULES = ^cma\n' >ucx.conf
    equal "$(admitted libuct_)" "$(opened libuct_ ./app)"
    equal "$(admitted libuct_)" "libuct_ib${NL}libuct_rdmacm"
}

test_libibverbs_is_recognised() {
    is_recognised libibverbs '(preset libibverbs), opened RTLD_LOCAL in any order, host libibverbs.so.1'
    has "$out" '0 errors, 0 warnings'
}

test_hwloc_opens_what_the_check_counts() {
    is_recognised hwloc '(preset hwloc), opened RTLD_LOCAL in any order, host libhwloc.so.15'
    calls libhwloc.so.15 'hwloc_topology_init(a)'
    for list in nothing hwloc_gl,hwloc_xml_libxml; do
        set -- "HWLOC_PLUGINS_BLACKLIST=$list"
        equal "$(admitted ^hwloc_ "$@")" "$(opened ^hwloc_ env "$@" ./app)"
    done
    lacks "$(admitted ^hwloc_ "$@")" hwloc_gl
}

test_pythons_extensions_are_judged_in_its_interpreter() {
    [ -x /usr/bin/python3 ] || skip python3
    directory=$(/usr/bin/python3 -c 'import sysconfig; print(sysconfig.get_config_var("DESTSHARED"))')
    expect 0 mcaload --check "$directory" --json
    equal "$(query '[.preset, .mode, .hosts[0]] | join(" ")')" "cpython local $(realpath /usr/bin/python3)"
}
