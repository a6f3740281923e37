# What was made for release 0.3, or stored by it, keeps its meaning.
# shellcheck shell=sh disable=SC2154
FROZEN=$SOURCE_DIR/tests/abi/frozen-0.3

# build_frozen SOURCE FLAG...
build_frozen() {
    source=$1
    shift
    expect 0 "$CC" -H -I"$FROZEN" "$FROZEN/$source" "$@"
    has "$err" frozen-0.3/mcaload/component.h
}

# Makes a host, and the directory that it finds its component in, beside one of topo.
make_host() {
    mkdir components
    build_frozen component.c -fPIC -shared -o components/mca_pin_third.so
    build_frozen host.c ${SANITIZE:+-fsanitize=$SANITIZE} -o host -L"$BUILD_DIR/lib" \
        -Wl,-rpath,"$BUILD_DIR/lib" -lmcaload
    export MCALOAD_MCA_mca_base_component_path="$PWD/components:$BUILD_DIR/lib/mcaload" MCALOAD_MCA_topo=plain
}

# The component's notes, from its file or from an index, give its range, pattern and former name.
check_parameters() {
    expect 0 ./host
    equal "$out$err" 'hello 0.25 7 thanks'
    expect 0 env MCALOAD_MCA_pin_third_part=0.5 ./host
    has "$out$err" 'hello 0.50 7' 'pin_third_part is deprecated'
    expect 1 env MCALOAD_MCA_pin_third_share=2 ./host
    has "$out" pin_third_share
    expect 1 env MCALOAD_MCA_pin_third_tag=A1 ./host
    has "$out" 'small letters'
}

test_its_host_and_component_work() {
    make_host
    check_parameters
}

test_its_declaration_of_a_framework_is_read() {
    make_host
    ln -s ../host components/mca_pin.framework
    expect 0 mcaload --params pin
    has "$out" pin_base_width
    sed 's/pin, third/other, user/; s/user, topo/user, pin/; /DEPRECATED/d' "$FROZEN/component.c" |
        shared_object components/mca_other_user.so
    expect 0 mcaload --list other
    has "$out" 'user' 'are not shared'
}

test_its_index_is_read() {
    [ "$(uname -m)" = x86_64 ] || skip "x86-64, for which the index was written"
    make_host
    # It is to pass for a copy of the directory, which has another inode.
    [ "$(stat -c %i components)" != 109 ] || { mv components original && cp -R original components; }
    cp "$FROZEN/mcaload.index" components
    touch -d @1799073378 components
    check_parameters
    # Only an index that is in use can be contradicted by a file.
    sed 's/"0.3", 3, 50/"0.3", 3, 51/' "$FROZEN/component.c" | shared_object changed.so
    cat changed.so >components/mca_pin_third.so
    expect 0 mcaload --list pin
    has "$err" "has changed in place"
}

test_each_verb_of_its_pins_applies() {
    # shellcheck source=tests/abi/frozen-0.3/plugins.sh
    . "$FROZEN/plugins.sh"
    "$CC" "$FROZEN/app.c" -o app -ldl
    equal "$(./app)" 'step 1, skipped 0, raised 0, lowered 0, kept 0'
    expect 0 env LD_AUDIT="$BUILD_DIR/lib/libmcaload-pin.so" MCALOAD_PINS="$FROZEN/site.pins" ./app
    equal "$out$err" 'step 2, skipped 1, raised 1, lowered 1, kept 1'
    expect 0 mcaload --run --pins "$FROZEN/site.pins" --write-pins again.pins -- ./app
    equal "$(grep -c '^\(pin\|skip\|global\|local\|keep\) ' again.pins)" \
        "$(grep -c '^\(pin\|skip\|global\|local\|keep\) ' "$FROZEN/site.pins")"
}

test_its_records_are_compared() {
    cp "$FROZEN/alone.json" "$FROZEN/pinned.json" .
    expect 1 mcaload --compare alone.json pinned.json
    has "$out" 'on node1' 'on node2' 'from first.so in alone.json' \
        'skipped.so is loaded only in alone.json' 'raised.so is RTLD_' \
        MCALOAD_PINS '[sibling-capture]'
}
