# The plugin's reference carries no version because the library was not on its link line, so the
# loader picks the oldest compatibility version instead of the default one.
#
# rules: old-version
# names: dev_list mca_coll_rdma.so VERBS_1.0
# global: warning error
# local: warning error
# namespace: warning error

echo 'VERBS_1.0 { global: dev_list; local: *; }; VERBS_1.1 { global: dev_list; } VERBS_1.0;' > v.map
lib libdev.so.1 -Wl,--version-script=v.map <<'EOF'
int list_v10(void) { return 10; }
int list_v11(void) { return 11; }
__asm__(".symver list_v10,dev_list@VERBS_1.0");
__asm__(".symver list_v11,dev_list@@VERBS_1.1");
EOF
lib libglue.so.1 lib/libdev.so.1 "$RPATH" <<'EOF'
int glue_ready(void) { return 0; }
EOF
plugin rdma lib/libglue.so.1 "$RPATH" <<'EOF'
int dev_list(void), glue_ready(void);
int mca_coll_rdma_probe(void) { return glue_ready() || dev_list() != 11; }
EOF
rm v.map

bites global 'wrong answer'
bites local 'wrong answer'
