# A library carries its own copy of a function of the core library, which it links and which is
# already global.
#
# rules: shadowed
# names: memory_hooks libcommon.so.1 libcore.so.1
# global: warning
# local: warning
# namespace: none note

echo 'int memory_hooks(void) { return 1; }' | lib libcore.so.1
ln -s lib/libcore.so.1 host
lib libcommon.so.1 lib/libcore.so.1 "$RPATH" <<'EOF'
int memory_hooks(void) { return 2; }
int common_hooks(void) { return memory_hooks(); }
EOF
plugin ucx lib/libcommon.so.1 "$RPATH" <<'EOF'
int common_hooks(void);
int mca_coll_ucx_probe(void) { return common_hooks() != 2; }
EOF

bites local 'wrong answer'
