# The same function in two plugins counts in a private variable, so one copy counts for both.
#
# rules: sibling-capture
# names: next_ticket mca_coll_a.so mca_coll_b.so
# global: warning
# local: note

for each in a b; do
    plugin $each <<EOF
static int last;
int next_ticket(void) { return ++last; }
int mca_coll_${each}_probe(void) { return next_ticket() != 1; }
EOF
done

bites global 'wrong answer'
