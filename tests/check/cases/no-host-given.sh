# Two plugins use symbols that only a host could define, and none is named.
#
# rules: no-host
# names: core_a core_b mca_coll_a.so mca_coll_b.so --host
# global: warning
# local: warning
# namespace: warning

for each in a b; do
    echo "int core_$each(void); int mca_coll_${each}_probe(void) { return core_$each(); }" | plugin $each
done

bites global 'undefined symbol: core_a'
