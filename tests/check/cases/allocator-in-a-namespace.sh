# A plugin defines free. In a namespace it precedes libc, and would be handed libc's blocks.
#
# rules: namespace-limit
# names: free mca_coll_pool.so
# global: none note
# namespace: error

plugin pool <<'EOF'
void free(void *block) { }
int mca_coll_pool_probe(void) { return 0; }
EOF

safe global
