# Two libraries export one name under different version nodes and every reference is versioned.
#
# global: none note
# local: none note
# namespace: none note

echo 'JA_1 { global: doc_get; local: *; };' > a.map
echo 'JB_1 { global: doc_get; local: *; };' > b.map
lib libjsona.so.1 -Wl,--version-script=a.map <<'EOF'
int doc_get(void) { return 1; }
EOF
lib libjsonb.so.1 -Wl,--version-script=b.map <<'EOF'
int doc_get(void) { return 2; }
EOF
plugin a lib/libjsona.so.1 "$RPATH" <<'EOF'
int doc_get(void);
int mca_coll_a_probe(void) { return doc_get() != 1; }
EOF
plugin b lib/libjsonb.so.1 "$RPATH" <<'EOF'
int doc_get(void);
int mca_coll_b_probe(void) { return doc_get() != 2; }
EOF
rm a.map b.map

safe global
safe local
