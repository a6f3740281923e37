# CMake takes only the versions of Capstone that the decoders are written for.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/support/assertions.sh"

# configure MAJOR configures the project with a header of that version.
configure() {
    mkdir -p "$1/capstone"
    echo "#define CS_API_MAJOR $1" >"$1/capstone/capstone.h"
    cmake -S "$SOURCE_DIR" -B build -DBUILD_TESTING=OFF -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON \
        -DMCALOAD_CAPSTONE_INCLUDE_DIR="$PWD/$1"
}

test_versions_3_and_6_are_refused_with_the_way_out() {
    for major in 3 6; do
        expect 1 configure $major
        has "$(echo "$err" | tr -s ' \n' ' ')" 'Capstone 4 or 5' \
            "$PWD/$major/capstone/capstone.h is of version \"$major\"" -DMCALOAD_CAPSTONE_INCLUDE_DIR=
    done
}

test_versions_4_and_5_are_taken_and_the_package_depends_on_that_one() {
    for major in 4 5; do
        expect 0 configure $major
        has "$(cat build/CPackConfig.cmake)" "libcapstone$major"
    done
}
