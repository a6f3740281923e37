# The exported functions are the same to the byte, but the private functions behind them are not.
#
# rules: sibling-capture
# names: radix mca_coll_a.so mca_coll_b.so
# global: error
# local: note

for each in a b; do
    plugin $each <<EOF
static int chosen(void) { return '$each'; }
int radix(void) { return chosen(); }
int mca_coll_${each}_probe(void) { return radix() != '$each'; }
EOF
done

bites global 'wrong answer'
