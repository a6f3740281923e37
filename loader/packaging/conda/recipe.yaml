# Build with `rattler-build build --recipe loader/packaging/conda -c conda-forge --output-dir build/conda`.
package:
  name: mcaload
  version: 0.3.0

source:
  - path: ../../..
  # This one header comes from the machine that builds.
  - path: ${{ env.get("UTHASH_H", default="/usr/include/uthash.h") }}
    target_directory: uthash

build:
  number: 0
  # The command and the library get no run path: it would also serve every plugin that they open.
  # They take the environment's Capstone, libelf and Jansson by path instead.
  dynamic_linking:
    binary_relocation: [lib/mcaload/mca_topo_hwloc.so]
  script: |
    unset LD_RUN_PATH
    $CC -dumpspecs >gcc.specs
    export CFLAGS="$CFLAGS -specs=$PWD/gcc.specs" LDFLAGS="${LDFLAGS//-Wl,-rpath,$PREFIX\/lib/}"
    cmake -S . -B build -G Ninja $CMAKE_ARGS -DBUILD_TESTING=OFF -DMCALOAD_BUNDLE_DIR=../lib \
      -DMCALOAD_UTHASH_INCLUDE_DIR="$PWD/uthash" \
      -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON -DCMAKE_DISABLE_FIND_PACKAGE_UCC=ON
    cmake --build build --parallel "$CPU_COUNT"
    cmake --install build --strip

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ stdlib("c") }}
    - cmake >=3.20
    - ninja
    - pkg-config
  # The first three are opened at run time, so the warning that they are not linked is expected.
  host:
    - elfutils
    - jansson
    - libcapstone 5.*
    - libhwloc
    # hwloc's pkg-config file needs these.
    - libxml2-devel
    - zlib
  ignore_run_exports:
    from_package: [libxml2-devel, zlib]
  run_exports:
    - ${{ pin_subpackage("mcaload", upper_bound="x") }}

tests:
  - package_contents:
      files: [lib/mcaload/mca_topo_hwloc.so]
  - script: mcaload --check "$PREFIX/lib/mcaload" --strict

about:
  summary: A component loader that proves its plugins run their own code
  license: BSD-3-Clause
  license_file: LICENSE
