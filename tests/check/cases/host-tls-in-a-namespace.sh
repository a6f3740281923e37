# A plugin reads a thread-local variable of the host's library, which a namespace cannot share.
#
# rules: namespace-limit
# names: core_rank libcore.so.1 mca_coll_rank.so
# local: none note
# namespace: error

echo '__thread int core_rank = 3;' | lib libcore.so.1
ln -s lib/libcore.so.1 host
plugin rank lib/libcore.so.1 "$RPATH" <<'EOF'
extern __thread int core_rank;
int mca_coll_rank_probe(void) { return core_rank != 3; }
EOF

safe local
