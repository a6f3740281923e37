# One source file is in two libraries, at other addresses. Its table and its private callee are equal.
#
# global: none note
# local: none note
# namespace: none note

cat >fold.c <<'EOF'
static const int weights[] = {3, 5, 7};
static int weigh(int i) { return weights[i]; }
int fold(int i) { return weigh(i) + weigh(0); }
EOF
echo 'int fold(int); int inner(void) { return fold(1); }' | lib libinner.so.1 fold.c
echo 'int inner(void); const char banner[99] = "outer"; int outer(void) { return inner(); }' |
    lib libouter.so.1 fold.c lib/libinner.so.1 "$RPATH"
echo 'int outer(void); int mca_coll_sum_probe(void) { return outer() != 8; }' |
    plugin sum lib/libouter.so.1 "$RPATH"

safe local
