# Describes binaries for abidiff. Needs SOURCE_DIR, BUILD_DIR and CC.
# shellcheck shell=sh

# describe BINARY HEADER_DIR prints the exports and the public types that they reach, with no paths.
describe() {
    abidw --headers-dir "$2" --drop-private-types --drop-undefined-syms --no-architecture \
        --no-corpus-path --no-comp-dir-path --no-elf-needed --no-show-locs --short-locs \
        --no-parameter-names --type-id-style hash "$1"
}

describe_library() { describe "$BUILD_DIR/lib/$1.so" "$SOURCE_DIR/include"; }

# describe_component HEADER_DIR. What components implement is reached from no library's exports, so
# this adds coll's and topo's types to those of the entry table.
describe_component() {
    echo '#include <mcaload/coll.h>
          #include <mcaload/topo.h>
          mcaload_topo_module *topo_module;
          const mcaload_coll_request *coll_request; mcaload_coll_module *coll_module;' >coll_types.c
    $CC -g -fPIC -shared -I"$1" -o component.so "$SOURCE_DIR/tests/abi/reference.c" coll_types.c &&
        describe component.so "$1"
}
