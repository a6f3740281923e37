# A library has a weak default for its callback, and two plugins that share it each define one.
#
# rules: sibling-capture
# names: on_step libengine.so.1 mca_coll_a.so mca_coll_b.so
# global: error
# local: error
# namespace: note

lib libengine.so.1 <<'EOF'
__attribute__((weak)) int on_step(void) { return 0; }
int engine_run(void) { return on_step(); }
EOF
for each in a b; do
    plugin $each lib/libengine.so.1 "$RPATH" <<EOF
int engine_run(void);
int on_step(void) { return '$each'; }
int mca_coll_${each}_probe(void) { return engine_run() != '$each'; }
EOF
done

bites local 'wrong answer'
