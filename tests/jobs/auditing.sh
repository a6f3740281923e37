# What the glibc under test does to an audited process. $CC compiles for it.
# shellcheck shell=sh

# It came with glibc 2.35, and Enterprise Linux's older ones have it too.
has_new_auditing() {
    [ "$(printf '#include <link.h>\nLAV_CURRENT\n' | ${CC:-cc} -D_GNU_SOURCE -E -P -x c - | tail -n 1)" -ge 2 ]
}

# need_new_auditing WHAT_THE_OLD_DOES skips the test without it.
need_new_auditing() { has_new_auditing || skip "the auditing of glibc 2.35; the old $1"; }
