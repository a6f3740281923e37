# A plugin links libunwind ahead of libgcc_s, for which it is made to stand in. This one is a stand-in
# too, with a single function.
#
# global: none note
# local: none note

echo 'void _Unwind_DeleteException(void *exception) { }' | lib libunwind.so.8
LANGUAGE=c++
plugin unwinding lib/libunwind.so.8 "$RPATH" <<'EOF'
extern "C" int mca_coll_unwinding_probe(void) { try { throw 0; } catch (int zero) { return zero; } }
EOF

safe global
