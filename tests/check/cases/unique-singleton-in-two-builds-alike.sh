# Two plugins that are the same to the byte still share their singleton.
#
# rules: shared-unique
# names: _ZZ7countervE1n mca_coll_a.so mca_coll_b.so
# local: warning
# namespace: note

LANGUAGE=c++
for each in a b; do
    plugin $each <<'EOF'
inline int &counter() { static int n; return n; }
extern "C" int mca_coll_a_probe(void) { return counter()++; }
extern "C" int mca_coll_b_probe(void) { return counter()++; }
EOF
done

bites local 'wrong answer'
