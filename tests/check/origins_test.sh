# What software from conda, npm and vendors does, where Debian's does not.
# shellcheck shell=sh disable=SC2016
. "$SOURCE_DIR/tests/check/prefixes.sh"

SITE=lib/python3.12/site-packages

python_with() { echo "$OPENER int PyModuleDef_Init(void) { return 0; }" | executable bin/python3; }

# extension FILE ENTRY CALL [FLAG...]
extension() {
    file=$1 entry=$2 call=$3
    shift 3
    echo "int PyModuleDef_Init(void), $call(void); int $entry(void) { return PyModuleDef_Init() + $call(); }" |
        shared_object "$SITE/$file" '-Wl,-rpath,$ORIGIN/../..' "$@"
}

test_a_name_that_a_library_lost_is_an_error_whatever_the_host() {
    echo 'int H5Pget_mpio(void) { return 0; }' | lib libh5.so.1
    echo 'int H5Pget_mpio(void), hosts(void); int f(void) { return H5Pget_mpio() + hosts(); }' |
        shared_object lib/acme/a.so lib/libh5.so.1 "$UP"
    expect 0 mcaload --check lib/acme --json
    equal "$(loud)" 'warning no-host'
    echo 'int H5Pget(void) { return 0; }' | lib libh5.so.1
    expect 1 mcaload --check lib/acme --json
    equal "$(loud)" 'error undefined-symbol, warning no-host'
    equal "$(query '.findings[0] | [.message, .symbols[].name, (.files[1] | ltrimstr(env.PWD))]')" \
        '["a.so uses a symbol that libh5.so.1 has lost","H5Pget_mpio","/lib/libh5.so.1"]'
}

test_a_thread_local_name_of_the_host_is_not_taken_for_a_lost_one() {
    echo 'extern __thread int context; int f(void) { return context; }' | shared_object lib/acme/a.so
    expect 0 mcaload --check lib/acme --json
    equal "$(loud)" 'warning no-host'
}

test_no_python_would_supply_a_name_that_is_not_pythons() {
    python_with
    extension a.so PyInit_a PyNewer_Call
    expect 0 mcaload --check . --json
    equal "$(loud)" 'warning no-host'
    extension a.so PyInit_a inflate
    expect 1 bin/python3 $SITE/a.so
    expect 1 mcaload --check . --json
    equal "$(loud)" 'error undefined-symbol'
}

test_every_form_of_a_python_extension_is_judged() {
    python_with
    mkdir -p $SITE/pkg
    extension pkg/__init__.abi3.so PyInit_pkg acme_log
    extension pkg/newer.abi3.so PyModExport_newer acme_log
    echo 'int PyInit_stub(void) { return 0; }' | shared_object $SITE/other/stub.abi3.so
    for subject in . $SITE; do
        expect 0 mcaload --check "$subject" --strict --json
        equal "$(query '[.parts[0].preset, (.plugins[].path | sub(".*/"; ""))]')" \
            '["cpython","stub.abi3.so","__init__.abi3.so","newer.abi3.so"]'
    done
}

test_plugins_are_known_by_their_content() {
    for n in 1 2; do
        echo "int helper(void) { return $n; } int use(void) { return helper(); }" | shared_object plugins/f$n.oct
    done
    cp plugins/f1.oct plugins/f1.so.orig
    echo text >plugins/PKG_ADD
    check 1 --json
    equal "$(loud) $(query '[.plugins[].name]')" 'error sibling-capture ["f1.oct","f2.oct"]'
}

test_an_installed_directory_with_no_host_is_not_taken_for_global() {
    for n in 1 2; do
        echo "int helper(void) { return $n; } int use(void) { return helper(); }" | shared_object lib/acme/m$n.so
    done
    expect 0 mcaload --check lib/acme
    has "$out" 'perhaps opened RTLD_GLOBAL' 'warning: m1.so would call into m2.so'
    expect 1 mcaload --check lib/acme --mode global
}

test_hdf5s_filters_are_local() {
    for n in 1 2; do
        echo "int squeeze(void) { return $n; } int H5PLget_plugin_info(void) { return squeeze(); }" |
            shared_object plugins/libh5z$n.so
    done
    check 0 --strict
    has "$out" '2 plugins of HDF5'
}

test_nodes_addons_leave_its_names_to_it_and_come_for_every_platform() {
    addon='int napi_create(void); int napi_register_module_v1(void) { return napi_create(); }'
    echo | shared_object libc.musl-x86_64.so.1 -Wl,-soname,libc.musl-x86_64.so.1
    echo "$addon" | shared_object pkg/prebuilds/linux/glibc.node
    echo "$addon" | shared_object pkg/prebuilds/linux/musl.node ./libc.musl-x86_64.so.1
    mkdir pkg/prebuilds/win32
    echo MZ >pkg/prebuilds/win32/addon.node
    expect 0 mcaload --check pkg --strict
    has "$out" 'checked 1 plugin of Node.js'
    truncate -s 5000 pkg/prebuilds/linux/glibc.node
    expect 1 mcaload --check pkg/prebuilds/linux --preset node
}

# needing FILE LIBRARY... makes a plugin that links libraries which are then gone.
needing() {
    file=$1
    shift
    for library in "$@"; do echo | shared_object "gone/$library" "-Wl,-soname,$library"; done
    echo | shared_object "$file" gone/*
    rm -r gone
}

test_a_plugin_that_lacks_only_a_gpu_is_for_another_machine() {
    needing plugins/cuda.so libcuda.so.99 libcudart.so.99
    check 0 --strict
    has "$out" "note: cuda.so needs a GPU, with NVIDIA's driver: libcuda.so.99 and libcudart.so.99"
    needing plugins/hip.so libamdhip64.so.99
    check 0 --json
    equal "$(loud)" 'warning missing-library'
    has "$(query '.findings[0].avoid')" '--external libamdhip64.so.99'
    check 0 --strict --external 'libamdhip64.*'
    needing plugins/cuda.so libcuda.so.99 libnetcdf.so.99
    check 1
    has "$out" 'error: cuda.so needs libnetcdf.so.99'
}

test_a_library_that_the_site_supplies_is_a_note() {
    needing lib/libsolver.so.1 libmpi_site.so.12
    expect 1 mcaload --check .
    expect 1 mcaload --check . --external 'libpmi*'
    expect 0 mcaload --check . --strict --external 'libpmi*' --external 'libmpi_*'
    has "$out" 'note: libsolver.so.1 needs libmpi_site.so.12, which the site supplies'
}

test_a_presets_host_that_cannot_start_is_judged_in_place_of_its_plugins() {
    needing lib/libhwloc.so.15 libxml2.so.99
    echo 'int hwloc_xml_component, hwloc_log(void); int f(void) { return hwloc_log(); }' |
        shared_object lib/hwloc/hwloc_xml.so
    expect 2 mcaload --check lib/hwloc
    has "$out" 'checked the library' 'error: libhwloc.so.15 needs libxml2.so.99' \
        'NOT EVERYTHING WAS JUDGED: lib/hwloc: the host cannot start'
    expect 1 mcaload --check . --json
    equal "$(loud) $(query '.prefixes[0].unjudged.hostless | length')" 'error missing-library 1'
}

test_pieces_of_a_static_libstdcxx_are_no_fault() {
    echo '#include <cstdlib>
        namespace std { void __throw_bad_alloc() { abort(); } }
        extern "C" int napi_create(); extern "C" int start() { return napi_create() + *new int(); }' |
        LANGUAGE=c++ shared_object plugins/addon.node
    check 0 --strict --verbose
    has "$out" 'note: libstdc++.so.6 would call into addon.node' 'newer pieces'
}

test_a_build_for_a_newer_system_is_a_warning_beside_one_that_loads() {
    addon='int napi_create(void), f(void); int start(void) { return napi_create() + f(); }'
    for release in 2 1; do
        echo "V$release { f; };" >map
        echo 'int f(void) { return 0; }' | lib libbase.so.1 -Wl,--version-script=map
        echo "$addon" | shared_object "pkg/build$release/addon.node" lib/libbase.so.1 "-Wl,-rpath,$PWD/lib"
    done
    expect 0 mcaload --check pkg --json
    equal "$(loud)" 'warning missing-version'
    expect 1 mcaload --check pkg/build2
}

test_a_library_that_was_swapped_for_another_altogether_is_named() {
    echo 'int ogg_read(void) { return 0; }' | lib libogg.so.0
    echo 'int opus_decode(void) { return 0; } int squeeze(void) { return 0; }' | lib libopus.so.0
    echo 'int ogg_read(void), opus_decode(void), squeeze(void);
        int main(void) { return ogg_read() + opus_decode() + squeeze(); }' |
        executable bin/play lib/libogg.so.0 lib/libopus.so.0
    echo 'int other;' | lib libopus.so.0
    expect 1 mcaload --check .
    has "$out" 'FAILED: 1 error' 'play uses symbols that libopus.so.0 has lost'
}

test_a_tool_that_a_script_starts_is_one_warning() {
    for name in a b; do echo | shared_object viewer/lib$name.so -Wl,-soname,lib$name.so; done
    echo 'int main(void) { return 0; }' | executable viewer/viewer.bin viewer/liba.so viewer/libb.so
    mkdir bin
    expect 0 env LD_LIBRARY_PATH=viewer viewer/viewer.bin
    expect 0 mcaload --check . --json
    equal "$(loud): $(query '.findings[0].message')" \
        'warning missing-library: viewer.bin needs liba.so and libb.so, which cannot be found'
    mv viewer/viewer.bin bin
    expect 1 mcaload --check .
}
