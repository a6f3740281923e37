# Two plugins each define the function that their common library calls back. It is relocated once.
#
# rules: sibling-capture
# names: on_step libengine.so.1 mca_coll_a.so mca_coll_b.so
# global: error
# local: error
# namespace: note

echo 'int on_step(void); int engine_run(void) { return on_step(); }' | lib libengine.so.1
for each in a b; do
    plugin $each lib/libengine.so.1 "$RPATH" <<EOF
int engine_run(void);
int on_step(void) { return '$each'; }
int mca_coll_${each}_probe(void) { return engine_run() != '$each'; }
EOF
done

bites local 'wrong answer'
