# How ld.so hands out static TLS, held to the real loader.
# shellcheck shell=sh disable=SC2119
# shellcheck source=tests/check/model.sh
. "$SOURCE_DIR/tests/check/model.sh"

# scratch BYTES [ALIGNMENT]
scratch() { echo "__thread char scratch[$1] __attribute__((aligned(${2:-1}))); char *use(void) { return scratch; }"; }
fixed() { scratch "$2" "${3:-}" | plugin "$1" -ftls-model=initial-exec; }

# Descriptors are the default on aarch64, and ppc64le has an optimisation to the same effect.
described() {
    case $($CC -dumpmachine) in x86_64*) flag=-mtls-dialect=gnu2 ;; *) flag=-O0 ;; esac
    scratch "$2" | plugin "$1" "$flag"
}

test_static_tls_runs_out_for_the_last_to_load() {
    for each in p q r; do fixed $each 700; done
    fixed s 100
    refuses 1 plugins/*.so
    has "$(cat refused.log)" mca_coll_r.so
}

test_descriptors_take_from_the_surplus_up_to_a_limit() {
    described a 480
    described b 480
    fixed small 1100
    fixed large 1400
    refuses 0 plugins/mca_coll_a.so plugins/mca_coll_b.so plugins/mca_coll_small.so
    refuses 1 plugins/mca_coll_a.so plugins/mca_coll_large.so
    refuses 0 plugins/mca_coll_large.so plugins/mca_coll_a.so
}

test_no_alignment_beyond_that_of_the_start_can_be_had() {
    fixed p 8 128
    refuses 1
    scratch 8 128 | host
    refuses 0
}

test_tunables_size_the_surplus() {
    fixed p 3000
    refuses 1
    export GLIBC_TUNABLES=glibc.rtld.nns=99
    refuses 1
    for GLIBC_TUNABLES in glibc.rtld.nns=9 glibc.rtld.nns=1:glibc.rtld.optional_static_tls=0xc00; do
        refuses 0
    done
}
